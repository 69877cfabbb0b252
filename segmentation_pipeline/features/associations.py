"""How much each column tells about each other one."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, xlogy

from segmentation_pipeline.features.categories import UNKNOWN


@dataclass(frozen=True)
class Associations:
    """Square matrices over the columns, each pair taken on the rows where both have a value."""

    rows: np.ndarray
    explained: np.ndarray  # [a, b]: the share of a's entropy that b removes
    strength: np.ndarray  # like a correlation: 0 is none, with chance taken off
    p_value: np.ndarray  # of the G-test of independence


def associate(codes: np.ndarray) -> Associations:
    """From codes of shape (columns, rows), in which `UNKNOWN` is a gap."""
    levels = [np.unique(column[column != UNKNOWN]) for column in codes]
    sizes = np.array([max(len(found), 1) for found in levels])
    starts = np.cumsum(sizes) - sizes
    marks = np.zeros((sizes.sum(), codes.shape[1]), np.float32)
    for start, column, found in zip(starts, codes, levels, strict=True):
        marks[start : start + len(found)] = column == found[:, None]

    def by_column(matrix: np.ndarray, axis: int) -> np.ndarray:
        return np.add.reduceat(matrix, starts, axis=axis)

    cells = (marks @ marks.T).astype(float)  # every contingency table at once
    margins = by_column(cells, 1)
    rows = by_column(margins, 0)
    # Entropies, times the number of rows.
    single = xlogy(rows, rows) - by_column(xlogy(margins, margins), 0)
    joint = xlogy(rows, rows) - by_column(by_column(xlogy(cells, cells), 1), 0)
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
