"""Encoded customers, laid out for the distance kernel."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from segmentation_pipeline.associations import indicators
from segmentation_pipeline.customers import sample_rows
from segmentation_pipeline.storage.codec import Array

Space = Literal["euclidean", "cosine", "mixed"]
PRINCIPAL_AXES = 16  # k centres span k - 1 axes, and these are the ones that hold most variance


@dataclass(frozen=True)
class Points:
    """Rows (or centres) stored column by column, so that loops over rows vectorise.

    The distance between two points is the sum of their numbers' squared differences, plus the
    weight of each category on which they differ.
    """

    numbers: Array  # (number columns, points), float
    codes: Array  # (category columns, points), unsigned
    weights: Array  # (category columns,), the dtype of `numbers`

    def __len__(self) -> int:
        return self.numbers.shape[1]

    @property
    def width(self) -> int:
        return len(self.numbers) + len(self.codes)

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What the kernels take."""
        return self.numbers, self.codes, self.weights

    @classmethod
    def of_numbers(cls, numbers: np.ndarray) -> "Points":
        """From an array of shape (columns, points)."""
        numbers = np.ascontiguousarray(numbers, np.float32)
        return cls(numbers, np.empty((0, numbers.shape[1]), np.uint8), np.empty(0, np.float32))

    def take(self, rows: np.ndarray) -> "Points":
        return Points(self.numbers.take(rows, 1), self.codes.take(rows, 1), self.weights)

    def categories_only(self) -> "Points":
        return replace(self, numbers=self.numbers[:0])

    def weighted(self, factor: float) -> "Points":
        return replace(self, weights=self.weights * self.weights.dtype.type(factor))

    def keys(self) -> list[bytes]:
        """Equal for equal points."""
        rows = np.ascontiguousarray(np.vstack([self.numbers + 0.0, self.codes]).T)
        return rows.view(f"V{rows[0].nbytes}").ravel().tolist()

    def distinct(self) -> np.ndarray:
        """The position of the first of each set of equal points."""
        first: dict[bytes, int] = {}
        for at, key in enumerate(self.keys()):
            first.setdefault(key, at)
        return np.array(list(first.values()))

    @property
    def sizes(self) -> list[int]:
        """How many codes each category needs for these points."""
        return [int(top) + 1 for top in self.codes.max(axis=1, initial=0)]

    def one_hot(self, sizes: list[int] | None = None) -> np.ndarray:
        """A matrix of shape (features, points) whose squared distances are those of the points."""
        sizes, at = sizes or self.sizes, len(self.numbers)
        matrix = np.empty((at + sum(sizes), len(self)), np.float32)
        matrix[:at] = self.numbers
        for codes, size, weight in zip(self.codes, sizes, self.weights, strict=True):
            marks = codes == np.arange(size, dtype=np.uint8)[:, None]
            np.multiply(marks, np.sqrt(weight / 2), out=matrix[at : at + size])
            at += size
        return matrix

    def means(self, labels: np.ndarray, k: int) -> "Points":
        """Of each cluster, for points that are all numbers."""
        members = indicators(labels, k)
        return Points.of_numbers(self.numbers @ members / np.maximum(members.sum(axis=0), 1))

    def principal(self) -> "Points | None":
        """Along the principal axes alone, if these are numbers and that saves a quarter of them."""
        from sklearn.decomposition import PCA

        if len(self.codes) or 0.75 * min(self.numbers.shape) < PRINCIPAL_AXES:
            return None
        with np.errstate(invalid="ignore"):  # of the share explained, where nothing varies
            places = PCA(PRINCIPAL_AXES, random_state=0).fit_transform(self.numbers.T.astype(float))
        return Points.of_numbers(places.T)


@dataclass(frozen=True)
class Features:
    """The customers that the sweeps search on, in one space."""

    space: Space
    population: int  # how many customers there are in all
    rows: Array  # their positions among all customers
    points: Points
    compact: Points  # Euclidean distances between rows, without spelling out one-hot columns
    principal: Points | None = None  # of many `points`' columns, for a quicker search

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: np.ndarray) -> "Features":
        points, compact = self.points.take(rows), self.compact.take(rows)
        principal = self.principal and self.principal.take(rows)
        return Features(self.space, self.population, self.rows[rows], points, compact, principal)

    def sample(self, size: int, seed: int) -> "Features":
        return self if len(self) <= size else self.take(sample_rows(len(self), size, seed))
