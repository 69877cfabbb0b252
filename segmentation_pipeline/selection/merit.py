"""The one criterion: how much a cut tells apart, how real its borders are, and whether it returns.

Each part is a ramp and not a threshold, so a small change in the rows is a small change in merit.
The weights were tuned together; `benchmarks/choosing.py` and `benchmarks/reruns.py` judge them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from segmentation_pipeline.features.borders import FLATTER_THAN_UNIFORM, Border, clearance

AGREED = (1.0, 1.2)  # agreement at a border: from one column's say to several columns'
UNAGREED = 0.25  # how much the silhouette counts without a gap or agreement: any cloud has one
APART, APART_WORTH = (3.0, 5.2), 0.25  # clearance: from a cut through one crowd to a plain gap
LOPSIDED, LOPSIDED_COST = (0.7, 0.9), 0.2  # the share of the largest segment
# Each segment costs this over the root of the rows, as the error in its centre does. Stability
# measures the same, but on a few hundred rows too roughly to choose by.
SEGMENT_COST = 0.6
UNSTABLE_COST = 0.5  # times the cube of what the Jaccard lacks: nothing at 0.9, a step of k at 0.6
FEWEST = 5  # fewer customers than this always seem to stand apart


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
    founded: bool = False  # each border is agreed beyond chance, or wider than one crowd allows
    curved: bool = False  # its clusters are separate, in shapes that centres cannot describe

    @classmethod
    def of(cls, sizes: np.ndarray, silhouette: float, borders: Sequence[Border]) -> "Cut":
        telling = borders if sizes.min() >= FEWEST else []
        return cls(
            rows=int(sizes.sum()),
            shares=tuple((sizes / sizes.sum()).tolist()),
            silhouette=silhouette,
            separation=min((border.separation for border in borders), default=None),
            clearance=clearance(telling),
            agreement=min((border.agreement for border in telling), default=0.0),
            gaps=bool(telling) and all(border.gap for border in telling),
            founded=all(b.agreed or b.separation >= FLATTER_THAN_UNIFORM for b in telling),
        )

    @property
    def k(self) -> int:
        return len(self.shares)


def merit(cut: Cut, stability: float = 1.0) -> float:
    """log k is the most that a segment can tell of a customer; the silhouette, how clearly."""
    borne_out = 1.0 if cut.gaps else np.interp(cut.agreement, AGREED, [UNAGREED, 1])
    return float(
        np.log(cut.k) * cut.silhouette * borne_out
        + np.interp(cut.clearance, APART, [0, APART_WORTH])
        - np.interp(max(cut.shares), LOPSIDED, [0, LOPSIDED_COST])
        - SEGMENT_COST * cut.k / np.sqrt(cut.rows)
        - UNSTABLE_COST * (1 - stability) ** 3
    )
