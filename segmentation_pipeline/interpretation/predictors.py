"""The user's columns as the matrix that a forest is fitted on."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.interpretation.groups import is_category

INDICATED_LEVELS = 12  # with more, one category would crowd the others out of each split's draw


@dataclass(frozen=True)
class Predictors:
    columns: list[str]  # sorted, so that the order of the file's columns changes nothing
    matrix: np.ndarray  # (rows, predictors), without missing values
    owners: np.ndarray  # (predictors,) each one's position in `columns`

    @classmethod
    def of(cls, customers: Customers, used: Iterable[str], rows: np.ndarray) -> "Predictors":
        columns = sorted(used)
        blocks = [_block(customers.values[name].iloc[rows]) for name in columns]
        owners = np.repeat(np.arange(len(columns)), [block.shape[1] for block in blocks])
        return cls(columns, np.hstack(blocks, dtype=np.float32), owners)

    def by_column(self, values: np.ndarray) -> np.ndarray:
        """`values`, whose last axis runs over the predictors, summed to the user's columns."""
        starts = np.searchsorted(self.owners, np.arange(len(self.columns)))
        return np.add.reduceat(values, starts, axis=-1)


def _block(column: pd.Series) -> np.ndarray:
    if not is_category(column):
        # Trees see only order. Ranks keep it within float32, and put missing (-1) below all.
        return pd.factorize(column.to_numpy(), sort=True)[0][:, None]
    _, codes, counts = np.unique(column.array.codes, return_inverse=True, return_counts=True)
    places = np.argsort(np.argsort(-counts, kind="stable"))[codes][:, None]
    if len(counts) <= 2:
        return places
    indicators = places == np.arange(min(len(counts), INDICATED_LEVELS))
    # A level with no indicator can still be singled out by its place in the order of frequency.
    return np.hstack([indicators, places]) if len(counts) > INDICATED_LEVELS else indicators
