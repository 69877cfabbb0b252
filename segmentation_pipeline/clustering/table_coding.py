"""The estimators' input, as it is given, turned into points and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from segmentation_pipeline.clustering.distances import kernel
from segmentation_pipeline.features.points import Points

_COMMON = (np.uint8, np.float32)  # worth a compiled copy of their own
_BYTE_LEVELS = 255  # one code stays free for unseen levels


def split_columns(table: Any) -> list[Any]:
    if isinstance(table, pd.DataFrame):
        columns = [column.array for _, column in table.items()]
        columns = [
            np.asarray(c) if type(c) is pd.arrays.NumpyExtensionArray else c for c in columns
        ]
    else:
        if isinstance(table, Sequence):  # or numbers beside text would become text
            table = np.array(table, dtype=object)
        if not (
            type(table) is np.ndarray
            and table.dtype.kind in "iuf"
            and table.ndim == 2
            and table.size
        ):
            table = check_array(table, dtype=None, ensure_all_finite=False, input_name="X")
        columns = list(np.ascontiguousarray(table.T))
    if not columns or not len(columns[0]):
        raise ValueError("X is empty.")
    return columns


def read_row_weights(sample_weight: Any, rows: int, k: int) -> np.ndarray | None:
    """The weights, rounded so that every sum of them is exact.

    Rows enter and leave a cluster's tally, and one that all have left must weigh exactly 0.
    """
    if sample_weight is None:
        return None
    weights = check_array(sample_weight, dtype=float, ensure_2d=False, input_name="sample_weight")
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, and X has {rows} rows.")
    if weights.min() < 0:
        raise ValueError("sample_weight holds a negative weight.")
    step = 2 * np.spacing(weights.sum())
    weights = np.round(weights / step) * step
    if np.count_nonzero(weights) < k:
        raise ValueError(f"sample_weight needs a weight above zero for each of {k} clusters.")
    return weights


@dataclass(frozen=True)
class TableCoding:
    numeric: list[int]  # positions
    levels: dict[int, np.ndarray]  # by position, sorted

    @classmethod
    def fit(cls, columns: list[Any], categorical: Sequence[int]) -> tuple["TableCoding", Points]:
        if wrong := [at for at in categorical if not -len(columns) <= at < len(columns)]:
            raise ValueError(f"categorical holds {wrong}, but X has {len(columns)} columns.")
        found = {at % len(columns): _factorize(columns[at]) for at in categorical}
        numeric = [at for at in range(len(columns)) if at not in found]
        coding = cls(numeric, {at: levels for at, (_, levels) in found.items()})
        return coding, coding._points(columns, [codes for codes, _ in found.values()], 1.0)

    def encode(self, columns: list[Any], weight: float) -> Points:
        codes = []
        for at, levels in self.levels.items():
            own, seen = _factorize(columns[at])
            lookup = pd.Index(levels).get_indexer(pd.Index(seen))
            codes.append(np.where(lookup < 0, len(levels), lookup)[own])
        return self._points(columns, codes, weight)

    def encode_centres(self, centres: Any, k: int) -> Points:
        """From modes, or `[numbers, modes]`, each of shape (clusters, columns)."""
        parts = centres if self.numeric else [centres]
        table = np.hstack([np.array(part, dtype=object).reshape(k, -1) for part in parts])
        positions = [*self.numeric, *self.levels]
        if table.shape[1] != len(positions):
            raise ValueError(f"init has {table.shape[1]} columns, and X {len(positions)}.")
        columns = list(table.T[np.argsort(positions)])
        if strange := [at for at, own in self.levels.items() if not {*columns[at]} <= {*own}]:
            for at, levels in self.levels.items():  # the kmodes package takes positions in `levels`
                if not {*columns[at]} <= {*range(len(levels))}:
                    raise ValueError(f"init holds a level that column {strange[0]} does not have.")
                columns[at] = levels[columns[at].astype(int)]
        return self.encode(columns, 1.0)

    def decode(self, centres: Points) -> np.ndarray:
        modes = [own[codes] for own, codes in zip(self.levels.values(), centres.codes, strict=True)]
        columns = [*centres.numbers, *modes]
        all_numbers = all(column.dtype.kind in "iuf" for column in columns)
        return np.array(columns, dtype=None if all_numbers else object).T

    def _points(self, columns: list[Any], codes: list[np.ndarray], weight: float) -> Points:
        rows = len(columns[0])
        numbers = np.empty((len(self.numeric), rows))
        for out, at in zip(numbers, self.numeric, strict=True):
            try:
                out[:] = columns[at]
            except (TypeError, ValueError) as error:
                message = f"Column {at} is not all numbers ({error}). Is it categorical?"
                raise type(error)(message) from error
            if not np.isfinite(out).all():
                raise ValueError(f"Column {at} holds NaN or infinity. Fill or drop those rows.")
        small = all(len(levels) <= _BYTE_LEVELS for levels in self.levels.values())
        stacked = np.array(codes, np.uint8 if small else np.uint32).reshape(len(codes), rows)
        return Points(numbers, stacked, np.full(len(codes), weight))


def _factorize(column: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each value's code, and the sorted levels."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
        codes, seen = np.empty(len(column), np.uint8), np.zeros(_BYTE_LEVELS, np.bool_)
        if _rank_small_codes(
            column if column.dtype in _COMMON else column.astype(float), codes, seen
        ):
            return codes, np.flatnonzero(seen).astype(column.dtype)
    codes, levels = pd.factorize(column, sort=True, use_na_sentinel=False)
    return codes, np.asarray(levels)


@kernel
def _rank_small_codes(values: np.ndarray, codes: np.ndarray, seen: np.ndarray) -> bool:
    """Factorize without hashing where the values are codes already, or return False."""
    for i, value in enumerate(values):
        if not (0 <= value < len(seen) and value == int(value)):
            return False
        codes[i] = int(value)
        seen[codes[i]] = True
    ranks = np.cumsum(seen) - 1
    for i in range(len(codes)):
        codes[i] = ranks[codes[i]]
    return True
