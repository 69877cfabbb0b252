"""Gaps filled from similar customers.

A column's median lies between segments, so customers filled with it would form a false one.
"""

from dataclasses import dataclass

import numpy as np

from segmentation_pipeline.associations import indicators
from segmentation_pipeline.features.categories import UNKNOWN
from segmentation_pipeline.features.points import Points

TYPES = 40  # several for each segment of the finest segmentation
ROWS_PER_TYPE = 8  # enough that a type is an average, not somebody's own row
FIT_ROWS = 2_000


@dataclass(frozen=True)
class Imputer:
    """Typical customers. A gap takes the value of the one nearest on the known columns."""

    types: Points

    def fill(self, points: Points) -> None:
        """Fill the NaNs and `UNKNOWN` codes of `points` in place."""
        rows = np.flatnonzero(_gaps(points))
        if not len(rows):
            return
        numbers, codes = points.numbers[:, rows], points.codes[:, rows]
        known, typical = ~np.isnan(numbers), self.types.numbers.astype(float)
        # Squared distances on the known columns, less the part that is equal for all types.
        distances = known.T @ typical**2 - 2 * np.nan_to_num(numbers).T @ typical
        every_code = np.arange(UNKNOWN + 1)[:, None]
        for column, level, weight in zip(codes, self.types.codes, self.types.weights, strict=True):
            distances += (weight * ((every_code != level) & (every_code != UNKNOWN)))[column]
        nearest = self.types.take(np.argmin(distances, axis=1))
        points.numbers[:, rows] = np.where(known, numbers, nearest.numbers)
        points.codes[:, rows] = np.where(codes == UNKNOWN, nearest.codes, codes)


def fit_imputer(points: Points, sizes: list[int], seed: int) -> Imputer:
    """From points that may have gaps; `sizes` are the categories' numbers of codes."""
    from sklearn.cluster import KMeans

    overall = _typical(points, np.zeros(len(points), int), sizes, None)
    # The most complete rows show the types best.
    shuffled = np.random.default_rng(seed).permutation(len(points))
    ranked = shuffled[np.argsort(_gaps(points)[shuffled], kind="stable")]
    rows = ranked[: min(FIT_ROWS, max(len(points) // 2, int((_gaps(points) == 0).sum())))]
    filled = points.take(rows)
    Imputer(overall).fill(filled)
    count = int(np.clip(len(rows) // ROWS_PER_TYPE, 1, min(TYPES, len(filled.distinct()))))
    matrix = filled.one_hot().T
    groups = KMeans(count, max_iter=10, random_state=seed).fit_predict(matrix)
    return Imputer(_typical(points.take(rows), groups, sizes, overall))


def _gaps(points: Points) -> np.ndarray:
    return np.isnan(points.numbers).sum(axis=0) + (points.codes == UNKNOWN).sum(axis=0)


def _typical(
    points: Points, groups: np.ndarray, sizes: list[int], fallback: Points | None
) -> Points:
    """Each group's means and modes; those of `fallback` where it has no value."""
    members = indicators(np.unique(groups, return_inverse=True)[1])
    counts = ~np.isnan(points.numbers) @ members
    means = np.nan_to_num(points.numbers) @ members / np.maximum(counts, 1)
    if fallback:
        means = np.where(counts > 0, means, fallback.numbers)
    modes = np.empty((len(sizes), members.shape[1]), np.uint8)
    for column, size in enumerate(sizes):  # code 0 is the commonest, so it is its own fallback
        modes[column] = np.argmax((points.codes[column] == np.arange(size)[:, None]) @ members, 0)
    return Points(means.astype(np.float32), modes, points.weights)


def fill_gaps(points: Points, seed: int) -> None:
    """Fill the gaps of `points` in place, from the typical ones among themselves."""
    if _gaps(points).any():
        sizes = [int(codes[codes != UNKNOWN].max(initial=0)) + 1 for codes in points.codes]
        fit_imputer(points, sizes, seed).fill(points)
