"""The 3-D t-SNE as a cloud of points, for the page's view and for the GIF."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from segmentation_pipeline.customers import sample_rows
from segmentation_pipeline.interpretation.phrases import shorten
from segmentation_pipeline.interpretation.rounding import percent
from segmentation_pipeline.report.colouring import Colouring

POINTS = 4_000  # a phone still turns this many smoothly
STEPS = 1_000  # whole numbers to the unit, which is finer than a pixel
TILT = 0.35  # radians above the horizon
NAME_WIDTH = 80


def cloud_points(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of the shown customers are in the cloud, and their places within the unit ball."""
    rows = sample_rows(len(places), POINTS, 0)
    centred = places[rows] - (places.min(axis=0) + places.max(axis=0)) / 2
    return rows, centred / (np.linalg.norm(centred, axis=1).max() or 1)


def cloud_data(places: np.ndarray, colourings: Sequence[Colouring]) -> dict[str, Any]:
    """What the page's script reads, as plain JSON values."""
    rows, points = cloud_points(places)
    return {
        "steps": STEPS,
        "tilt": TILT,
        "points": np.rint(points * STEPS).astype(int).tolist(),
        "colourings": [
            {
                "members": colouring.positions[rows].tolist(),
                "groups": [
                    {
                        "name": f"{shorten(group.name, NAME_WIDTH)} ({percent(group.share)})",
                        "colour": group.colour,
                    }
                    for group in colouring.groups
                ],
            }
            for colouring in colourings
        ],
    }
