"""The history step: from this snapshot's champion and its neighbours to the published model."""

import datetime as dt
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from segmentation_pipeline.clustering.model import by_size
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.history.assigning import aged, fit_assigner, place
from segmentation_pipeline.history.decision import count_members, decide
from segmentation_pipeline.history.drift import Histogram, histograms
from segmentation_pipeline.history.identity import identify
from segmentation_pipeline.history.segmentation import (
    Decision,
    Fit,
    Recipe,
    Segmentation,
    highest_id,
)
from segmentation_pipeline.history.tracing import Membership
from segmentation_pipeline.ingest.customers import Customers
from segmentation_pipeline.selection.selecting import Selection
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage.store import Store

LIMIT_ROWS = 100_000  # on which the outlier limits are set

NameSegments = Callable[[Customers, np.ndarray, Sequence[str], Mapping[int, str]], dict[int, str]]


def own_earlier_version(store: Store, date: dt.date) -> Segmentation | None:
    return Segmentation.load(store, date) if store.model(date).exists() else None


def parent_of(store: Store, date: dt.date) -> Segmentation | None:
    """The nearest published snapshot before this one, else the one after.

    A snapshot that began the history does not, when it is run again, inherit from its own heirs.
    """
    before, after = store.neighbours(date)
    own = own_earlier_version(store, date)
    parent = before or (None if own and own.decision == "first" else after)
    return Segmentation.load(store, parent) if parent else None


def settle(
    customers: Customers,
    encoder: Encoder,
    selection: Selection,
    store: Store,
    settings: Settings,
    name_segments: NameSegments,
) -> Segmentation:
    date, own_histograms = customers.date, histograms(customers)
    ids_seen, parent = highest_id(store), parent_of(store, date)
    fit, clusters = _fresh_fit(customers, encoder, selection, settings, own_histograms)
    decision: Decision = "first"
    reason = "There is no other snapshot to inherit from."
    if parent:
        has_gaps = selection.champion.has_gaps
        inherited = replace(parent.fit, assigner=aged(parent, customers))
        decision, reason = decide(inherited, fit, has_gaps, customers, settings.history.refit)

    if parent and decision == "kept":
        fit, segments = inherited, parent.segments
    else:
        # A rerun keeps its own ids. A late snapshot may already show a later one's new segment.
        after = store.neighbours(date)[1]
        later = Segmentation.load(store, after) if after else None
        kin = (own_earlier_version(store, date), parent, later)
        relatives = (Membership.load(store, relative) for relative in kin if relative)
        segments = identify(
            customers,
            clusters,
            relatives,
            ids_seen,
            namer=lambda ids, kept: name_segments(customers, ids, encoder.used, kept),
        )
    return Segmentation(
        date=date,
        decision=decision,
        decision_reason=reason,
        inherits_from=parent.date if parent else None,
        fit=fit,
        segments=segments,
        given_names=settings.names,
        ids_seen=ids_seen,
        rows=len(customers),
        columns=customers.columns,
        histograms=own_histograms,
    )


def _fresh_fit(
    customers: Customers,
    encoder: Encoder,
    selection: Selection,
    settings: Settings,
    own_histograms: tuple[Histogram, ...],
) -> tuple[Fit, np.ndarray]:
    """The champion with its clusters in order of size, and every customer's cluster."""
    champion = selection.champion
    model = selection.models[champion.algorithm]
    found = encoder.map_chunks(customers, lambda e: model.label(model.view(e.compact, encoder))[0])
    order = by_size(np.concatenate(found), model.k)
    assigner = fit_assigner(encoder, model.renumbered(order), customers.sample(LIMIT_ROWS, 0))
    placed = place(assigner, customers)
    fit = Fit(
        date=customers.date,
        algorithm=champion.algorithm,
        reason=champion.reason,
        verdict=champion.verdict,
        assigner=assigner,
        stability=tuple(champion.stability[cluster] for cluster in order),
        recipe=Recipe(settings.columns, settings.features, settings.sweep, settings.select),
        histograms=own_histograms,
        members=tuple(count_members(placed, len(order)).tolist()),
    )
    return fit, placed.cluster


def require_current(segmentation: Segmentation, store: Store) -> None:
    """Refuse to publish ids that were decided before another snapshot was published."""
    parent = parent_of(store, segmentation.date)
    if (highest_id(store), parent.date if parent else None) != (
        segmentation.ids_seen,
        segmentation.inherits_from,
    ):
        raise InputError(
            f"the history in {store.root} has changed since the ids for {segmentation.date} were "
            "decided. Materialize segmentation and the assets after it again."
        )
