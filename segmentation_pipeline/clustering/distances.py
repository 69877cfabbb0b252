"""The distance kernel: every distance that is computed in bulk comes from `block_distances`.

Points travel as the tuple `Points.arrays`. Rows are walked in blocks, a column at a time, so the
inner loops vectorise and a row's result never depends on its neighbours or on threads.

Numba caches each kernel by its own file's age: after a change here, delete the `*.nbi` files.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import njit, uint64

from segmentation_pipeline.features.points import Points
from segmentation_pipeline.parallel import chunks, thread_map

Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]

BLOCK = 512  # rows; a block of a typical table stays in the first-level cache


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the result if numba has a folder for it."""
    jit = partial(njit, function, nogil=True, error_model="numpy")
    try:
        return jit(cache=True)
    except RuntimeError:  # not beside the package, nor in the home, nor at NUMBA_CACHE_DIR
        return jit(cache=False)


@kernel
def block_distances(rows: Arrays, start: int, centres: Arrays, centre: int, out: np.ndarray) -> int:
    """Fill `out` with the distances from one centre to the block at `start`; return its length."""
    numbers, codes, weights = rows
    count = min(BLOCK, numbers.shape[1] - start)
    first, size = uint64(start), uint64(count)  # unsigned indices need no wrap-around test
    out[:] = 0
    # Three columns to a pass: the loop is bound by loading and storing `out`.
    triples = len(numbers) // 3 * 3
    for j in range(0, triples, 3):
        a, b, c = centres[0][j, centre], centres[0][j + 1, centre], centres[0][j + 2, centre]
        for i in range(size):
            x, y = numbers[j, first + i] - a, numbers[j + 1, first + i] - b
            z = numbers[j + 2, first + i] - c
            out[i] += x * x + y * y + z * z
    for j in range(triples, len(numbers)):
        a = centres[0][j, centre]
        for i in range(size):
            x = numbers[j, first + i] - a
            out[i] += x * x
    triples = len(codes) // 3 * 3
    for j in range(0, triples, 3):
        p, q, r = centres[1][j, centre], centres[1][j + 1, centre], centres[1][j + 2, centre]
        a, b, c = weights[j], weights[j + 1], weights[j + 2]
        for i in range(size):
            x = out[i] + a if codes[j, first + i] != p else out[i]
            x = x + b if codes[j + 1, first + i] != q else x
            out[i] = x + c if codes[j + 2, first + i] != r else x
    for j in range(triples, len(codes)):
        level, weight = centres[1][j, centre], weights[j]
        for i in range(size):
            out[i] = out[i] + weight if codes[j, first + i] != level else out[i]
    return count


@kernel
def all_distances(rows: Arrays, centres: Arrays, centre: int, out: np.ndarray) -> None:
    """Fill `out` with the distances from one centre to every row."""
    for start in range(0, len(out), BLOCK):
        block_distances(rows, start, centres, centre, out[start : start + BLOCK])


@kernel
def block_nearest(
    rows: Arrays,
    start: int,
    centres: Arrays,
    scratch: np.ndarray,
    best: np.ndarray,
    nearest: np.ndarray,
) -> int:
    """Fill `nearest` and `best` with each row's nearest centre (the first, in a tie)."""
    count = block_distances(rows, start, centres, 0, best)
    nearest[:] = 0
    for centre in range(1, centres[0].shape[1]):
        block_distances(rows, start, centres, centre, scratch)
        label = np.int32(centre)
        for i in range(uint64(count)):  # labels only rise, so a maximum does in place of a branch
            nearest[i] = max(nearest[i], np.int32(label * (scratch[i] < best[i])))
            best[i] = min(best[i], scratch[i])
    return count


@kernel
def _nearest(rows: Arrays, centres: Arrays, best: np.ndarray, nearest: np.ndarray) -> None:
    scratch = np.empty(BLOCK, best.dtype)
    for start in range(0, len(best), BLOCK):
        stop = start + BLOCK
        block_nearest(rows, start, centres, scratch, best[start:stop], nearest[start:stop])


def nearest_centre(points: Points, centres: Points) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest centre, and the distance to it."""
    best, nearest = np.empty(len(points), points.numbers.dtype), np.empty(len(points), np.int32)
    _nearest(points.arrays, centres.arrays, best, nearest)
    return nearest, best


@kernel
def _group_minima(rows: Arrays, centres: Arrays, groups: np.ndarray, out: np.ndarray) -> None:
    scratch = np.empty(BLOCK, out.dtype)
    for start in range(0, out.shape[1], BLOCK):
        for centre in range(len(groups)):
            count = block_distances(rows, start, centres, centre, scratch)
            best = out[groups[centre], start : start + count]
            for i in range(uint64(count)):
                best[i] = min(best[i], scratch[i])


def group_distances(points: Points, centres: Points, groups: np.ndarray) -> np.ndarray:
    """The distance from each point to each group's nearest centre, as (groups, points)."""
    out = np.full((int(groups.max()) + 1, len(points)), np.inf, points.numbers.dtype)
    _group_minima(points.arrays, centres.arrays, groups.astype(np.int32), out)
    return out


def pairwise(points: Points, others: Points) -> np.ndarray:
    """Every distance, as (others, points)."""
    return group_distances(points, others, np.arange(len(others)))


def nearest_neighbours(points: Points, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's `count` nearest, with itself first, and the distances: both (points, count)."""
    positions = np.empty((len(points), count), np.int32)
    distances = np.empty((len(points), count), np.float32)

    def search(rows: slice) -> None:
        _neighbours(points.arrays, rows.start, positions[rows], distances[rows])

    thread_map(search, chunks(len(points), BLOCK // 2))
    return positions, distances


@kernel
def _neighbours(rows: Arrays, first: int, positions: np.ndarray, distances: np.ndarray) -> None:
    """For short lists, which it keeps sorted: after the first few points hardly any enters."""
    found = np.empty(rows[0].shape[1], np.float32)
    for row in range(len(positions)):
        all_distances(rows, rows, first + row, found)
        found[first + row] = -1
        near, lengths = positions[row], distances[row]
        near[:], lengths[:], limit = 0, np.inf, np.float32(np.inf)
        for other, length in enumerate(found):
            if length < limit:
                at = len(near) - 1
                while at and lengths[at - 1] > length:
                    near[at], lengths[at] = near[at - 1], lengths[at - 1]
                    at -= 1
                near[at], lengths[at] = other, length
                limit = lengths[-1]
        lengths[0] = 0
