"""How far each segment stands from all customers on one number, and beside the other segments."""

from dataclasses import dataclass

import numpy as np

from segmentation_pipeline.associations import ratio
from segmentation_pipeline.interpretation.groups import SegmentSample, unit_scaled

SLIGHTLY, PLAINLY, VERY = 1, 2, 3
# In standard deviations of rank, which a heavy tail does not stretch. The upper half of all
# customers stands at 0.87, and the upper quarter at 1.3.
PLAIN_FROM, VERY_FROM = 0.45, 1.25
VERY_TIMES = 2.0  # "very" also takes twice the overall mean, or half of it
AS_FAR = 0.8  # of the furthest segment's distance from the overall mean


@dataclass(frozen=True)
class Standing:
    excess: np.ndarray  # (groups,) the mean less the overall mean, on any one scale
    by_rank: np.ndarray  # (groups,) the same for ranks, in their standard deviations
    times: np.ndarray  # (groups,) the mean over the overall mean; NaN where values can be negative

    @classmethod
    def of(cls, codes: np.ndarray, values: np.ndarray, sample: SegmentSample) -> "Standing":
        """`codes` are each row's place among the ascending `values`, or past them if missing."""
        known = codes < len(values)
        codes, groups, weights = codes[known], sample.groups.index[known], sample.weights[known]
        shares = ratio(np.bincount(codes, weights, len(values)), weights.sum())
        members = np.bincount(groups, minlength=len(sample.groups))

        def means(of: np.ndarray) -> np.ndarray:
            return ratio(np.bincount(groups, of[codes], len(members)), members)

        scaled, ranks = unit_scaled(values), shares.cumsum() - shares / 2 - 0.5
        times = np.full(len(members), np.nan)
        if len(values) and values[0] >= 0 and values[-1] > 0:
            times = ratio(means(values / values[-1]), shares @ (values / values[-1]))
        by_rank = ratio(means(ranks), np.sqrt(shares @ ranks**2))
        return cls(means(scaled) - shares @ scaled, by_rank, times)

    def leads(self, group: int, side: int) -> bool:
        """Whether no segment is clearly further up (1) or down (-1)."""
        return bool(side * self.excess[group] >= AS_FAR * np.nanmax(side * self.excess))

    def degree(self, group: int, side: int) -> int:
        """0 on the other side of the mean. One that is outdone never gets the leader's word."""
        if not side * self.excess[group] > 0:
            return 0
        own = self._alone(group, side)
        if self.leads(group, side):
            return own
        leader = self._alone(int(np.nanargmax(side * self.excess)), side)
        return max(min(own, leader - 1), SLIGHTLY)

    def _alone(self, group: int, side: int) -> int:
        distance, times = side * self.by_rank[group], self.times[group]
        is_near = times < VERY_TIMES if side > 0 else times > 1 / VERY_TIMES
        if distance >= VERY_FROM and not is_near:
            return VERY
        return PLAINLY if distance >= PLAIN_FROM else SLIGHTLY
