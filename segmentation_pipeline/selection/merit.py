"""The one criterion: how much a cut tells apart, how real its borders are, and whether it returns.

Each part is a ramp and not a threshold, so a small change in the rows is a small change in merit.
The weights were tuned together; `benchmarks/choosing.py` and `benchmarks/reruns.py` judge them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from segmentation_pipeline.features.borders import Border, clearance

# For each part: where its ramp starts and ends, and what it is worth at the end.
APART, APART_WORTH = (3.2, 5.5), 0.4  # clearance: from a cut through one crowd to a plain gap
AGREED, AGREED_WORTH = (1.0, 1.2), 0.35  # agreement: from one column's say to several columns'
LOPSIDED, LOPSIDED_COST = (0.75, 0.95), 0.35  # the share of the largest segment
# Each segment costs this over the root of the rows, as the error in its centre does. Stability
# measures the same, but on a few hundred rows too roughly to choose by.
SEGMENT_COST = 0.7
UNSTABLE_POWER = 3  # a Jaccard of 0.85 costs next to nothing, and one of 0.6 several steps of k


@dataclass(frozen=True)
class Cut:
    """A division of the customers, whatever made it. A cut is as good as its weakest border."""

    rows: int
    shares: tuple[float, ...]
    silhouette: float  # on the common distance and sample
    separation: float | None = None
    clearance: float = 0.0
    agreement: float = 0.0
    gaps: bool = False
    curved: bool = False  # its clusters are separate, in shapes that centres cannot describe

    @classmethod
    def of(cls, sizes: np.ndarray, silhouette: float, borders: Sequence[Border]) -> "Cut":
        return cls(
            rows=int(sizes.sum()),
            shares=tuple((sizes / sizes.sum()).tolist()),
            silhouette=silhouette,
            separation=min((border.separation for border in borders), default=None),
            clearance=clearance(borders),
            agreement=min((border.agreement for border in borders), default=0.0),
            gaps=bool(borders) and all(border.gap for border in borders),
        )

    @property
    def k(self) -> int:
        return len(self.shares)


def merit(cut: Cut, stability: float = 1.0) -> float:
    """log k is the most that a segment can tell of a customer; the silhouette, how clearly."""
    return (
        cut.silhouette * float(np.log(cut.k))
        + _ramp(cut.clearance, APART, APART_WORTH)
        + _ramp(cut.agreement, AGREED, AGREED_WORTH)
        - _ramp(max(cut.shares), LOPSIDED, LOPSIDED_COST)
        - SEGMENT_COST * cut.k / float(np.sqrt(cut.rows))
        - (1 - stability) ** UNSTABLE_POWER
    )


def _ramp(value: float, ends: tuple[float, float], worth: float) -> float:
    return float(np.interp(value, ends, [0, worth]))
