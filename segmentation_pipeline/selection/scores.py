"""What is measured of every candidate, and the faults that rule one out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.clustering.model import Candidate
from segmentation_pipeline.customers import sample_rows
from segmentation_pipeline.features.borders import Border, BorderSurvey
from segmentation_pipeline.features.points import Features
from segmentation_pipeline.parallel import thread_map
from segmentation_pipeline.selection.merit import Cut
from segmentation_pipeline.selection.shapes import ShapeSurvey
from segmentation_pipeline.selection.silhouette import mean_silhouette, silhouettes
from segmentation_pipeline.settings import Settings

COMMON_ROWS = 3_000  # the sample on which all candidates are compared
MOST_NOISE = 0.2
GIANT, SLIVER = 0.8, 0.02  # shares of the customers that no campaign can be aimed at
HANDFUL, HANDFUL_SHARE = 10, 0.05  # in a small table, 2% is a few odd customers
ENOUGH_MEMBERS, ENOUGH_SHARE = 40, 0.003  # for a separate small segment to be worth acting on


class Fault(Enum):
    NOISE = auto()
    ONE_CLUSTER = auto()
    OUT_OF_RANGE = auto()
    SLIVER = auto()
    GIANT = auto()


@dataclass(frozen=True, eq=False)
class Scored:
    """A fitted candidate as it would be published: with its noise in the nearest cluster."""

    candidate: Candidate
    cut: Cut
    fault: Fault | None = None

    @property
    def k(self) -> int:
        return self.cut.k


def common_rows(features: Features, seed: int) -> np.ndarray:
    return sample_rows(len(features), COMMON_ROWS, seed)


def score_candidates(
    candidates: Sequence[Candidate], features: Features, settings: Settings
) -> list[Scored]:
    sweep, rows = settings.sweep, common_rows(features, settings.sweep.seed)
    sample = features.compact.take(rows)
    widths = silhouettes(sample, [candidate.clusters[rows] for candidate in candidates])
    survey, shapes = BorderSurvey(features.compact, sweep.seed), ShapeSurvey(sample, sweep.seed)

    def score(at: int) -> Scored:
        candidate = candidates[at]
        sizes = np.bincount(candidate.clusters)
        in_range = sweep.k_min <= len(sizes) <= sweep.k_max or len(sizes) == settings.select.k
        borders = survey.borders(candidate.clusters) if in_range else []
        cut = Cut.of(sizes, mean_silhouette(widths[at]) or 0.0, borders)
        if candidate.noise.mean() > MOST_NOISE:
            return Scored(candidate, cut, Fault.NOISE)
        if not in_range:
            return Scored(candidate, cut, Fault.OUT_OF_RANGE if cut.k > 1 else Fault.ONE_CLUSTER)
        clusters = candidate.clusters[rows]
        if ALGORITHMS[candidate.algorithm].by_density and shapes.isolated(clusters):
            cut = replace(cut, gaps=True, curved=shapes.curved(clusters))
        return Scored(candidate, cut, _size_fault(cut, features.population, borders))

    return thread_map(score, range(len(candidates)))


def _size_fault(cut: Cut, population: int, borders: list[Border]) -> Fault | None:
    for cluster, share in enumerate(cut.shares):
        members = share * population
        if share < SLIVER or (members < HANDFUL and share < HANDFUL_SHARE):
            # Agreement tells a real group from customers who share one wild value.
            separate = all(b.gap and b.agreed for b in borders if cluster in b.clusters)
            if not separate or members < ENOUGH_MEMBERS or share < ENOUGH_SHARE:
                return Fault.SLIVER
    return Fault.GIANT if max(cut.shares) >= GIANT and not cut.gaps else None
