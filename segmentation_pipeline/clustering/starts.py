"""Which kinds of start to try, and Huang's and Cao's starts."""

import numpy as np

from segmentation_pipeline.customers import sample_rows
from segmentation_pipeline.features.points import Points

CLASSIC_ROWS = 250  # as one start of many, those two need only rough level frequencies
ROOM_FOR_CLASSICS = 10  # with fewer starts than this, all go to k-means++, which wins most often


def plan_starts(init: str, starts: int) -> list[str]:
    if init != "auto":
        return [init] * starts
    classics = ["cao", "huang"] if starts > ROOM_FOR_CLASSICS else []
    return classics + ["k-means++"] * (starts - len(classics))


def classic_start(points: Points, k: int, init: str, seed: int) -> np.ndarray:
    """The rows to start from. Both methods pick modes that some row has; it lends its numbers."""
    from kmodes.util.init_methods import init_huang

    random = np.random.RandomState(seed)
    if init == "random":
        return random.choice(len(points), k, replace=False)
    rows = sample_rows(len(points), max(CLASSIC_ROWS, 5 * k), seed)
    codes = points.codes[:, rows].T
    if init == "cao":
        modes = codes[cao_start(codes.T, k)]
    else:
        modes = init_huang(codes, k, _mismatches, random)
    return np.array(
        [random.choice(rows[(codes == mode).all(axis=1)]) for mode in modes.astype(codes.dtype)]
    )


def cao_start(codes: np.ndarray, k: int) -> np.ndarray:
    """The densest row, then each time the row whose density times distance to those is greatest.

    A row's density is the mean share of its levels. `codes` is (columns, rows). The `kmodes`
    package picks the same rows, in a Python loop over every cell.
    """
    columns, rows = codes.shape
    density = np.zeros(rows)
    for column in codes:
        density += (np.bincount(column) / rows / columns)[column]
    chosen, closest = [density.argmax()], np.full(rows, columns)
    while len(chosen) < k:
        closest = np.minimum(closest, _mismatches(codes.T, codes[:, chosen[-1]]))
        chosen.append((closest * density).argmax())
    return np.array(chosen)


def _mismatches(codes: np.ndarray, mode: np.ndarray) -> np.ndarray:
    return (codes != mode.astype(codes.dtype)).sum(axis=1)  # modes arrive as slow Python objects
