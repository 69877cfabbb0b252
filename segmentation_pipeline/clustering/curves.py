"""The bend of a curve."""

import numpy as np


def knee(values: np.ndarray, at: np.ndarray | None = None) -> int:
    """The position of the value that lies farthest below the line between the curve's ends."""
    at = np.arange(len(values)) if at is None else at
    return int(np.argmax(np.interp(at, at[[0, -1]], values[[0, -1]]) - values))
