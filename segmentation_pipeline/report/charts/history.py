"""Segments through time: their sizes, and the flow of customers between two snapshots."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from segmentation_pipeline.report.charts.canvas import (
    LINE,
    MARGIN,
    MUTED,
    WIDTH,
    Align,
    Chart,
    drawing,
    legend_height,
)
from segmentation_pipeline.report.charts.plots import HEIGHT, Plot, Scale
from segmentation_pipeline.report.colouring import LISTED, Colouring, segment_groups

DATE_ROOM = 0.42  # of the time shown, which is what one date's label covers
NODE, NODE_GAP, LABEL_ROOM, FLOW_HEIGHT = 0.1, 0.3, 0.88, 2.0
OTHERS, OUTSIDE = 2**31, 2**31 + 1  # nodes that sort after every segment id
GREY = "#9aa3ae"


def sizes_chart(sizes: Mapping[dt.date, pd.DataFrame]) -> Chart:
    """From each snapshot's `segments`, oldest first. A segment goes by its latest name."""
    table = pd.concat(own.assign(day=date.toordinal()) for date, own in sizes.items())
    latest = table.assign(share=table.groupby("segment_id")["share"].transform("max"))
    latest = latest.drop_duplicates("segment_id", keep="last").sort_values("segment_id")
    colouring = Colouring("Segments", np.empty(0), segment_groups(latest))
    counts = table.pivot(index="day", columns="segment_id", values="customers")
    with drawing("Segment sizes over time", legend_height(colouring) + HEIGHT) as canvas:
        canvas.legend(colouring, shares=False)
        dates = {
            float(day): str(dt.date.fromordinal(day)) for day in _spaced(counts.index.tolist())
        }
        across = replace(Scale.of("snapshot", counts.index), ticks=dates)
        plot = Plot(canvas, across, Scale.of("customers", counts.max(), whole=True, zero=True))
        for group in colouring.listed:
            places = plot.x(counts.index), plot.y(counts[group.label])
            canvas.line(*places, marker="o", color=group.colour, markersize=4)
        return canvas.chart("sizes")


def _spaced(days: list[int]) -> list[int]:
    """The latest day, and earlier ones far enough apart to be labelled."""
    kept, room = [days[-1]], (days[-1] - days[0]) * DATE_ROOM
    for day in reversed(days):
        if kept[-1] - day >= room:
            kept.append(day)
    return kept


def flow_chart(
    migrations: pd.DataFrame,
    before: pd.DataFrame,
    now: pd.DataFrame,
    dates: tuple[dt.date, dt.date],
) -> Chart:
    ends = [_nodes(migrations["from_segment_id"], before), _nodes(migrations["to_segment_id"], now)]
    flows = migrations["customers"].groupby(ends).sum()
    totals = [flows.groupby(level=side).sum() for side in (0, 1)]
    known = pd.concat([before, now])
    colours = dict(zip(known["segment_id"], known["colour"], strict=True))
    scale = FLOW_HEIGHT / flows.sum()
    height = LINE * 2 + FLOW_HEIGHT + NODE_GAP * (max(map(len, totals)) - 0.5)
    left, right = MARGIN + LABEL_ROOM + NODE, WIDTH - MARGIN - LABEL_ROOM - NODE
    sides: tuple[tuple[float, float, Align, str], ...] = (
        (left - NODE, left - NODE - 0.06, "right", "Joined"),
        (right, right + NODE + 0.06, "left", "Left"),
    )
    with drawing("Where customers went", height) as canvas:
        free: list[dict[int, float]] = []  # on each side, where a node's next ribbon starts
        for date, total, (x, text_x, align, outside) in zip(dates, totals, sides, strict=True):
            canvas.text(text_x, canvas.top + LINE / 2, str(date), align=align, bold=True)
            steps = total * scale + NODE_GAP
            tops = canvas.top + LINE * 2 + steps.cumsum() - steps
            boxes = [(x, tops[node], NODE, max(n * scale, 0.01)) for node, n in total.items()]
            canvas.boxes(boxes, [colours.get(node, GREY) for node in total.index])
            for node, count in total.items():
                name = {OUTSIDE: outside, OTHERS: "Others"}.get(node, f"Segment {node}")
                middle = tops[node] + count * scale / 2
                canvas.text(text_x, middle - 0.075, name, align=align)
                canvas.text(text_x, middle + 0.075, f"{count:,}", MUTED, align)
            free.append(tops.to_dict())
        ribbons, shades = [], []
        for (start, end), count in flows.items():
            ribbons.append(_ribbon(left, right, free[0][start], free[1][end], count * scale))
            shades.append(colours.get(start, GREY) + ("40" if start == end else "b0"))
            free[0][start] += count * scale
            free[1][end] += count * scale
        canvas.shapes(ribbons, shades)
        return canvas.chart("flow")


def _nodes(ids: pd.Series, segments: pd.DataFrame) -> pd.Series:
    largest = segments.nlargest(LISTED, "customers")["segment_id"]
    return (
        ids.astype(float).where(ids.isin(largest) | ids.isna(), OTHERS).fillna(OUTSIDE).astype(int)
    )


def _ribbon(left: float, right: float, start: float, end: float, thickness: float) -> np.ndarray:
    along = np.linspace(0, 1, 32)
    edge = np.column_stack(
        [left + (right - left) * along, start + (end - start) * along**2 * (3 - 2 * along)]
    )
    return np.vstack([edge, edge[::-1] + np.array([0, thickness])])
