"""Placing every customer on a map from where its nearest landmarks lie."""

import numpy as np

from segmentation_pipeline.clustering.distances import BLOCK, Arrays, block_distances, kernel
from segmentation_pipeline.features.points import Points

NEAREST = 3


def nearest_landmarks(points: Points, landmarks: Points) -> tuple[np.ndarray, np.ndarray]:
    """The positions of each point's three nearest landmarks and the distances, as (3, points)."""
    distances = np.full((NEAREST, len(points)), np.inf, np.float32)
    positions = np.zeros((NEAREST, len(points)), np.int32)
    _nearest_three(points.arrays, landmarks.arrays, distances, positions)
    return positions, distances


@kernel
def _nearest_three(
    rows: Arrays, landmarks: Arrays, distances: np.ndarray, positions: np.ndarray
) -> None:
    # A distance's bits sort as it does. Its last twelve give way to the landmark's position, so
    # that keeping the best three takes only minima and maxima of integers, which vectorise.
    scratch, best = np.empty(BLOCK, np.float32), np.empty((NEAREST, BLOCK), np.uint32)
    bits, first, second, third = scratch.view(np.uint32), best[0], best[1], best[2]
    for start in range(0, distances.shape[1], BLOCK):
        best[:] = 0x7F800000  # infinity
        for landmark in range(landmarks[0].shape[1]):
            count = block_distances(rows, start, landmarks, landmark, scratch)
            for i in range(count):
                key = np.uint32(bits[i] & 0xFFFFF000 | landmark)
                third[i] = min(third[i], max(second[i], key))
                second[i] = min(second[i], max(first[i], key))
                first[i] = min(first[i], key)
        for rank in range(NEAREST):
            for i in range(count):
                positions[rank, start + i] = best[rank, i] & 0xFFF
                bits[i] = best[rank, i] & 0xFFFFF000
                distances[rank, start + i] = scratch[i]


def interpolate(
    coordinates: np.ndarray, positions: np.ndarray, distances: np.ndarray
) -> np.ndarray:
    """Each point's place, as (axes, points), given the landmarks' as (axes, landmarks).

    A landmark in another part of the map than the nearest one is left out: the average would put
    the point in the empty space between two islands.
    """
    near = coordinates[:, positions]
    on_map = np.square(near - near[:, :1]).sum(axis=0)
    neighbourhood = coordinates.var(axis=1).sum() * 0.01
    weights = (on_map <= neighbourhood) / (distances + np.float32(1e-9))
    return (near * (weights / weights.sum(axis=0))).sum(axis=1)
