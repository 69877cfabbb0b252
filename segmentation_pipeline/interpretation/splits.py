"""The best way to divide some customers in two by one column.

scikit-learn's trees cannot split on a set of levels, nor keep to round thresholds.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from segmentation_pipeline.interpretation.bins import Bins
from segmentation_pipeline.interpretation.groups import Groups

LISTED_LEVELS = 50  # the longest IN list of one split; a longer one is no longer read
GAIN_PLACES = 6  # gains that agree this far differ only by rounding


@dataclass(frozen=True)
class Split:
    column: int  # its position among the binned columns
    chosen: np.ndarray  # (bins,) those that go to the first branch
    gain: float  # the fall in Gini impurity, in customers


def ranked_splits(
    columns: list[Bins], rows: np.ndarray, groups: Groups, weights: np.ndarray
) -> list[Split]:
    """Each column's best split of `rows`, best first. `weights` has one for each of `groups`."""
    if len(groups) < 2:
        return []
    totals = groups.sizes * weights
    # What one more free choice among the levels gains on average when they mean nothing.
    chance_gain = float(totals.sum() - _purity(totals)) / len(rows)
    splits = []
    for position, bins in enumerate(columns):
        table = groups.count(bins.codes[rows], bins.width).T * weights
        if np.count_nonzero(table.any(axis=1)) > 1:
            chosen, gain = _threshold(table) if bins.ordered else _level_set(table, chance_gain)
            if (gain := round(gain, GAIN_PLACES)) > 0:
                splits.append(Split(position, chosen, gain))
    tied = Counter(split.gain for split in splits)

    def rank(split: Split) -> tuple[float, int]:
        """Where several columns state one fact, the shortest test is usually the plainest."""
        test = columns[split.column].sql(split.chosen) if tied[split.gain] > 1 else ""
        return -split.gain, len(test)

    return sorted(splits, key=rank)


def _purity(counts: np.ndarray) -> np.ndarray:
    """Size less size times Gini impurity, along the last axis."""
    return np.vecdot(counts, counts) / np.maximum(counts.sum(axis=-1), 1e-9)


def _gains(first: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return _purity(first) + _purity(totals - first) - _purity(totals)


def _threshold(table: np.ndarray) -> tuple[np.ndarray, float]:
    below, missing, totals = table[:-1].cumsum(axis=0), table[-1], table.sum(axis=0)
    gains = _gains(np.stack([below, below + missing]), totals)
    side = int(gains.max(axis=1).argmax())
    # Thresholds in an empty stretch tie, and the middle one leaves the most room on both sides.
    tied = np.flatnonzero(gains[side] == gains[side].max())
    last = tied[len(tied) // 2]
    chosen = np.arange(len(table)) <= last
    # With no missing value to learn from, any that turn up follow the majority.
    chosen[-1] = side if missing.any() else 2 * below[last].sum() > totals.sum()
    return chosen, float(gains[side, last])


def _level_set(table: np.ndarray, chance_gain: float) -> tuple[np.ndarray, float]:
    """Tries the levels in the order of each segment's share, which is exact for two segments."""
    present = np.flatnonzero(table.any(axis=1))
    counts = table[present]
    ascending = np.argsort((counts / counts.sum(axis=1, keepdims=True)).T, axis=1, kind="stable")
    if len(present) == 2:
        # Either level says the same, and the first avoids a double negative such as <> 'No'.
        ascending = np.array([[1, 0]])
    longest = min(LISTED_LEVELS, len(present) - 1)
    lists = np.vstack([ascending[:, ::-1], ascending])[:, :longest]
    gains = _gains(counts[lists].cumsum(axis=1), counts.sum(axis=0))
    # Unnamed levels cannot be listed: they always go with the levels that are not.
    gains[(present[lists] == len(table) - 2).cumsum(axis=1) > 0] = 0
    last, order = np.unravel_index(gains.T.round(GAIN_PLACES).argmax(), gains.T.shape)
    chosen = np.zeros(len(table), dtype=bool)
    chosen[present[lists[order, : last + 1]]] = True
    return chosen, float(gains[order, last]) - chance_gain * (len(present) - 2)
