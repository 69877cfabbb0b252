"""Which of an earlier snapshot's segments the members of each new segment come from."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from segmentation_pipeline.associations import cramers_v, crosstab, jaccard
from segmentation_pipeline.customers import Customers, sample_rows
from segmentation_pipeline.errors import DamagedFile
from segmentation_pipeline.history.ids import pair_ids
from segmentation_pipeline.prediction.ageing import aged
from segmentation_pipeline.prediction.assigning import place
from segmentation_pipeline.prediction.drift import histograms
from segmentation_pipeline.prediction.segmentation import Assigner, Identity, Segmentation
from segmentation_pipeline.storage.store import Store

MATCHED_ROWS = 200_000
FEW_SHARED, FEW_SHARED_ROWS = 0.2, 20  # with fewer customers in common, profiles say more
UNRELATED = 0.2  # ids that explain less than this of the segments were reused for other people
KNOWN_ENOUGH = 0.3  # of the usual share matched; a segment below it has mostly joined or left
MANY_UNLIKE = 0.2  # twice the new group that a refit has to find
DEPLETED = 0.75  # of its expected members; making room for a new group costs a segment less


@dataclass(frozen=True)
class Membership:
    """A snapshot's segmentation and, where customers can be followed, who was in which cluster."""

    segmentation: Segmentation
    ids: pd.Series | None
    clusters: np.ndarray

    @classmethod
    def of(cls, segmentation: Segmentation, assignments: pd.DataFrame) -> "Membership":
        clusters = pd.Index(segmentation.ids).get_indexer(assignments["segment_id"])
        ids = assignments["customer_id"] if segmentation.has_ids else None
        return cls(segmentation, ids, clusters.astype(np.int16))

    @classmethod
    def load(
        cls, store: Store, segmentation: Segmentation, or_unknown: bool = False
    ) -> "Membership":
        try:
            table = store.read("assignments", segmentation.date, ["customer_id", "segment_id"])
        except DamagedFile:
            if not or_unknown:
                raise
            table = None
        found = None if table is None else cls.of(segmentation, table.to_pandas())
        if not found or (found.clusters < 0).any():  # or the table is another version's
            return cls(segmentation, None, np.empty(0, np.int16))
        return found

    def clusters_of(self, ids: pd.Series) -> np.ndarray:
        """The cluster that each of `ids` was in; -1 for those who were not there."""
        return np.append(self.clusters, np.int16(-1))[pair_ids(self.ids, ids).earlier]


@dataclass(frozen=True)
class Overlap:
    counts: np.ndarray  # (old clusters, new clusters), with segments too little known zeroed

    @property
    def overlaps(self) -> np.ndarray:
        return jaccard(self.counts)

    def matches(self, old: list[int], new: list[int], least: float) -> dict[int, int]:
        """The best one-to-one pairing of the given clusters, from new to old."""
        overlaps = self.overlaps[np.ix_(old, new)]
        overlaps[overlaps < least] = 0
        pairs = zip(*linear_sum_assignment(overlaps, maximize=True), strict=True)
        return {new[column]: old[row] for row, column in pairs if overlaps[row, column]}


def overlap_with(old: Membership, customers: Customers, clusters: np.ndarray, k: int) -> Overlap:
    """By shared customers or, where few are shared, by where the old model puts the new rows."""
    rows = sample_rows(len(customers), MATCHED_ROWS, 0)
    customers, clusters = customers.take(rows), clusters[rows]
    shape = len(old.segmentation.segments), k
    now = np.bincount(clusters, minlength=k)

    if old.ids is not None and customers.has_ids:
        origins = old.clusters_of(customers.ids)
        shared = origins >= 0
        counts = crosstab(origins[shared], clusters[shared], *shape)
        enough = max(FEW_SHARED * min(len(customers), len(old.ids)), FEW_SHARED_ROWS)
        reused = cramers_v(counts) < UNRELATED  # not where it is NaN, as with a single segment
        if shared.sum() >= enough and not reused:
            return _known_part(counts, np.bincount(old.clusters, minlength=shape[0]), now)

    before = np.array(old.segmentation.fit.members[:-1])
    return _known_part(_by_profile(old.segmentation, customers, clusters, shape), before, now)


def overlap_by_model(old: Assigner, customers: Customers, clusters: np.ndarray, k: int) -> Overlap:
    """By where another model of the same day puts these very customers."""
    rows = sample_rows(len(customers), MATCHED_ROWS, 0)
    return Overlap(
        crosstab(
            place(old, customers.take(rows).as_inherited()).cluster, clusters[rows], old.model.k, k
        )
    )


def overlap_by_tables(
    store: Store, customers: Customers, clusters: np.ndarray, k: int
) -> tuple[tuple[Identity, ...], Overlap]:
    """By the published tables alone, for a snapshot whose model is lost."""
    segments = store.read("segments", customers.date, ["segment_id", "segment_name", "colour"])
    identities = tuple(Identity(*row.values()) for row in segments.to_pylist())
    was = store.read("assignments", customers.date, ["customer_id", "segment_id"]).to_pandas()
    earlier = pair_ids(was["customer_id"], customers.ids).earlier
    origins = pd.Index([each.id for each in identities]).get_indexer(was["segment_id"])
    shared = earlier >= 0
    return identities, Overlap(
        crosstab(origins[earlier[shared]], clusters[shared], len(identities), k)
    )


def _by_profile(
    old: Segmentation, customers: Customers, clusters: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    assigner, customers = aged(old, customers.date), customers.as_inherited()
    placed = place(assigner, customers)
    if placed.outlier.mean() > MANY_UNLIKE:  # perhaps everybody has moved, as in a price rise
        rescaled = place(assigner, _rescaled(customers, old))
        placed = rescaled if rescaled.outlier.mean() < placed.outlier.mean() / 4 else placed
    alike, unlike = (
        crosstab(placed.cluster[rows], clusters[rows], *shape)
        for rows in (~placed.outlier, placed.outlier)
    )
    # Rows unlike any old segment are a new one, unless the nearest has lost as many members.
    members = np.array(old.fit.members[:-1])
    expected = members / members.sum() * len(customers)
    lost = np.where(alike.sum(axis=1) < DEPLETED * expected, expected - alike.sum(axis=1), 0)
    return alike + unlike * np.minimum(lost / np.maximum(unlike.sum(axis=1), 1), 1)[:, None]


def _rescaled(customers: Customers, old: Segmentation) -> Customers:
    """With each number moved and stretched to the outer deciles that the model was fitted on."""
    values = customers.values.copy(deep=False)
    now = {each.column: each.edges for each in histograms(customers) if each.kind == "number"}
    for was in old.fit.histograms:
        if len(edges := now.get(was.column, ())) > 1 and len(was.edges) > 1:
            stretch = (was.edges[-1] - was.edges[0]) / (edges[-1] - edges[0])
            values[was.column] = was.edges[0] + (values[was.column] - edges[0]) * stretch
    return replace(customers, values=values)


def _known_part(counts: np.ndarray, before: np.ndarray, now: np.ndarray) -> Overlap:
    old_known = counts.sum(axis=1) >= KNOWN_ENOUGH * before * counts.sum() / before.sum()
    new_known = counts.sum(axis=0) >= KNOWN_ENOUGH * now * counts.sum() / now.sum()
    return Overlap(counts * np.outer(old_known, new_known))
