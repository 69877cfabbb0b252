"""Gaps of any shape: clusters whose members have almost no near neighbour in another."""

from functools import cached_property

import numpy as np

from segmentation_pipeline.clustering.distances import nearest_centre, pairwise
from segmentation_pipeline.features.points import Points
from segmentation_pipeline.features.valleys import blurred, grain

NEIGHBOURS = 10
COARSE = 0.5  # a step between values of this many standard deviations is too wide to draw a curve
CROSSING = 0.01  # a straight cut through a flat, even cloud is crossed by 2% or more of the links
STRAYS = 0.02  # with more members than this nearer another cluster's centre, centres cannot cope


class ShapeSurvey:
    """Looks at measurements alone.

    In categories, small counts and amounts that are often 0, every combination is an island.
    """

    def __init__(self, compact: Points, seed: int) -> None:
        is_fine = [grain(column) <= COARSE * column.std() for column in compact.numbers]
        self._points = Points.of_numbers(blurred(compact.numbers[np.array(is_fine, bool)], seed))

    @cached_property
    def _neighbours(self) -> np.ndarray:
        return np.argpartition(pairwise(self._points, self._points), NEIGHBOURS)[
            :, : NEIGHBOURS + 1
        ]

    def isolated(self, clusters: np.ndarray) -> bool:
        sizes = np.bincount(clusters)
        if self._points.width < 2 or len(sizes) < 2 or sizes.min() <= NEIGHBOURS:
            return False
        crossing = (clusters[self._neighbours] != clusters[:, None]).mean(axis=1)
        return bool((np.bincount(clusters, crossing) / sizes).max() <= CROSSING)

    def curved(self, clusters: np.ndarray) -> bool:
        """Whether no model with one centre to a cluster could draw these borders."""
        sizes = np.bincount(clusters)
        means = np.array([np.bincount(clusters, row) / sizes for row in self._points.numbers])
        nearest, _ = nearest_centre(self._points, Points.of_numbers(means))
        return bool(np.mean(nearest != clusters) > STRAYS)
