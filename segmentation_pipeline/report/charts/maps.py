"""The customers as dots on a 2-D map."""

import numpy as np

from segmentation_pipeline.report.charts.canvas import INNER, WIDTH, Chart, drawing, legend_height
from segmentation_pipeline.report.colouring import Colouring

HEIGHT, FILLED = 3.2, 0.91
INK_AREA = 15_000  # square points shared among the dots, so that a few customers still show


def map_chart(name: str, title: str, places: np.ndarray, colouring: Colouring) -> Chart:
    with drawing(title, legend_height(colouring) + HEIGHT) as canvas:
        canvas.legend(colouring)
        spans = np.ptp(places, axis=0)
        shares = (places - places.min(axis=0) - spans / 2) / np.where(spans, spans, 1)
        places = (WIDTH / 2, canvas.top + HEIGHT / 2) + shares * (INNER, -HEIGHT) * FILLED
        # Shuffled, so that in a sorted file the last segment does not cover the others.
        order = np.random.default_rng(0).permutation(len(places))
        area = float(np.clip(INK_AREA / len(places), 2.5, 30))
        canvas.dots(places[order], dot_colours(colouring)[order], area)

        for group in colouring.listed:
            own = places[colouring.labels == group.label]
            # On a member, since the middle of a segment in two islands is empty.
            x, y = own[np.square(own - np.median(own, axis=0)).sum(axis=1).argmin()]
            size = 9 + 5 * len(str(group.label))
            canvas.line(x, y, marker="o", markersize=size, mfc="white", mec=group.colour, mew=1.5)
            canvas.text(x, y, str(group.label), align="centre", bold=True)
        return canvas.chart(name)


def dot_colours(colouring: Colouring) -> np.ndarray:
    """(shown customers, 4) as red, green, blue and opacity."""
    from matplotlib.colors import to_rgba_array

    return to_rgba_array([group.colour for group in colouring.groups], 0.85)[colouring.positions]
