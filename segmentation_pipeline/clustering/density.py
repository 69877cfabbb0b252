"""What DBSCAN and OPTICS share: a walk through the points from dense areas to sparse ones.

It needs memory for a few rows of distances, however many points are equal.
"""

from dataclasses import dataclass

import numpy as np

from segmentation_pipeline.clustering.distances import Arrays, all_distances, kernel, pairwise
from segmentation_pipeline.clustering.model import NOISE, CannotFit, Model
from segmentation_pipeline.features.points import Features, Points
from segmentation_pipeline.parallel import chunks, thread_map

SAMPLE_ROWS = 3_000  # every customer is later compared with each of these
FEWEST_NEIGHBOURS = 5


@dataclass(frozen=True)
class Ordering:
    """OPTICS's ordering. Distances are squared, and all but `order` are indexed by point."""

    order: np.ndarray
    core: np.ndarray  # to the `min_samples`-th nearest point, counting the point itself
    reach: np.ndarray
    predecessor: np.ndarray


def default_min_samples(features: Features) -> int:
    """More points than features, and more as the table grows so that chance clumps stay noise."""
    return max(features.points.width + 1, FEWEST_NEIGHBOURS, round(1.5 * np.log(len(features))))


def order_by_reach(points: Points, min_samples: int) -> Ordering:
    def core_distances(rows: slice) -> np.ndarray:
        distances = pairwise(points, points.take(np.arange(rows.start, rows.stop)))
        return np.partition(distances, min_samples - 1)[:, min_samples - 1].copy()

    core = np.full(len(points), np.inf, np.float32)
    if min_samples <= len(points):
        core = np.concatenate(thread_map(core_distances, chunks(len(points), 128)))
    order, reach, predecessor = _walk(points.arrays, core)
    return Ordering(order, core, reach, predecessor)


@kernel
def _walk(rows: Arrays, core: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Always step to the unvisited point that is easiest to reach from a visited one."""
    count = len(core)
    order, predecessor = np.empty(count, np.int32), np.full(count, -1, np.int32)
    reach, distances = np.empty_like(core), np.empty_like(core)
    waiting = np.full(count, np.inf, np.float32)
    # Floats from 0 up sort as their bits do, and a minimum over integers vectorises. A visited
    # point is marked -1, whose bits sort last and which no distance can improve on.
    bits = waiting.view(np.uint32)
    point = 0
    for step in range(count):
        order[step], reach[point], waiting[point] = point, waiting[point], -1
        all_distances(rows, rows, point, distances)
        floor, here = core[point], np.int32(point)
        for i in range(count):
            through = distances[i] if distances[i] > floor else floor
            if through < waiting[i]:
                waiting[i], predecessor[i] = through, here
        lowest = bits[0]
        for i in range(count):
            lowest = min(lowest, bits[i])
        point = 0
        while bits[point] != lowest:
            point += 1
    return order, reach, predecessor


def dense_model(points: Points, clusters: np.ndarray, reach: np.ndarray) -> Model:
    """A model that gives a row the cluster of the nearest labelled point, if it is within reach."""
    members = np.flatnonzero(clusters != NOISE)
    if not len(members):
        raise CannotFit("every customer is noise")
    members = members[points.take(members).distinct()]
    groups = clusters[members].astype(np.int16)
    return Model("mixed", points.take(members), groups, reach.astype(np.float32))
