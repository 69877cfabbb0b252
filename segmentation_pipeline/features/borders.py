"""What lies at each border between two neighbouring clusters.

Both clusters' members are placed on the line through the two centres. A gap shows there as two
heaps far apart with a valley between them. A cut through one heap shows neither, however good its
silhouette.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from segmentation_pipeline.associations import indicators
from segmentation_pipeline.features.points import Points
from segmentation_pipeline.features.valleys import find_valley, grain

NEIGHBOURS = 3  # a cluster's weakest border is with one of its nearest few

# Separations, in standard deviations. The halves of a normal are 2.65 apart, and those of a
# uniform 3.46. Groups that can be told apart for 98% of their members are 4 apart.
FLATTER_THAN_UNIFORM, APART = 3.5, 3.75
LONE_BORDER = 0.9  # what a long tail alone adds to the separation of a cut in two
MARGIN = 4.0  # for sampling error; it is divided by the root of the members
SHALLOW, DEEP, SURE_VALLEY = 0.6, 0.45, 4.0  # valley heights, and standard errors
AGREEMENT, SURE_AGREEMENT = 1.15, 4.0
# A gap is only a discrete column's own if one step of it covers this much of the distance: the
# first figure where other columns agree with it, the second where none does.
ONE_STEP, ONE_STEP_ALONE = 0.6, 0.2
PRESENT = 0.02  # a rarer level makes no step at a border


@dataclass(frozen=True)
class Border:
    clusters: tuple[int, int]
    separation: float  # between the means, in standard deviations
    agreement: float  # the variance along the line, over that of independent columns
    agreed: bool  # whether that is beyond chance: several columns change together here
    stepped: bool  # whether it is merely the step from one level of one column to the next
    gap: bool


def clearance(borders: Sequence[Border]) -> float:
    """The separation at a cut's weakest border, comparable between coarse and fine cuts."""
    weakest = min((border.separation for border in borders), default=0.0)
    return weakest - LONE_BORDER * (len(borders) == 1)


class BorderSurvey:
    """Measures borders for any labelling of one set of points."""

    def __init__(self, compact: Points, seed: int) -> None:
        self._numbers = len(compact.numbers)
        matrix = compact.one_hot()
        self._means = matrix.mean(axis=1, dtype=float)
        self._matrix = (matrix - self._means[:, None]).astype(np.float32)
        self._squares = np.square(self._matrix[: self._numbers])
        self._lengths = np.square(self._matrix).sum(axis=0)
        self._grains = np.array([grain(column) for column in compact.numbers])
        # For each one-hot column: its category, and the height of its marks.
        self._owners = np.repeat(np.arange(len(compact.codes)), np.array(compact.sizes, int))
        self._heights = np.sqrt(compact.weights / 2)[self._owners]
        self._blur = np.random.default_rng(seed).uniform(-0.5, 0.5, len(compact))

    def borders(self, clusters: np.ndarray) -> list[Border]:
        """`clusters` count from 0, and none is empty."""
        members = indicators(clusters)
        sizes = members.sum(axis=0)
        centres = (self._matrix @ members / sizes).T
        squares = (self._squares @ members).T
        products = centres @ self._matrix
        # A member pulls its own centre towards itself, which would fake a gap in a wide table.
        own = products[clusters, np.arange(len(clusters))]
        offsets = self._lengths - 2 * own + np.square(centres).sum(axis=1)[clusters]
        products[clusters, np.arange(len(clusters))] -= offsets / sizes[clusters]
        rows = [np.flatnonzero(clusters == cluster) for cluster in range(len(sizes))]
        products_by_cluster = [products[:, each] for each in rows]

        apart = np.square(centres[:, None] - centres).sum(axis=2)
        nearest = np.argsort(apart, axis=1, kind="stable")[:, : NEIGHBOURS + 1]
        pairs = {(min(a, b), max(a, b)) for a, row in enumerate(nearest.tolist()) for b in row}
        borders = []
        for a, b in sorted(pair for pair in pairs if pair[0] != pair[1]):
            along = [products_by_cluster[c][b] - products_by_cluster[c][a] for c in (a, b)]
            both = sizes[a] + sizes[b]
            mean = (sizes[a] * centres[a] + sizes[b] * centres[b]) / both
            variances = (squares[a] + squares[b]) / both - mean[: self._numbers] ** 2
            step, independent = self._by_column(centres[b] - centres[a], mean, variances)
            agreement = np.concatenate(along).var() / max(independent, 1e-12)
            # The levels of a category are apart by nature. Blurring by one step closes those gaps
            # and leaves the ones that several columns share.
            first, second = (along[i] + step * self._blur[rows[c]] for i, c in enumerate((a, b)))
            borders.append(_measure((a, b), first, second, step, float(agreement)))
        return borders

    def _by_column(
        self, line: np.ndarray, mean: np.ndarray, variances: np.ndarray
    ) -> tuple[float, float]:
        """Along `line`: the widest step of one discrete column, and all columns' variances."""
        numbers, places = line[: self._numbers], line[self._numbers :] * self._heights
        shares = (mean + self._means)[self._numbers :] / self._heights
        spread = numbers**2 @ variances + shares @ places**2
        spread -= np.square(np.bincount(self._owners, shares * places)).sum()
        order = np.lexsort((places, self._owners))
        order = order[shares[order] > PRESENT]
        steps = np.diff(places[order])[np.diff(self._owners[order]) == 0]
        widest = np.concatenate([np.abs(numbers) * self._grains, steps]).max(initial=0)
        return float(widest), float(spread)


def _measure(
    pair: tuple[int, int], first: np.ndarray, second: np.ndarray, step: float, agreement: float
) -> Border:
    members, distance = len(first) + len(second), second.mean() - first.mean()
    separation = float(distance / (np.sqrt((first.var() + second.var()) / 2) + 1e-9))
    agreed = bool(agreement >= max(AGREEMENT, 1 + SURE_AGREEMENT * np.sqrt(2 / members)))
    stepped = bool(step >= (ONE_STEP if agreed else ONE_STEP_ALONE) * distance)
    gap = not stepped and separation >= FLATTER_THAN_UNIFORM and _dips(first, second, separation)
    return Border(pair, separation, agreement, agreed, stepped, gap)


def _dips(first: np.ndarray, second: np.ndarray, separation: float) -> bool:
    """Any valley will do between heaps that are far apart. Else it has to be deep and certain."""
    first, second = np.sort(first), np.sort(second)
    members, low, high = len(first) + len(second), first[len(first) // 2], second[len(second) // 2]
    windows = 3 if members < 300 else 4 if members < 1500 else 6
    valley = find_valley(
        np.sort(np.concatenate([first, second])), (high - low) / windows, low, high
    )
    if separation >= APART + MARGIN / np.sqrt(members):
        return valley.height <= SHALLOW
    return valley.height <= DEEP and valley.certainty >= SURE_VALLEY
