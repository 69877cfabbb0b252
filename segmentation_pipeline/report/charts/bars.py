"""Bar charts of the columns that tell groups apart."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from segmentation_pipeline.interpretation.phrases import shorten
from segmentation_pipeline.report.charts.canvas import (
    FAINT,
    INNER,
    LINE,
    MARGIN,
    MUTED,
    WIDTH,
    Chart,
    drawing,
    legend_height,
)
from segmentation_pipeline.report.colouring import Colouring

BAR, GAP = 0.06, 0.05
STUB = 0.015  # a mean of 0 still shows as a bar, unlike a missing one
LEVEL_WIDTH = 26
SHAP_COLUMNS = 12


def grouped_bars(
    name: str, title: str, columns: Mapping[str, str], means: pd.DataFrame, colouring: Colouring
) -> Chart:
    """A bar for each group under each column's label, from the rows of `scaled_means`."""
    groups = colouring.listed
    values = {(row.column, row.label): row.value for row in means.itertuples()}
    levels = dict(zip(means["column"], means["level"], strict=True))
    block = LINE + BAR * len(groups) + GAP
    with drawing(title, legend_height(colouring) + block * len(columns) + LINE) as canvas:
        canvas.legend(colouring)
        tracks, bars, colours = [], [], []
        for column, label in columns.items():
            level = levels[column]
            suffix = f": {shorten(level, LEVEL_WIDTH)}" if pd.notna(level) else ""
            canvas.label(MARGIN, canvas.top + LINE / 2, label, INNER, suffix)
            tracks.append((MARGIN, canvas.top + LINE, INNER, BAR * len(groups)))
            for at, group in enumerate(groups):
                if pd.notna(value := values.get((column, group.label), np.nan)):
                    top = canvas.top + LINE + BAR * at
                    bars.append((MARGIN, top, max(value * INNER, STUB), BAR * 0.88))
                    colours.append(group.colour)
            canvas.top += block
        canvas.boxes([*tracks, *bars], ["#f3f4f6"] * len(tracks) + colours)
        middle = canvas.top + LINE / 3
        canvas.text(MARGIN, middle, "0", MUTED)
        canvas.text(WIDTH / 2, middle, "scaled mean, or share", MUTED, "centre")
        canvas.text(WIDTH - MARGIN, middle, "1", MUTED, "right")
        return canvas.chart(name)


def shap_chart(ranking: pd.DataFrame) -> Chart | None:
    """From the overall SHAP rows of `importances`, best first."""
    top = ranking[ranking["importance"] > 0].head(SHAP_COLUMNS)
    if top.empty:
        return None
    start, step = 2.1, 0.25
    scale = (WIDTH - start - 0.55) / top["importance"].max()
    with drawing("SHAP: what decides the segment", step * len(top) + LINE) as canvas:
        bars = [(start - 0.01, canvas.top, 0.01, step * len(top))]
        for row in top.itertuples():
            middle, length = canvas.top + step / 2, row.importance * scale
            canvas.label(MARGIN, middle, row.column, start - MARGIN - 0.1)
            canvas.text(start + length + 0.05, middle, f"{row.importance * 100:.1f}", MUTED)
            bars.append((start, middle - 0.08, length, 0.16))
            canvas.top += step
        canvas.boxes(bars, [FAINT] + [MUTED] * len(top))
        unit = "mean change in probability, in points"
        canvas.text(WIDTH - MARGIN, canvas.top + LINE * 0.6, unit, MUTED, "right")
        return canvas.chart("shap")
