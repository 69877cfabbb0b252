"""The lift heat map: each segment against all customers, on the columns that matter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from segmentation_pipeline.columns import Column
from segmentation_pipeline.interpretation.outcomes import headline_level
from segmentation_pipeline.interpretation.phrases import is_calendar_year
from segmentation_pipeline.interpretation.rounding import percent, plain_number
from segmentation_pipeline.spelling import NO, YES, level_keys

COLUMNS, DESCRIPTORS, LEVELS = 12, 4, 3  # the map then fits a printed page
LEAST_GAP = 0.1  # the gap between segments' shares that earns a second or third level its row
FULL_SHADE = 3.0  # times the overall figure, or a third of it


@dataclass(frozen=True)
class Cell:
    text: str
    lift: float  # NaN where a ratio would mislead

    @property
    def shade(self) -> float:
        """From -1 to 1, with twice as much as dark as half as much."""
        return float(np.log(np.clip(self.lift, 1 / FULL_SHADE, FULL_SHADE)) / np.log(FULL_SHADE))


@dataclass(frozen=True)
class Row:
    column: str
    detail: str  # the level, or what the number is
    overall: str
    cells: dict[int, Cell]  # by segment id


def heat_map(profiles: pd.DataFrame, ranked: list[str], columns: Sequence[Column]) -> list[Row]:
    """Rows for the first of the `ranked` columns, then for the descriptors."""
    described = [column.name for column in columns if column.role == "descriptor" and column.kind]
    dates = {column.name for column in columns if column.kind == "date"}
    rows: list[Row] = []
    shown: set[tuple[float, ...]] = set()
    for name in [*ranked[:COLUMNS], *described[:DESCRIPTORS]]:
        own = profiles[(profiles["column"] == name) & profiles["value"].notna()]
        if own["level"].notna().any():
            rows += [_level_row(name, own[own["level"] == level]) for level in _levels(own, shown)]
        elif len(own):
            rows.append(_number_row(name, own, name in dates))
    return rows


def _levels(own: pd.DataFrame, shown: set[tuple[float, ...]]) -> list[str]:
    """The levels whose shares differ most, but for those that say nothing new.

    One fact can be a level of many columns, such as "no account". `shown` gains the chosen ones.
    """
    levels = own.groupby("level")
    shares = {level: tuple(rows["value"]) for level, rows in levels}
    if len(shares) <= 2:
        chosen = [headline_level(levels["overall"].first().to_dict())]
    else:
        fresh = {level: np.ptp(each) for level, each in shares.items() if each not in shown}
        keys = dict(zip(shares, level_keys(shares), strict=True))
        if YES in map(keys.get, fresh):  # beside its yes, a no is redundant
            fresh = {level: gap for level, gap in fresh.items() if keys[level] != NO}
        ranked = sorted(fresh, key=lambda level: -fresh[level])
        chosen = ranked[:1] + [level for level in ranked[1:LEVELS] if fresh[level] >= LEAST_GAP]
    shown.update(shares[level] for level in chosen)
    return chosen


def _level_row(name: str, own: pd.DataFrame) -> Row:
    cells = {row.segment_id: Cell(percent(row.value), row.lift) for row in own.itertuples()}
    return Row(name, own["level"].iloc[0], percent(own["overall"].iloc[0]), cells)


def _number_row(name: str, own: pd.DataFrame, is_date: bool) -> Row:
    overall = own["overall"].iloc[0]
    is_year = not is_date and is_calendar_year(name, overall)
    show = "{:.0f}".format if is_year else plain_number
    has_lift = not is_year and (own["value"] >= 0).all()
    cells = {
        row.segment_id: Cell(show(row.value), row.lift if has_lift else np.nan)
        for row in own.itertuples()
    }
    return Row(name, "mean days ago" if is_date else "mean", show(overall), cells)
