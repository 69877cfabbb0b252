"""Gaps of any shape: clusters whose members have almost no near neighbour in another."""

from functools import cached_property

import numpy as np

from segmentation_pipeline.associations import crosstab, jaccard
from segmentation_pipeline.clustering.distances import nearest_centre, nearest_neighbours
from segmentation_pipeline.features.points import Points
from segmentation_pipeline.features.valleys import blurred

NEIGHBOURS = 10
SAME_ROWS = 0.8  # Jaccard
CROSSING = 0.01  # a straight cut through a flat, even cloud is crossed by 2% or more of the links
STRAYS = 0.02  # with more members than this nearer another cluster's centre, centres cannot cope


class ShapeSurvey:
    """Looks at the numbers alone: in categories, every combination of levels is an island."""

    def __init__(self, compact: Points, seed: int) -> None:
        self._points = Points.of_numbers(blurred(compact.numbers, seed))
        self._at_mode = [column == _mode(column) for column in compact.numbers]

    @cached_property
    def _neighbours(self) -> np.ndarray:
        return nearest_neighbours(self._points, NEIGHBOURS + 1)[0]

    def isolated(self, clusters: np.ndarray) -> bool:
        sizes = np.bincount(clusters)
        if self._points.width < 2 or len(sizes) < 2 or sizes.min() <= NEIGHBOURS:
            return False
        crossing = (clusters[self._neighbours] != clusters[:, None]).mean(axis=1)
        is_apart = (np.bincount(clusters, crossing) / sizes).max() <= CROSSING
        return bool(is_apart) and not self._is_a_spike(clusters)

    def _is_a_spike(self, clusters: np.ndarray) -> bool:
        """Those who share one value, such as no recent order, are an island in any table."""
        tables = (crosstab(clusters, each, width=2) for each in self._at_mode)
        return any(jaccard(table)[:, 1].max() >= SAME_ROWS for table in tables)

    def curved(self, clusters: np.ndarray) -> bool:
        """Whether no model with one centre to a cluster could draw these borders."""
        nearest, _ = nearest_centre(self._points, self._points.means(clusters, clusters.max() + 1))
        return bool(np.mean(nearest != clusters) > STRAYS)


def _mode(values: np.ndarray) -> float:
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()])
