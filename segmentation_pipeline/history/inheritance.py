"""The history step: from this snapshot's champion and its relatives to the published model."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from segmentation_pipeline.clustering.model import by_size
from segmentation_pipeline.columns import Reason, Unwanted
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.errors import DamagedFile
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.history.decision import Review, count_members, review
from segmentation_pipeline.history.identity import Predecessor, identify
from segmentation_pipeline.history.matching import (
    Membership,
    overlap_by_model,
    overlap_by_tables,
    overlap_with,
)
from segmentation_pipeline.history.mentions import vanished_levels, words_only_of
from segmentation_pipeline.history.naming import NameSegments, Naming
from segmentation_pipeline.history.relatives import Published, Relatives
from segmentation_pipeline.prediction.ageing import aged, fixed_dates, with_fixed_dates
from segmentation_pipeline.prediction.assigning import fit_assigner, place
from segmentation_pipeline.prediction.drift import Histogram, histograms
from segmentation_pipeline.prediction.segmentation import (
    Fit,
    Former,
    Identity,
    Recipe,
    Segmentation,
)
from segmentation_pipeline.selection.selecting import Selection
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage.ledger import Ledger
from segmentation_pipeline.storage.source import Source
from segmentation_pipeline.storage.store import Store

LIMIT_ROWS = 100_000  # on which the outlier limits are set
RETURNED = 0.85  # Jaccard at which a segment of an earlier version of this snapshot is back
FORMER_VERSIONS = 20  # whose segments can come back
FIRST = "There is no other snapshot to inherit from."


def inherit_or_refit(
    customers: Customers,
    encoder: Encoder,
    selection: Selection,
    source: Source,
    store: Store,
    name_segments: NameSegments,
) -> Segmentation:
    """Keeps the snapshot's own model if it can, else its parent's, and else refits."""
    date, settings, own_histograms = customers.date, source.settings, histograms(customers)
    kin = Relatives.of(store, date, source.purpose == "refit")
    highest_id = Ledger.load(store).highest_id
    own, parent = (each.segmentation if each else None for each in (kin.own, kin.parent))
    if own and source.purpose == "rebuild":
        return replace(
            own,
            ids_seen=highest_id,
            rows=len(customers),
            left_out=customers.left_out,
            keeps_own=True,
            keeps_readings=True,
            has_alternatives=True,
            columns=customers.as_inherited().columns,
        )

    unwanted = Unwanted.of(settings.columns.ignore, customers.columns)
    earlier = [each.segmentation for each in kin.nearest_first]
    # A snapshot's own model shows nothing of how dates move if it was fitted on this very day.
    guide = next((s.fit for s in earlier if s.fit.date != date), own.fit if own else None)
    fixed = fixed_dates(own_histograms, customers, guide)
    fit, clusters = _fresh_fit(customers, encoder, selection, settings, own_histograms, fixed)
    kept, found = None, Review(False, FIRST)
    for relative in kin.nearest_first:
        if customers.from_orders and relative.segmentation.fit.date > date:
            found = Review(False, "A model that was fitted on later orders passes on only its ids.")
            continue
        inherited = _inherited(relative, customers, unwanted)
        found = review(relative, inherited, fit, selection.champion.has_gaps, customers, source)
        if found.keep:
            kept, fit = relative.segmentation, inherited
            break

    if kept and customers.inherited:
        customers = customers.as_inherited()
        own_histograms = histograms(customers)
    if kin.following and not kept:
        with suppress(DamagedFile):
            earlier.append(Segmentation.load(store, kin.following))
    before = [h for each in earlier for h in (*each.histograms, *each.fit.histograms)]
    held_back = {column.name for column in customers.columns if column.reason == Reason.SENSITIVE}
    banned = words_only_of(
        [*before, *own_histograms], lambda n: unwanted.covers(n) or n in held_back
    )
    naming = Naming(name_segments, customers, fit.assigner, banned)
    is_renamed = customers.from_orders and kept is not own  # buyers lapse, and are new no more
    if kept:
        segments = naming.renewed(kept.segments) if is_renamed else kept.segments
    else:
        predecessors = _predecessors(kin, earlier, customers, clusters, store)
        segments = identify(clusters, predecessors, highest_id, naming)
    if (unwanted or held_back) and not customers.from_orders:
        segments = naming.carried(
            segments, parent.segments if parent and parent.date < date else ()
        )

    decided = Segmentation(
        date=date,
        decision="first" if not parent else "kept" if kept else "refit",
        decision_reason=found.reason if parent else FIRST,
        inherits_from=parent.date if parent else None,
        fit=fit,
        segments=segments,
        given_names=settings.names,
        ids_seen=highest_id,
        rows=len(customers),
        left_out=customers.left_out,
        columns=customers.columns,
        histograms=own_histograms,
        refit_advice=found.advice,
        keeps_readings=bool(kept),
        former=_former(own, segments, unwanted),
        has_alternatives=True,
    )
    if own and kept is own:
        decided = replace(decided, keeps_own=True)
        if own.decision == "first":
            decided = replace(decided, inherits_from=None)
        if own.decision == "first" or (parent and own.decision == "refit"):
            decided = replace(decided, decision=own.decision, decision_reason=own.decision_reason)
    return replace(decided, vanished=vanished_levels(decided, before, customers))


def _inherited(relative: Published, customers: Customers, unwanted: Unwanted) -> Fit:
    """The relative's model as of this snapshot, with no trace of a column that is now ignored."""
    old = with_fixed_dates(relative.segmentation, customers)
    known = tuple(
        each for each in old.fit.histograms if not unwanted.covers(each.column, each.kind == "date")
    )
    return replace(old.fit, assigner=aged(old, customers.date), histograms=known)


def _predecessors(
    kin: Relatives,
    earlier: list[Segmentation],
    customers: Customers,
    clusters: np.ndarray,
    store: Store,
) -> Iterator[Predecessor]:
    """A rerun keeps its own ids. A late snapshot may already show a later one's new segment."""
    k = int(clusters.max()) + 1
    if kin.own_model_is_lost:
        with suppress(DamagedFile):
            yield Predecessor(*overlap_by_tables(store, customers, clusters, k))
    for old in earlier:
        is_own = old.date == customers.date
        found = overlap_with(Membership.load(store, old, or_unknown=is_own), customers, clusters, k)
        if is_own and old.former:
            yield Predecessor(old.segments, found, RETURNED)
            for version in old.former:
                placed = overlap_by_model(version.assigner, customers, clusters, k)
                yield Predecessor(version.segments, placed, RETURNED)
        yield Predecessor(old.segments, found)


def _former(
    own: Segmentation | None, segments: tuple[Identity, ...], unwanted: Unwanted
) -> tuple[Former, ...]:
    """None is kept from a time when a column that is now ignored was stored."""
    if not own or any(
        c.role != "ignored" and unwanted.covers(c.name, c.kind == "date") for c in own.columns
    ):
        return ()
    versions, seen = [], {frozenset(segment.id for segment in segments)}
    for version in (Former(own.fit.assigner, own.segments), *own.former):
        if (ids := frozenset(segment.id for segment in version.segments)) not in seen:
            versions.append(version)
            seen.add(ids)
    return tuple(versions[:FORMER_VERSIONS])


def _fresh_fit(
    customers: Customers,
    encoder: Encoder,
    selection: Selection,
    settings: Settings,
    own_histograms: tuple[Histogram, ...],
    fixed: tuple[str, ...],
) -> tuple[Fit, np.ndarray]:
    """The champion with its clusters in order of size, and every customer's cluster."""
    champion = selection.champion
    model = selection.models[champion.algorithm]
    found = encoder.map_chunks(customers, lambda encoded: model.label_encoded(encoded, encoder)[0])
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
        fixed_dates=fixed,
    )
    return fit, placed.cluster
