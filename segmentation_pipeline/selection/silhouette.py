"""Silhouettes of many labellings from one pass over the distances, none of which is kept."""

from collections.abc import Sequence

import numpy as np

from segmentation_pipeline.clustering.distances import BLOCK, Arrays, block_distances, kernel
from segmentation_pipeline.clustering.model import NOISE
from segmentation_pipeline.features.points import Points
from segmentation_pipeline.parallel import chunks, thread_map


def silhouettes(points: Points, labellings: Sequence[np.ndarray], root: bool = True) -> np.ndarray:
    """Each point's silhouette under each labelling, as (labellings, points).

    It is NaN for noise and where there is only one cluster. With `root`, distances are the square
    roots of the kernel's.
    """
    # Each labelling has a slot for each of its clusters and, first, one for noise.
    sizes = [np.bincount(labels - NOISE) for labels in labellings]
    starts = np.cumsum([0, *map(len, sizes)])
    slots = np.column_stack([labels - NOISE for labels in labellings]) + starts[:-1]
    slots = np.ascontiguousarray(slots, np.uint32)
    # Points that share every label are summed once, and that sum is added to each labelling.
    order = np.lexsort(slots.T)
    last_alike = np.append((slots[order][1:] != slots[order][:-1]).any(axis=1), True)

    def block(rows: slice) -> np.ndarray:
        sums = np.zeros((starts[-1], BLOCK), np.float32)
        _sum_distances(points.arrays, rows.start, order, last_alike, slots, root, sums)
        return np.array(
            [
                _widths(sums[start + 1 : start + len(size)], size[1:], labels[rows])
                for start, size, labels in zip(starts, sizes, labellings, strict=False)
            ]
        )

    return np.hstack(thread_map(block, chunks(len(points), BLOCK)))


def mean_silhouette(widths: np.ndarray) -> float | None:
    known = widths[~np.isnan(widths)]
    return float(known.mean()) if len(known) else None


@kernel
def _sum_distances(
    rows: Arrays,
    start: int,
    order: np.ndarray,
    last_alike: np.ndarray,
    slots: np.ndarray,
    root: bool,
    sums: np.ndarray,
) -> None:
    distances, alike = np.empty(BLOCK, np.float32), np.zeros(BLOCK, np.float32)
    for at, other in enumerate(order):
        count = block_distances(rows, start, rows, other, distances)
        if root:
            for i in range(count):
                distances[i] = np.sqrt(distances[i])
        for i in range(count):
            alike[i] += distances[i]
        if last_alike[at]:
            for labelling in range(slots.shape[1]):
                slot = slots[other, labelling]
                for i in range(count):
                    sums[slot, i] += alike[i]
            alike[:] = 0


def _widths(sums: np.ndarray, sizes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    if np.count_nonzero(sizes) < 2:
        return np.full(len(labels), np.nan)
    at = np.arange(len(labels))
    own = sums[labels, at] / np.maximum(sizes[labels] - 1, 1)
    means = sums[:, : len(labels)] / np.maximum(sizes, 1)[:, None]
    means[sizes == 0] = means[labels, at] = np.inf
    other = means.min(axis=0)
    widths = (other - own) / np.maximum(np.maximum(own, other), 1e-30)
    return np.where(labels == NOISE, np.nan, np.where(sizes[labels] > 1, widths, 0))
