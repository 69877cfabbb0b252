"""The evidence for each border between two neighbouring clusters.

Both clusters' members are placed on the line through the two centres. A real border shows there
as a valley, or as two heaps far apart on which several columns agree. A cut through one heap
shows neither, however good its silhouette.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from segmentation_pipeline.features.points import Points
from segmentation_pipeline.features.valleys import find_valley, grain

NEIGHBOURS = 3  # a cluster's weakest border is with one of its nearest few

# Separations, in standard deviations. The halves of a normal are 2.65 apart, and those of a
# uniform 3.46. Groups that can be told apart for 98% of their members are 4 apart.
FLATTER_THAN_A_BELL, FLATTER_THAN_UNIFORM = 3.0, 3.5
APART = 3.75
MARGIN = 4.0  # for sampling error; it is divided by the root of the members
SHALLOW, DEEP, SURE_VALLEY = 0.6, 0.45, 4.0  # valley heights, and standard errors
AGREEMENT, SURE_AGREEMENT = 1.15, 4.0
# A gap is only a discrete column's own if one step of it covers this much of the distance: the
# first figure where other columns agree with it, the second where none does.
ONE_STEP, ONE_STEP_ALONE = 0.6, 0.2


class Evidence(IntEnum):
    NONE = 0
    AGREEMENT = 1  # several columns change together, as they also do across one correlated blob
    FLAT = 2  # as well, the two do not form one bell
    GAP = 3


@dataclass(frozen=True)
class Border:
    clusters: tuple[int, int]
    separation: float  # between the means, in standard deviations
    agreed: bool  # whether the variance along the line exceeds that of independent columns
    evidence: Evidence


class BorderSurvey:
    """Measures borders for any labelling of one set of points."""

    def __init__(self, compact: Points, seed: int) -> None:
        self._numbers = len(compact.numbers)
        matrix = compact.one_hot().astype(float)
        self._means = matrix.mean(axis=1)
        self._matrix = matrix - self._means[:, None]
        self._squares = np.square(self._matrix)
        self._lengths = self._squares.sum(axis=0)
        self._grains = np.array([grain(column) for column in compact.numbers])
        self._heights = np.sqrt(compact.weights / 2)  # of each category's one-hot marks
        self._starts = self._numbers + np.cumsum([0, *compact.sizes])
        self._blur = np.random.default_rng(seed).uniform(-0.5, 0.5, len(compact))

    def borders(self, clusters: np.ndarray) -> list[Border]:
        members = (clusters[:, None] == np.arange(clusters.max() + 1)).astype(float)
        sizes = members.sum(axis=0)
        centres = (self._matrix @ members / sizes).T
        squares = (self._squares @ members).T
        products = centres @ self._matrix
        # A member pulls its own centre towards itself, which would fake a gap in a wide table.
        own = products[clusters, np.arange(len(clusters))]
        pull = (self._lengths - 2 * own + np.square(centres).sum(axis=1)[clusters]) / sizes[
            clusters
        ]

        apart = np.square(centres[:, None] - centres).sum(axis=2)
        nearest = np.argsort(apart, axis=1, kind="stable")[:, : NEIGHBOURS + 1]
        pairs = {(min(a, b), max(a, b)) for a, row in enumerate(nearest.tolist()) for b in row}
        borders = []
        for a, b in sorted(pair for pair in pairs if pair[0] != pair[1]):
            rows = np.flatnonzero((clusters == a) | (clusters == b))
            in_b = clusters[rows] == b
            along = products[b, rows] - products[a, rows] - np.where(in_b, 1, -1) * pull[rows]
            mean = (sizes[a] * centres[a] + sizes[b] * centres[b]) / len(rows)
            variances = (squares[a] + squares[b]) / len(rows) - mean**2
            step, independent = self._by_column(centres[b] - centres[a], mean, variances)
            borders.append(_measure((a, b), along, in_b, step, self._blur[rows], independent))
        return borders

    def _by_column(
        self, line: np.ndarray, mean: np.ndarray, variances: np.ndarray
    ) -> tuple[float, float]:
        """Along `line`: the widest step of one discrete column, and all columns' variances."""
        numbers = line[: self._numbers]
        steps = [float(np.max(np.abs(numbers) * self._grains, initial=0))]
        spreads = list(numbers**2 * variances[: self._numbers])
        for start, stop, height in zip(self._starts, self._starts[1:], self._heights, strict=False):
            shares = (mean[start:stop] + self._means[start:stop]) / height
            places = line[start:stop] * height
            spreads.append(shares @ places**2 - (shares @ places) ** 2)
            present = np.sort(places[shares > 0.02])
            steps.append(float(np.max(present[1:] - present[:-1], initial=0)))
        return max(steps), float(sum(spreads))


def _measure(
    pair: tuple[int, int],
    along: np.ndarray,
    in_b: np.ndarray,
    step: float,
    blur: np.ndarray,
    independent: float,
) -> Border:
    members = len(along)
    agreement = along.var() / max(independent, 1e-12)
    agreed = bool(agreement >= max(AGREEMENT, 1 + SURE_AGREEMENT * np.sqrt(2 / members)))
    # The levels of a category are apart by nature. Blurring by one step closes those gaps and
    # leaves the ones that several columns share.
    blurred = along + step * blur
    first, second = blurred[~in_b], blurred[in_b]
    distance = second.mean() - first.mean()
    separation = float(distance / (np.sqrt((first.var() + second.var()) / 2) + 1e-9))
    low, high = np.median(first), np.median(second)
    windows = 3 if members < 300 else 4 if members < 1500 else 6
    valley = find_valley(blurred, (high - low) / windows, low, high)

    apart = separation >= APART + MARGIN / np.sqrt(members) and valley.height <= SHALLOW
    thins_out = valley.height <= DEEP and valley.certainty >= SURE_VALLEY
    thins_out &= separation >= FLATTER_THAN_UNIFORM
    if (apart or thins_out) and step < (ONE_STEP if agreed else ONE_STEP_ALONE) * distance:
        evidence = Evidence.GAP
    elif agreed:
        flat = separation >= FLATTER_THAN_A_BELL + MARGIN / np.sqrt(members)
        evidence = Evidence.FLAT if flat else Evidence.AGREEMENT
    else:
        evidence = Evidence.NONE
    return Border(pair, separation, agreed, evidence)
