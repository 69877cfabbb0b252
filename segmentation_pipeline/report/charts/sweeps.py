"""The sweep's scores by k, and the density algorithms' graphs."""

import json
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.report.charts.canvas import (
    INK,
    INNER,
    LINE,
    MARGIN,
    MUTED,
    Chart,
    drawing,
)
from segmentation_pipeline.report.charts.plots import HEIGHT, LEFT, RIGHT, Plot, Scale
from segmentation_pipeline.report.colouring import CLUSTER_COLOURS

LEGEND_COLUMNS = 2
TOO_PALE = ("#ffb3a7", "#9ff0e6", "#f5e900")  # for a thin line on white
# An algorithm looks the same in every chart, and never like a segment.
_COLOURS = cycle(colour for colour in CLUSTER_COLOURS if colour not in TOO_PALE)
STYLES: dict[str, dict[str, Any]] = {
    name: {"color": colour, "marker": marker, "markersize": 4.5, "linewidth": 1.2}
    for name, colour, marker in zip(ALGORITHMS, _COLOURS, cycle("os^DvPX*"), strict=False)
}
RING: dict[str, Any] = {"color": INK, "marker": "o", "markersize": 11, "fillstyle": "none", "lw": 0}
MARK = "#c1121f"
STAR: dict[str, Any] = {"color": MARK, "marker": "*", "markersize": 14, "lw": 0, "mec": "white"}
UPRIGHT: dict[str, Any] = {"color": MARK, "marker": "|", "markersize": 11, "lw": 0}


@dataclass(frozen=True)
class PublishedMark:
    k: int
    algorithm: str | None  # None where the model is not of this sweep


@dataclass(frozen=True)
class Curve:
    algorithm: str
    k: tuple[int, ...]
    values: tuple[float, ...]
    ringed: tuple[bool, ...]


def elbow_chart(candidates: pd.DataFrame, published: PublishedMark) -> Chart | None:
    """Costs are in each algorithm's own units, so each is shown as a share of its highest."""
    highest = candidates.groupby("algorithm")["cost"].transform("max")
    curves = _curves(candidates, 100 * candidates["cost"] / highest, "elbow")
    return _by_k("elbow", "Elbow", "cost, % of its highest", "the bend", curves, published)


def silhouette_chart(candidates: pd.DataFrame, published: PublishedMark) -> Chart | None:
    curves = _curves(candidates, candidates["silhouette"], "selected")
    return _by_k(
        "silhouette", "Silhouette", "in its own space", "its best model", curves, published
    )


def calinski_harabasz_chart(candidates: pd.DataFrame, published: PublishedMark) -> Chart | None:
    curves = _curves(candidates, candidates["calinski_harabasz"], "selected")
    return _by_k(
        "calinski_harabasz",
        "Calinski-Harabasz",
        "variance ratio",
        "its best model",
        curves,
        published,
    )


def k_distance_chart(curve: np.ndarray | None, candidates: pd.DataFrame) -> Chart | None:
    if curve is None or not len(curve):
        return None
    chosen = candidates[(candidates["algorithm"] == "dbscan") & candidates["selected"]]
    eps = next((json.loads(params)["eps"] for params in chosen["params"]), None)
    title = "DBSCAN: k-distance" + (f", eps = {eps:g}" if eps else "")
    with drawing(title, HEIGHT) as canvas:
        places = np.arange(len(curve))
        across = Scale.of("customers, sorted by that distance", places, 5, whole=True)
        plot = Plot(
            canvas, across, Scale.of("distance to k-th nearest", [curve[-1], eps or 0], zero=True)
        )
        canvas.line(plot.x(places), plot.y(curve), color=INK, linewidth=1.5)
        if eps:
            canvas.line([LEFT, RIGHT], plot.y([eps, eps]), color=MUTED, linestyle="--", linewidth=1)
        return canvas.chart("k_distance")


def reachability_chart(curve: np.ndarray | None) -> Chart | None:
    if curve is None or not len(curve):
        return None
    with drawing("OPTICS: reachability plot", HEIGHT) as canvas:
        across = Scale.of("customers, in the order visited", [0, len(curve)], 5, whole=True)
        plot = Plot(canvas, across, Scale.of("reachability distance", curve, zero=True))
        x, y = plot.x([0, *range(len(curve)), len(curve) - 1]), plot.y([0, *curve, 0])
        canvas.shapes([np.column_stack([x, y])], [MUTED])
        canvas.line(x, y, color=MUTED, linewidth=0.5)  # or a lone peak would be too thin to see
        return canvas.chart("reachability")


def _curves(candidates: pd.DataFrame, values: pd.Series, ring: str) -> tuple[Curve, ...]:
    table = candidates.assign(value=values)[np.isfinite(values)]
    # A losing density model with dozens of clusters would squeeze the swept range into a corner.
    beyond = table["k"] > candidates.loc[candidates["cost"].notna(), "k"].astype(float).max()
    table = table[~beyond.fillna(False) | table["selected"]]
    # A density algorithm can find one k several times. Its selected model stands for that k.
    table = table.sort_values(["k", ring, "value"]).drop_duplicates(["algorithm", "k"], keep="last")
    return tuple(
        Curve(name, tuple(own["k"].astype(int)), tuple(own["value"]), tuple(own[ring]))
        for name in ALGORITHMS
        if len(own := table[table["algorithm"] == name])
    )


def _by_k(
    name: str, title: str, unit: str, ring: str, curves: tuple[Curve, ...], published: PublishedMark
) -> Chart | None:
    if not curves:
        return None
    starred = [
        curve.values[curve.k.index(published.k)]
        for curve in curves
        if curve.algorithm == published.algorithm and published.k in curve.k
    ]
    lines = -(-(len(curves) + 2) // LEGEND_COLUMNS)
    with drawing(f"{title} by k", LINE * lines + 0.15 + HEIGHT) as canvas:
        keys = {curve.algorithm: STYLES[curve.algorithm] for curve in curves} | {ring: RING}
        keys[f"published, k = {published.k}"] = STAR if starred else UPRIGHT
        for at, (key, style) in enumerate(keys.items()):
            line, column = divmod(at, LEGEND_COLUMNS)
            x, middle = MARGIN + column * INNER / LEGEND_COLUMNS, canvas.top + LINE * (line + 0.5)
            canvas.line(x + 0.09, middle, **style)
            canvas.text(x + 0.24, middle, key)
        canvas.top += LINE * lines + 0.15
        k = np.concatenate([curve.k for curve in curves])
        values = np.concatenate([curve.values for curve in curves])
        rings = np.concatenate([curve.ringed for curve in curves])
        across = Scale.of("clusters (k)", [*k, published.k], 11, whole=True)
        plot = Plot(canvas, across, Scale.of(unit, values))
        canvas.line(plot.x([published.k] * 2), [plot.top, plot.bottom], color=MARK, linewidth=1)
        for curve in reversed(curves):  # where they coincide, the first shows
            joined = "none" if ALGORITHMS[curve.algorithm].by_density else "-"
            style = STYLES[curve.algorithm]
            canvas.line(plot.x(curve.k), plot.y(curve.values), linestyle=joined, **style)
        canvas.line(plot.x(k[rings]), plot.y(values[rings]), **RING)
        canvas.line(plot.x([published.k] * len(starred)), plot.y(starred), **STAR)
        return canvas.chart(name)
