"""The refits that a contender is put through, and the gates that rest on them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.features.points import Features, Space
from segmentation_pipeline.selection.borders import Evidence
from segmentation_pipeline.selection.resampling import refitted_clusters, shuffled, stability
from segmentation_pipeline.selection.scores import Scored, common_rows, giant_fault
from segmentation_pipeline.selection.silhouette import mean_silhouette, silhouettes

HIGH, STABLE, UNTRUSTWORTHY = 0.85, 0.75, 0.6  # Hennig's thresholds for the Jaccard
NULL_MARGIN = 0.02  # silhouettes of two shuffles differ by less than this
AGREED_NULL_MARGIN = 0.005  # where every border has already beaten independent columns
NULL_ROWS = 1_500


@dataclass(frozen=True)
class Robustness:
    """The result of a contender's refits."""

    stability: np.ndarray  # by cluster
    null_silhouette: float

    @property
    def highly_stable(self) -> bool:
        return bool(self.stability.mean() >= HIGH and self.stability.min() >= STABLE)

    def beats_null(self, scored: Scored) -> bool:
        agreed = scored.evidence in (Evidence.AGREEMENT, Evidence.FLAT)
        margin = AGREED_NULL_MARGIN if agreed else NULL_MARGIN
        return scored.silhouette >= self.null_silhouette + margin


def robustness_tester(
    spaces: Mapping[Space, Features], encoder: Encoder, seed: int
) -> Callable[[Scored], Robustness]:
    judged = common_rows(spaces["euclidean"], seed)

    @cache
    def null(space: Space) -> Features:
        return shuffled(spaces[space].sample(NULL_ROWS, seed), encoder, seed)

    def run(scored: Scored) -> Robustness:
        candidate = scored.candidate
        space = ALGORITHMS[candidate.algorithm].space
        clusters = refitted_clusters(candidate, null(space), null(space), seed)
        by_chance = mean_silhouette(silhouettes(null(space).compact, [clusters])[0])
        return Robustness(stability(candidate, spaces[space], judged, seed), by_chance or 0.0)

    return run


def refit_gate(scored: Scored, robustness: Robustness) -> str | None:
    if (mean := robustness.stability.mean()) < STABLE:
        return f"it is unstable under resampling (Jaccard {mean:.2f})"
    if scored.has_giant and not scored.curved and not robustness.beats_null(scored):
        return giant_fault(scored.shares)
    if scored.evidence == Evidence.GAP:
        return None  # a gap is there whether or not each refit finds it, and survives a shuffle
    if (lowest := robustness.stability.min()) < UNTRUSTWORTHY:
        return f"one of its segments is unstable under resampling (Jaccard {lowest:.2f})"
    if not robustness.beats_null(scored):
        return (
            f"its silhouette of {scored.silhouette:.2f} is no better than "
            f"{robustness.null_silhouette:.2f} on shuffled columns"
        )
    return None
