"""Customers grouped by segment: exact tallies over all of them, and bounded samples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from segmentation_pipeline.clustering.model import NOISE

FOLDS = 3  # each fit sees two thirds of the rows; more folds cost time and barely move a score
SAMPLED_MEMBERS = 300  # pins a share within a segment to about three points, however small it is


@dataclass(frozen=True)
class Groups:
    """Each row's group, numbered from 0 in the order of `ids`."""

    ids: np.ndarray  # (groups,) ascending
    index: np.ndarray  # (rows,)
    sizes: np.ndarray  # (groups,)

    @classmethod
    def of(cls, labels: np.ndarray) -> "Groups":
        slots = np.subtract(labels, NOISE, dtype=np.intp)
        sizes = np.bincount(slots)
        present = np.flatnonzero(sizes)
        return cls(present + NOISE, (np.cumsum(sizes > 0) - 1)[slots], sizes[present])

    def __len__(self) -> int:
        return len(self.ids)

    def count(self, codes: np.ndarray, width: int) -> np.ndarray:
        """(groups, width): the rows that have each code. Code -1 is counted last."""
        cells = self.index * width
        cells += codes
        cells[codes < 0] += width
        return np.bincount(cells, minlength=len(self) * width).reshape(len(self), width)

    def count_levels(self, column: pd.Series) -> np.ndarray:
        """(groups, levels + 1): the rows at each level of a category, then those without one."""
        return self.count(column.array.codes, len(column.cat.categories) + 1)

    def sum_known(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each group's sum and number of the values that are not missing."""
        missing = np.isnan(values)
        if not missing.any():
            return np.bincount(self.index, values, len(self)), self.sizes
        sums = np.bincount(self.index, np.where(missing, 0, values), len(self))
        return sums, self.sizes - np.bincount(self.index[missing], minlength=len(self))

    def members(self) -> list[np.ndarray]:
        """Each group's rows, ascending."""
        # The narrowest integers get a radix sort, which is linear in the rows.
        order = np.argsort(self.index.astype(np.min_scalar_type(len(self))), kind="stable")
        return np.split(order, np.cumsum(self.sizes))[:-1]

    def folds(self, seed: int) -> np.ndarray:
        """Each row's fold. A group is dealt out from fold 0, so a tiny one misses the last."""
        rng = np.random.default_rng(seed)
        folds = np.empty(len(self.index), dtype=int)
        for rows in self.members():
            folds[rows] = rng.permutation(len(rows)) % FOLDS
        return folds


@dataclass(frozen=True)
class SegmentSample:
    """Rows drawn group by group, with small groups over-represented."""

    rows: np.ndarray  # ascending positions among all customers
    groups: Groups  # of the drawn rows
    population: np.ndarray  # (groups,) their sizes among all customers

    @property
    def weights(self) -> np.ndarray:
        """How many customers each drawn row stands for."""
        return (self.population / self.groups.sizes)[self.groups.index]


def draw_sample(labels: np.ndarray, size: int, seed: int) -> SegmentSample:
    """About `size` rows, and never much over twice that, with noise left out."""
    groups = Groups.of(labels)
    real = groups.ids != NOISE
    total = max(groups.sizes[real].sum(), 1)
    floor = max(min(SAMPLED_MEMBERS, size // max(len(groups), 1)), 1)
    quotas = np.maximum(np.ceil(groups.sizes * (size / total)).astype(int), floor) * real
    rng = np.random.default_rng(seed)
    drawn = [
        rows if quota >= len(rows) else rng.choice(rows, quota, replace=False)
        for rows, quota in zip(groups.members(), quotas, strict=True)
    ]
    rows = np.sort(np.concatenate([np.empty(0, dtype=int), *drawn]))
    return SegmentSample(rows, Groups.of(np.asarray(labels)[rows]), groups.sizes[real])


def is_category(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def unit_scaled(values: np.ndarray) -> np.ndarray:
    """`values` with the lowest at 0 and the highest at 1; all 0 where they are equal."""
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    # Halved, so that the range between two extreme values cannot overflow.
    return (values / 2 - low / 2) / (high / 2 - low / 2) if high > low else values * 0
