"""How far each column takes part in whatever groups the table has.

Groups show as columns that vary together, or as one number whose values fall into separate
heaps. A column with neither would only add distance within them.
"""

import numpy as np

from segmentation_pipeline.associations import associate
from segmentation_pipeline.features.categories import UNKNOWN
from segmentation_pipeline.features.valleys import blurred, find_valley

NOISE_WEIGHT = 0.05  # small, yet it still breaks ties between otherwise equal customers
NOISE_BUDGET = 0.1  # all noise columns together weigh at most this share of the others
DOUBTFUL, CERTAIN = 0.05, 0.002  # p-values, corrected for the number of partners tried
# Strengths. In a large table even a trivial link is certain, so weight also grows with strength.
TRIVIAL, CLEAR, STRONG = 0.06, 0.15, 0.4
ROWS_PER_CELL, MOST_BINS = 10, 10  # of a contingency table between two numbers
GROUPS_HEIGHT, GROUPS_CERTAINTY = 0.6, 4.0  # a valley that one hump's noise does not produce


def relevance(
    numbers: np.ndarray, codes: np.ndarray, siblings: np.ndarray, seed: int
) -> np.ndarray:
    """A weight up to 1 for each number, then each category. Both are (columns, rows).

    `siblings` marks the flags that are tags of one list.
    """
    # Few bins see a trend in few rows; it takes many to see a ring or a small segment.
    rows, columns = numbers.shape[1], len(numbers) + len(codes)
    resolutions = {
        3 if rows < 150 else 4,
        int(np.clip(np.sqrt(rows / ROWS_PER_CELL), 3, MOST_BINS)),
    }
    evidence = np.max([_linked(numbers, codes, siblings, bins) for bins in resolutions], axis=0)
    for column, values in enumerate(numbers):
        if evidence[column] < 1 and _falls_into_groups(values[~np.isnan(values)], seed):
            evidence[column] = 1
    if not evidence.any():
        return np.ones(columns)
    evidence /= evidence.max()
    floor = min(NOISE_WEIGHT, NOISE_BUDGET * evidence.sum() / max((evidence == 0).sum(), 1))
    return np.maximum(evidence.round(2), floor)


def _linked(numbers: np.ndarray, codes: np.ndarray, siblings: np.ndarray, bins: int) -> np.ndarray:
    """For each column, from 0 to 1: how surely and strongly it goes with some other."""
    links = associate(np.vstack([_quantile_bins(numbers, bins), codes]), UNKNOWN)
    columns = len(links.rows)
    p_value = np.maximum(links.p_value * max(columns - 1, 1), 1e-300)
    np.fill_diagonal(p_value, 1)
    # Tags crowd each other out, and one may imply another. Only a bundle of three shows a taste.
    p_value[siblings < 0] = 1
    if siblings.any():
        within = np.where(siblings > 0, p_value, 1)
        closest = within.argmin(axis=1)
        rows = np.flatnonzero(within.min(axis=1) < 1)
        p_value[rows, closest[rows]] = 1
    if not ((p_value * columns < CERTAIN) & (links.strength >= CLEAR)).any():
        return np.zeros(columns)  # the best of many chance links must not become the segmentation
    sure = np.interp(-np.log(p_value), -np.log([DOUBTFUL, CERTAIN]), [0, 1])
    return (sure * np.interp(links.strength, [TRIVIAL, STRONG], [0, 1])).max(axis=1)


def _quantile_bins(numbers: np.ndarray, bins: int) -> np.ndarray:
    """A value that is common at an edge, as 0 may be, gets a bin of its own."""
    gaps, codes = np.isnan(numbers), np.zeros(numbers.shape, np.uint8)
    places = np.arange(1, bins) * ((~gaps).sum(axis=1, keepdims=True) - 1) // bins
    for edge in np.take_along_axis(np.sort(numbers), places, axis=1).T[:, :, None]:
        at_edge = numbers == edge
        codes += (numbers > edge) * np.uint8(2)
        codes += at_edge & (at_edge.mean(axis=1, keepdims=True) >= 0.5 / bins)
    return np.where(gaps, np.uint8(UNKNOWN), codes)


def _falls_into_groups(values: np.ndarray, seed: int) -> bool:
    (spread,) = blurred(values[None], seed)
    spread.sort()
    low, high = spread[0], spread[-1]
    valleys = [find_valley(spread, (high - low) / parts, low, high) for parts in (5, 10, 20)]
    return any(v.height <= GROUPS_HEIGHT and v.certainty >= GROUPS_CERTAINTY for v in valleys)
