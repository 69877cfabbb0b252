"""The customers as dots on a 2-D map."""

import numpy as np

from segmentation_pipeline.report.charts.canvas import Chart, drawing, legend_height
from segmentation_pipeline.report.colouring import Colouring

HEIGHT = 3.2
INK_AREA = 19_000  # square points shared among the dots, so that a few customers still show


def map_chart(name: str, title: str, places: np.ndarray, colouring: Colouring) -> Chart:
    with drawing(title, legend_height(colouring) + HEIGHT) as canvas:
        canvas.legend(colouring)
        axes = canvas.bare_axes(HEIGHT)
        # Shuffled, so that in a sorted file the last segment does not cover the others.
        order = np.random.default_rng(0).permutation(len(places))
        size = np.clip(INK_AREA / len(places), 3, 40)
        across, up = places[order].T
        axes.scatter(across, up, s=size, c=dot_colours(colouring)[order], linewidths=0)
        axes.margins(0.05)
        for group in colouring.listed:
            own = places[colouring.labels == group.label]
            # On a member, since the middle of a segment in two islands is empty.
            x, y = own[np.square(own - np.median(own, axis=0)).sum(axis=1).argmin()]
            badge = {"boxstyle": "circle,pad=0.25", "fc": "white", "ec": group.colour, "lw": 1.5}
            axes.text(x, y, str(group.label), ha="center", va="center", weight="bold", bbox=badge)
        return canvas.chart(name)


def dot_colours(colouring: Colouring) -> np.ndarray:
    """(shown customers, 4) as red, green, blue and opacity."""
    from matplotlib.colors import to_rgba_array

    return to_rgba_array([group.colour for group in colouring.groups], 0.85)[colouring.positions]
