"""Whether values along a line thin out between two crowds."""

from dataclasses import dataclass

import numpy as np

_STEPS_PER_WINDOW = 4
COMMON = 0.02  # a value that this many customers share is a level, not a measurement
SPIKE = 0.25  # with this many customers at its end, a number is first of all a yes or no


@dataclass(frozen=True)
class Valley:
    height: float = 1.0  # its density over the lower of the peaks beside it; 0 is an empty gap
    certainty: float = 0.0  # that difference in standard errors


def find_valley(values: np.ndarray, window: float, low: float, high: float) -> Valley:
    """The surest dip between `low` and `high` in the count of sorted `values` within a window."""
    if not low < high or window <= 0:
        return Valley()
    at = np.arange(low - window, high + window * 1.01, window / _STEPS_PER_WINDOW)
    counts = np.searchsorted(values, at + window / 2) - np.searchsorted(values, at - window / 2)
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    certainty = (peaks - counts) / np.sqrt(np.maximum(peaks + counts, 1))
    certainty[(at < low) | (at > high)] = 0
    best = np.argmax(certainty)
    if certainty[best] == 0:
        return Valley()
    return Valley(float(counts[best] / peaks[best]), float(certainty[best]))


def blurred(numbers: np.ndarray, seed: int) -> np.ndarray:
    """Each of the (columns, rows) spread evenly over its `grain`."""
    grains = np.array([grain(column) for column in numbers]).reshape(-1, 1)
    return numbers + grains * np.random.default_rng(seed).uniform(-0.5, 0.5, numbers.shape)


def grain(values: np.ndarray) -> float:
    """The widest step from a common value to its nearest: about 0 for a measurement.

    Counts and ratings have gaps of this size that say nothing about customers, and so has an
    amount that is often 0, whose step is to the typical other value. Blurring by it closes them.
    """
    distinct, counts = np.unique(values, return_counts=True)
    common = counts >= COMMON * len(values) + 2
    if len(distinct) < 2 or not common.any():
        return 0.0
    steps = np.diff(distinct, prepend=-np.inf, append=np.inf)
    nearest = np.minimum(steps[:-1], steps[1:])
    for end in (0, -1):
        if counts[end] >= SPIKE * len(values):
            nearest[end] = np.median(np.abs(values - distinct[end])[values != distinct[end]])
    return float(nearest[common].max())
