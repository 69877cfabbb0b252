"""Whether values along a line thin out between two crowds."""

from dataclasses import dataclass

import numpy as np

_STEPS_PER_WINDOW = 4
SPIKE = 0.25  # with this many customers at its end, a number is first of all a yes or no


@dataclass(frozen=True)
class Valley:
    height: float = 1.0  # its density over the lower of the peaks beside it; 0 is an empty gap
    certainty: float = 0.0  # that difference in standard errors


def find_valley(values: np.ndarray, window: float, low: float, high: float) -> Valley:
    """The surest dip between `low` and `high` in the count of values within a sliding window."""
    if not low < high or window <= 0:
        return Valley()
    values = np.sort(values)
    at = np.arange(low - window, high + window * 1.01, window / _STEPS_PER_WINDOW)
    counts = np.searchsorted(values, at + window / 2) - np.searchsorted(values, at - window / 2)
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    certainty = (peaks - counts) / np.sqrt(np.maximum(peaks + counts, 1))
    certainty[(at < low) | (at > high)] = 0
    best = np.argmax(certainty)
    if certainty[best] == 0:
        return Valley()
    return Valley(float(counts[best] / peaks[best]), float(certainty[best]))


def grain(values: np.ndarray) -> float:
    """The step between a column's commonest value and the next: about 0 for a measurement.

    Counts and ratings have gaps of this size that say nothing about customers. Blurring by it
    closes them. So has an amount that is often 0, whose step is to the typical other value.
    """
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 2 or counts.max() < 0.02 * len(values) + 2:
        return 0.0
    commonest = np.argmax(counts)
    apart = np.abs(values - distinct[commonest])
    if commonest in (0, len(distinct) - 1) and counts[commonest] >= SPIKE * len(values):
        return float(np.median(apart[apart > 0]))
    return float(apart[apart > 0].min())
