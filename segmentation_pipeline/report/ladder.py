"""The ladder: what fewer or more segments would look like, beside the published ones."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from segmentation_pipeline.associations import crosstab, ratio
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.report.outcomes import Outcome

TIDY = 0.95  # of customers follow a merge or a split; with fewer, the page says how many do not
TOLD_SHARE = 0.15  # of a cluster; smaller sources are seen in the picture


@dataclass(frozen=True)
class Cluster:
    number: int
    name: str
    customers: int
    share: float
    stability: float
    parent: str | None  # its main source among one fewer
    outcome: float  # NaN without one, as is the next
    value_share: float
    sources: dict[int, float]  # the share of it that is in each published segment

    @property
    def main_source(self) -> int:
        return max(self.sources, key=self.sources.__getitem__)

    @property
    def told_sources(self) -> list[tuple[int, float]]:
        ranked = sorted(self.sources.items(), key=lambda source: -source[1])
        return ranked[:1] + [source for source in ranked[1:] if source[1] >= TOLD_SHARE]


@dataclass(frozen=True)
class Regrouping:
    """Segments that would become one cluster, or a segment that would become several."""

    segments: list[int]
    clusters: list[Cluster]


@dataclass(frozen=True)
class Step:
    k: int
    changes: list[Regrouping]
    strays: float  # the share of customers who would change group in another way

    @property
    def is_tidy(self) -> bool:
        return self.strays <= 1 - TIDY


@dataclass(frozen=True)
class Ladder:
    k: int  # as published
    rungs: dict[int, list[Cluster]]  # by k, each ordered so that like stands above like
    outcome: Outcome | None

    @property
    def fewer(self) -> Step | None:
        """Each segment goes to the cluster that takes most of it."""
        if not (clusters := self.rungs.get(self.k - 1)):
            return None
        segments = [each.number for each in self.rungs[self.k]]
        shares = np.array([[c.share * c.sources.get(s, 0) for c in clusters] for s in segments])
        homes = shares.argmax(axis=1)
        merged = (
            Regrouping(
                [s for s, home in zip(segments, homes, strict=True) if home == at], [cluster]
            )
            for at, cluster in enumerate(clusters)
        )
        changes = [each for each in merged if len(each.segments) > 1]
        return Step(self.k - 1, changes, 1 - shares.max(axis=1).sum())

    @property
    def more(self) -> Step | None:
        """Each cluster comes from the segment that gives most to it."""
        if not (clusters := self.rungs.get(self.k + 1)):
            return None
        split = (
            Regrouping([each.number], [c for c in clusters if c.main_source == each.number])
            for each in self.rungs[self.k]
        )
        changes = [each for each in split if len(each.clusters) > 1]
        return Step(
            self.k + 1, changes, 1 - sum(c.share * max(c.sources.values()) for c in clusters)
        )


def build_ladder(
    alternatives: pd.DataFrame,
    members: Mapping[int, np.ndarray],
    customers: Customers,
    outcome: Outcome | None,
    value_column: str | None,
) -> Ladder:
    """`members` has, for each k of `alternatives`, every customer's cluster."""
    k = int(alternatives.loc[alternatives["published"], "k"].iloc[0])
    values = _outcome_values(customers, outcome)
    known = np.flatnonzero(~np.isnan(values))
    worth = np.nan_to_num(customers.values[value_column].to_numpy()) if value_column else None
    names = {(row.k, row.cluster): row.name for row in alternatives.itertuples()}
    ids = np.sort(alternatives.loc[alternatives["published"], "cluster"].to_numpy())
    published, rungs = np.searchsorted(ids, members[k]), {}
    for size, rows in alternatives[alternatives["customers"] > 0].groupby("k"):
        width, scored = int(rows["cluster"].max()) + 1, members[size][known]
        counts = crosstab(members[size], published, width, len(ids))
        means = ratio(np.bincount(scored, values[known], width), np.bincount(scored, None, width))
        totals = np.zeros(width) if worth is None else np.bincount(members[size], worth, width)
        places = ratio(counts @ np.arange(len(ids)), counts.sum(axis=1))
        rungs[int(size)] = [
            Cluster(
                number=row.cluster,
                name=row.name,
                customers=row.customers,
                share=row.share,
                stability=row.stability,
                parent=names.get((size - 1, row.parent_cluster))
                if pd.notna(row.parent_cluster)
                else None,
                outcome=float(means[row.cluster]),
                value_share=float(ratio(totals[row.cluster], totals.sum())),
                sources={
                    segment: count / row.customers
                    for segment, count in zip(ids.tolist(), counts[row.cluster], strict=True)
                    if count
                },
            )
            for row in sorted(
                rows.itertuples(), key=lambda r: (counts[r.cluster].argmax(), places[r.cluster])
            )
        ]
    return Ladder(k, rungs, outcome)


def _outcome_values(customers: Customers, outcome: Outcome | None) -> np.ndarray:
    if not outcome:
        return np.full(len(customers), np.nan)
    column = customers.values[outcome.column]
    if outcome.is_rate:
        return np.where(column.isna(), np.nan, column == outcome.level)
    return column.to_numpy()
