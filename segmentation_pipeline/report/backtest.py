"""The back-test in words, for the page and the terminal."""

import datetime as dt
from dataclasses import dataclass
from typing import Any

import pandas as pd

from segmentation_pipeline.interpretation.backtest import GRID, SEGMENTS
from segmentation_pipeline.interpretation.rounding import percent

# Of a perfect ranking. Where buyers differ in loyalty, a plain grid reaches 0.55 and more.
LITTLE, WELL = 1 / 3, 0.5
TIE = 0.02


@dataclass(frozen=True)
class Backtest:
    date: dt.date
    days: int
    is_replay: bool
    segments: list[Any]  # rows of the table, the best first
    grid: list[Any]

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Backtest | None":
        if table.empty:
            return None
        first = table.iloc[0]
        rows = [list(table[table["method"] == each].itertuples()) for each in (SEGMENTS, GRID)]
        return cls(first["as_of"], int(first["horizon_days"]), bool(first["replayed"]), *rows)

    @property
    def foretells(self) -> bool:
        best = self.segments[0]
        return bool(best.gini >= max(LITTLE, 2 * best.chance_gini))

    @property
    def finding(self) -> str:
        how = "well" if self.segments[0].gini >= WELL else "in part"
        told = f"foretell later spend {how}" if self.foretells else "foretell almost nothing"
        return f"These segments {told}"

    @property
    def verdict(self) -> str:
        ours = self.segments[0].gini
        sentence = f"{self.finding}: they rank customers with a Gini of {ours:.2f}"
        if not self.grid:
            return f"{sentence}, where 1 is perfect."
        grid = self.grid[0].gini
        lead = "better" if ours > grid + TIE else "worse" if ours < grid - TIE else None
        beside = f" That is {lead} than the grid." if lead and self.foretells else ""
        return f"{sentence}, where 1 is perfect and the classic RFM grid has {grid:.2f}.{beside}"

    @property
    def headline(self) -> str:
        best, worst = self.segments[0], self.segments[-1]
        if not self.foretells:
            return "Use them to describe your customers, and not to choose whom to spend on."
        return (
            f"In the {self.days} days after {self.date}, “{best.name}” were {percent(best.share)} "
            f"of customers and brought {percent(best.spend_share)} of their spend. "
            f"{percent(best.repeat_rate).capitalize()} of them ordered again, and "
            f"{percent(worst.repeat_rate)} of “{worst.name}”."
        )
