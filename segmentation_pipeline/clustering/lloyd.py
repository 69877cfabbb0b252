"""One run of Lloyd's algorithm under the mixed distance.

With no categories this is k-means, with no numbers k-modes, and with both k-prototypes.
`row_weights` is None where every row counts once, and numba then compiles the weighting away.
"""

from typing import NamedTuple

import numpy as np

from segmentation_pipeline.clustering.distances import (
    BLOCK,
    Arrays,
    all_distances,
    block_nearest,
    kernel,
)


class Tally(NamedTuple):
    """What the centres are computed from."""

    sizes: np.ndarray  # (clusters,)
    sums: np.ndarray  # (number columns, clusters)
    counts: np.ndarray  # (all levels of all category columns, clusters)
    offsets: np.ndarray  # (category columns + 1,): where each column's levels start in `counts`

    @classmethod
    def empty(cls, numbers: int, offsets: np.ndarray, k: int, weighted: bool = False) -> "Tally":
        counts = np.zeros((offsets[-1], k), np.float64 if weighted else np.int64)
        return cls(np.zeros(k, counts.dtype), np.zeros((numbers, k)), counts, offsets)


@kernel
def total(values: np.ndarray) -> float:
    """A sum in sixteen fixed lanes: it vectorises, and is the same on every processor."""
    lanes = np.zeros(16)
    whole = len(values) // 16 * 16
    for start in range(0, whole, 16):
        for lane in range(16):
            lanes[lane] += values[np.uint64(start + lane)]
    for i in range(whole, len(values)):
        lanes[0] += values[i]
    return lanes.sum()


@kernel
def weigh(costs: np.ndarray, row_weights: np.ndarray | None) -> None:
    if row_weights is not None:
        for i in range(len(costs)):
            costs[i] *= row_weights[i]


@kernel
def plus_plus(rows: Arrays, draws: np.ndarray, row_weights: np.ndarray | None) -> np.ndarray:
    """Greedy k-means++: the rows to start from. `draws` is (clusters, tries), uniform in [0, 1)."""
    count = rows[0].shape[1]
    closest = np.empty(count, rows[0].dtype)
    trial, kept = np.empty_like(closest), np.empty_like(closest)
    chosen = np.empty(len(draws), np.int64)
    chosen[0] = int(draws[0, 0] * count)
    all_distances(rows, rows, chosen[0], closest)
    weigh(closest, row_weights)
    block_costs = np.empty((count + BLOCK - 1) // BLOCK)
    for centre in range(1, len(draws)):
        for block in range(len(block_costs)):
            block_costs[block] = total(closest[block * BLOCK : (block + 1) * BLOCK])
        lowest = np.inf
        for draw in draws[centre]:
            row = _weighted_pick(closest, block_costs, draw)
            all_distances(rows, rows, row, trial)
            weigh(trial, row_weights)
            for i in range(count):
                trial[i] = min(trial[i], closest[i])
            cost = total(trial)
            if cost < lowest:
                lowest, chosen[centre] = cost, row
                trial, kept = kept, trial
        closest, kept = kept, closest
    return chosen


@kernel
def _weighted_pick(weights: np.ndarray, block_weights: np.ndarray, draw: float) -> int:
    left, block = draw * block_weights.sum(), 0
    while block < len(block_weights) - 1 and left >= block_weights[block]:
        left -= block_weights[block]
        block += 1
    row = block * BLOCK
    while row < len(weights) - 1 and left >= weights[row]:
        left -= weights[row]
        row += 1
    return row


@kernel
def assign(
    rows: Arrays,
    centres: Arrays,
    labels: np.ndarray,
    costs: np.ndarray,
    tally: Tally,
    row_weights: np.ndarray | None,
) -> int:
    """Give each row its nearest centre and return how many moved. A label of -1 is none yet.

    Only the rows that moved touch the tally, and after the first pass they are few.
    """
    numbers, codes, _ = rows
    sizes, sums, counts, offsets = tally
    scratch, nearest = np.empty(BLOCK, costs.dtype), np.empty(BLOCK, np.int32)
    movers = np.empty(BLOCK + 1, np.uint32)
    moved = 0
    for start in range(0, len(labels), BLOCK):
        count = block_nearest(rows, start, centres, scratch, costs[start : start + BLOCK], nearest)
        found, before = 0, labels[start : start + count]
        for i in range(count):  # no branch here: which rows move is unpredictable
            movers[np.uint32(found)] = i
            found += nearest[i] != before[i]
        for i in movers[:found]:
            row, new, old = np.uint64(start + i), np.uint32(nearest[i]), np.uint32(before[i])
            weight = np.uint8(1) if row_weights is None else row_weights[row]
            sizes[new] += weight
            for j in range(len(numbers)):
                sums[j, new] += weight * numbers[j, row]
            for j in range(len(codes)):
                counts[np.uint64(offsets[j] + codes[j, row]), new] += weight
            if before[i] >= 0:
                sizes[old] -= weight
                for j in range(len(numbers)):
                    sums[j, old] -= weight * numbers[j, row]
                for j in range(len(codes)):
                    counts[np.uint64(offsets[j] + codes[j, row]), old] -= weight
            before[i] = nearest[i]
        moved += found
    weigh(costs, row_weights)
    return moved


@kernel
def recentre(centres: Arrays, tally: Tally) -> None:
    """Move each centre that has rows to their means and modes."""
    sizes, sums, counts, offsets = tally
    for cluster in range(len(sizes)):
        if sizes[cluster] == 0:
            continue
        for j in range(len(sums)):
            centres[0][j, cluster] = sums[j, cluster] / sizes[cluster]
        for j in range(len(offsets) - 1):
            mode = offsets[j]
            for level in range(offsets[j] + 1, offsets[j + 1]):
                if counts[level, cluster] > counts[mode, cluster]:
                    mode = level
            centres[1][j, cluster] = mode - offsets[j]


@kernel
def _revive(rows: Arrays, centres: Arrays, costs: np.ndarray, sizes: np.ndarray) -> bool:
    """Restart one empty cluster, if there is any, on the row that is served worst."""
    for cluster in range(len(sizes)):
        if sizes[cluster] == 0:
            row = np.argmax(costs)
            for j in range(len(rows[0])):
                centres[0][j, cluster] = rows[0][j, row]
            for j in range(len(rows[1])):
                centres[1][j, cluster] = rows[1][j, row]
            return costs[row] > 0
    return False


@kernel
def iterate(
    rows: Arrays,
    centres: Arrays,
    labels: np.ndarray,
    tally: Tally,
    rounds: int,
    settled: int,
    row_weights: np.ndarray | None,
    traced: bool,
) -> tuple[list[float], int]:
    """Improve `centres` in place until at most `settled` rows move. Returns costs and rounds.

    The costs end with the final one. If `traced`, the cost before each round precedes it.
    """
    costs = np.empty(len(labels), rows[0].dtype)
    assign(rows, centres, labels, costs, tally, row_weights)
    done, trace = 0, []
    while done < rounds:
        if traced:
            trace.append(total(costs))
        done += 1
        recentre(centres, tally)
        revived = _revive(rows, centres, costs, tally.sizes)
        if assign(rows, centres, labels, costs, tally, row_weights) <= settled and not revived:
            break
    trace.append(total(costs))
    return trace, done
