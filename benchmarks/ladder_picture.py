"""Draws the worked example of docs/choosing.md: the ladder of the Telco table."""

import textwrap
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.tables import TELCO
from segmentation_pipeline import segment
from segmentation_pipeline.report.charts.canvas import FAINT, INK, MUTED

PICTURE = Path(__file__).parents[1] / "docs" / "ladder.png"
SHOWN, HEIGHT, GAP = range(3, 7), 0.66, 0.004
PUBLISHED = "#cfe3f7"


def draw_rung(axes: Axes, rung: pd.DataFrame, above: dict[int, float]) -> dict[int, float]:
    """Boxes as wide as their shares, each under its parent. Returns their middles, by cluster."""
    rung = rung.assign(under=rung.parent_cluster.map(above)).sort_values("under", kind="stable")
    middles = {}
    for row, right in zip(rung.itertuples(), rung.share.cumsum(), strict=True):
        middle = middles[row.cluster] = right - row.share / 2
        colour = PUBLISHED if row.published else FAINT
        axes.barh(row.k, row.share - GAP, HEIGHT, right - row.share, color=colour)
        name = textwrap.fill(row.name, int(120 * row.share))
        label = f"{name}\n{row.share:.0%} · {row.stability:.2f}"
        axes.text(middle, row.k, label, ha="center", va="center", color=INK, size=9)
        if pd.notna(row.under):
            ends = [row.k - 1 + HEIGHT / 2, row.k - HEIGHT / 2]
            axes.plot([row.under, middle], ends, color=MUTED, linewidth=0.9)
    return middles


def main() -> None:
    ladder = segment(TELCO).alternatives
    figure = Figure((10, 5.2), layout="constrained")
    axes, above = figure.subplots(), dict[int, float]()
    for k in SHOWN:
        above = draw_rung(axes, ladder[ladder.k == k], above)
    published = ladder.k[ladder.published].iloc[0]
    axes.set_yticks(SHOWN, [f"k = {k}" + "\npublished" * int(k == published) for k in SHOWN])
    axes.set(xticks=[], xlim=(0, 1), ylim=(SHOWN[-1] + 0.4, SHOWN[0] - 0.4), frame_on=False)
    axes.tick_params(length=0)
    axes.set_title("Each segment's name, share of customers and stability", loc="left", size=11)
    figure.savefig(PICTURE, dpi=110)


if __name__ == "__main__":
    main()
