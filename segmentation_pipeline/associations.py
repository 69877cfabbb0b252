"""How much one column, or one grouping of the rows, tells about another."""

from dataclasses import dataclass

import numpy as np


def ratio(top: np.ndarray | float, bottom: np.ndarray | float) -> np.ndarray:
    """`top / bottom`, and NaN where `bottom` is 0."""
    return np.asarray(top / np.where(bottom == 0, np.nan, bottom))


def crosstab(first: np.ndarray, second: np.ndarray, height: int = 0, width: int = 0) -> np.ndarray:
    """How many rows have each pair of labels, in a table of at least the given shape."""
    height = max(height, int(first.max(initial=-1)) + 1)
    width = max(width, int(second.max(initial=-1)) + 1)
    cells = np.bincount(first.astype(np.int64) * width + second, minlength=height * width)
    return cells.reshape(height, width)


def jaccard(table: np.ndarray) -> np.ndarray:
    """For each cell of a `crosstab`."""
    return table / np.maximum(table.sum(axis=1, keepdims=True) + table.sum(axis=0) - table, 1)


def adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    """scikit-learn's takes longer to check its input than a refit takes."""
    table = crosstab(first, second).astype(float)
    both, one, other = ((n * (n - 1)).sum() for n in (table, table.sum(axis=1), table.sum(axis=0)))
    chance = one * other / max(len(first) * (len(first) - 1), 1)
    return float((both - chance) / max((one + other) / 2 - chance, 1))


def indicators(labels: np.ndarray, width: int = 0) -> np.ndarray:
    """(rows, at least `width` labels), as 1 and 0. A negative label has no column."""
    return (labels[:, None] == np.arange(max(width, labels.max() + 1))).astype(np.float32)


def variance_explained(sums: np.ndarray, sizes: np.ndarray, squares: float) -> float:
    """The share between groups, from their (groups, variables) sums and the sum of all squares.

    Of a contingency table, that is Goodman and Kruskal's tau. It is NaN where nothing varies.
    """
    of_the_mean = np.square(sums.sum(axis=0)).sum() / sizes.sum()
    between, whole = (np.square(sums).T / sizes).sum() - of_the_mean, squares - of_the_mean
    return float(np.clip(between / whole, 0, 1)) if whole else np.nan


def cramers_v(table: np.ndarray) -> float:
    """With chance taken off; NaN unless both sides have two labels."""
    table = table[np.ix_(table.any(axis=1), table.any(axis=0))]
    table = max(table, table.T, key=len)
    if (width := table.shape[1]) < 2:
        return np.nan
    # V squared is tau with each of the narrower side's indicators scaled to length 1.
    squared = variance_explained(table / np.sqrt(table.sum(axis=0)), table.sum(axis=1), width)
    return float(np.sqrt(max(squared - (len(table) - 1) / table.sum(), 0)))


def held_out_tau(target: np.ndarray, groups: np.ndarray) -> float:
    """Tau where each row is told by the others of its group, so that an id explains nothing."""
    table = crosstab(groups, target)
    table = table[table.sum(axis=1) > 1]
    agreeing = (table * (table - 1) / (table.sum(axis=1, keepdims=True) - 1)).sum()
    return above_chance(agreeing, table.sum(), target)


def above_chance(right: float, guesses: int, target: np.ndarray) -> float:
    """From 0 for guessing `target` as chance does, to 1 for guessing every row of it right."""
    chance = np.square(np.bincount(target) / len(target)).sum()
    return float((right - chance * guesses) / len(target) / (1 - chance)) if chance < 1 else 0.0


@dataclass(frozen=True)
class Associations:
    """Square matrices over the columns, each pair taken on the rows where both have a value."""

    rows: np.ndarray
    explained: np.ndarray  # [a, b]: the share of a's entropy that b removes
    strength: np.ndarray  # like a correlation: 0 is none, with chance taken off
    p_value: np.ndarray  # of the G-test of independence


def associate(codes: np.ndarray, gap: int = -1) -> Associations:
    """Every pair at once, from codes of shape (columns, rows), in which `gap` is no value."""
    from scipy.special import chdtrc, xlogy

    present = (np.flatnonzero(np.bincount(column[column != gap])) for column in codes)
    levels = [found.astype(codes.dtype) for found in present]
    sizes = np.array([max(len(found), 1) for found in levels])
    starts = np.cumsum(sizes) - sizes
    marks = np.zeros((sizes.sum(), codes.shape[1]), np.float32)
    for start, column, found in zip(starts, codes, levels, strict=True):
        marks[start : start + len(found)] = column == found[:, None]

    def by_column(matrix: np.ndarray, axis: int) -> np.ndarray:
        return np.add.reduceat(matrix, starts, axis=axis)

    cells = (marks @ marks.T).astype(int)  # every contingency table at once
    margins = by_column(cells, 1)
    rows = by_column(margins, 0)
    # Entropies, times the number of rows.
    single = xlogy(rows, rows) - by_column(xlogy(margins, margins), 0)
    counts = np.arange(codes.shape[1] + 1)
    joint = xlogy(rows, rows) - by_column(by_column(xlogy(counts, counts)[cells], 1), 0)
    shared = np.maximum(single + single.T - joint, 0)
    freedom = np.maximum(np.outer(sizes - 1, sizes - 1), 1)
    # Williams' correction: in thin tables, G runs above its chi-squared reference.
    thin = 1 + np.outer(sizes + 1, sizes + 1) / (6 * np.maximum(rows, 1))
    return Associations(
        rows=rows,
        explained=shared / np.maximum(single, 1e-9),
        strength=np.sqrt(np.maximum(2 * shared - freedom, 0) / np.maximum(rows, 1)),
        p_value=chdtrc(freedom, 2 * shared / thin),
    )
