"""Huang's k-modes, in which the modes follow each row that moves, and not each whole pass.

From one start it can settle elsewhere than Lloyd's algorithm does. It is what the `kmodes` package
runs, so a fit that draws no random numbers ends on the same clusters in both.
"""

import numpy as np

from segmentation_pipeline.clustering.distances import Arrays, all_distances, kernel, nearest_centre
from segmentation_pipeline.clustering.lloyd import Tally, assign, recentre, total, weigh
from segmentation_pipeline.clustering.prototypes import Run, level_offsets, run_from
from segmentation_pipeline.features.points import Points


def run_row_by_row(
    points: Points, start: Points, rounds: int, row_weights: np.ndarray | None
) -> Run:
    """Pass over `points`, which are all categories, until the cost stops falling."""
    modes = Points(start.numbers, start.codes.copy(), points.weights)
    labels, distances = np.full(len(points), -1, np.int32), np.empty(len(points), np.float32)
    tally = Tally.empty(0, level_offsets(points), len(modes), row_weights is not None)
    assign(points.arrays, modes.arrays, labels, distances, tally, row_weights)
    recentre(modes.arrays, tally)

    costs: list[float] = []
    while True:
        nearest, distances = nearest_centre(points, modes)
        weigh(distances, row_weights)
        costs.append(total(distances))
        if len(costs) > rounds or (len(costs) > 1 and costs[-1] >= costs[-2]):
            break
        _move_rows(points.arrays, modes.arrays, labels, tally, row_weights)
    if not tally.sizes.all():  # Lloyd's loop restarts an empty cluster without a random number
        return run_from(points, start, rounds, row_weights=row_weights, traced=True)
    return Run(modes, nearest, costs, len(costs) - 1)


@kernel
def _move_rows(
    rows: Arrays, modes: Arrays, labels: np.ndarray, tally: Tally, row_weights: np.ndarray | None
) -> None:
    """One pass. The mode that gains a row yields only to a level that is strictly commoner."""
    sizes, _, counts, offsets = tally
    distances = np.empty(len(sizes), np.float32)
    for row, old in enumerate(labels):
        all_distances(modes, rows, row, distances)
        new = np.argmin(distances)
        if new == old:
            continue
        weight = 1 if row_weights is None else row_weights[row]
        labels[row] = new
        sizes[new] += weight
        sizes[old] -= weight
        for j, level in enumerate(rows[1][:, row]):
            column = counts[offsets[j] : offsets[j + 1]]
            column[level, new] += weight
            column[level, old] -= weight
            if column[level, new] > column[modes[1][j, new], new]:
                modes[1][j, new] = level
            if level == modes[1][j, old]:
                modes[1][j, old] = np.argmax(column[:, old])
