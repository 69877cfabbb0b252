"""One column's cells as values of a chosen kind."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
import pandas as pd

from segmentation_pipeline.ingest.cells import Cells
from segmentation_pipeline.ingest.customers import Kind
from segmentation_pipeline.ingest.dates import Order, read_dates
from segmentation_pipeline.ingest.levels import read_levels
from segmentation_pipeline.ingest.names import Name
from segmentation_pipeline.ingest.numbers import Mark, read_numbers

YEARS_AHEAD = 20  # contracts end and cards expire after the snapshot, but nobody is born then
FLAG_BLANKS = 0.05  # one word beside this many blanks is a tick box, not a constant
_EPOCH = dt.date(1970, 1, 1)
_DATE_DOUBTS = {
    "ambiguous": "has dates that can be read day first or month first. "
    "State which with --date-order dmy or --date-order mdy.",
    "mixed": "has some dates with the day first and some with the month first. Write them all "
    "one way, or state the right one with --date-order and the others are taken as missing.",
}


@dataclass(frozen=True)
class Conventions:
    """What is known from outside a column about how its values are written."""

    date: dt.date
    date_order: Order | None
    decimal: Mark | None
    comma_separated: bool
    lone_na_is_level: bool = False


@dataclass(frozen=True)
class Values:
    series: pd.Series
    unreadable: int
    date_order: Order | None = None
    doubt: str | None = None  # why the values are a guess, with the remedy

    @property
    def varies(self) -> bool:
        if self.series.dtype == float:
            numbers = self.series.to_numpy()
            return bool(
                np.fmin.reduce(numbers, initial=np.inf) < np.fmax.reduce(numbers, initial=-np.inf)
            )
        levels = self.series.cat.categories
        is_tick = len(levels) == 1 and not levels[0][-1].isdigit()
        return len(levels) > 1 or (is_tick and self.series.isna().mean() >= FLAG_BLANKS)


def read_values(name: Name, cells: Cells, kind: Kind, conventions: Conventions) -> Values:
    if kind == "category":
        levels = read_levels(cells, conventions.lone_na_is_level)
        return Values(pd.Series(levels.values, copy=False), levels.unreadable)
    if kind == "number":
        numbers = read_numbers(cells, conventions.decimal, conventions.comma_separated)
        doubt = numbers.doubtful and (
            f"has numbers such as {numbers.doubtful}, in which the mark may be a decimal one or "
            'group thousands. State the decimal mark with --decimal "." or --decimal ",".'
        )
        series = pd.Series(np.require(numbers.values, requirements="W"), copy=False)
        return Values(series, int(numbers.unreadable.sum()), doubt=doubt)
    latest_year = conventions.date.year + (0 if name.is_birth else YEARS_AHEAD)
    dates = read_dates(cells, conventions.date_order, latest_year)
    doubt = _DATE_DOUBTS[dates.doubt] if dates.doubt else None
    days_before = pd.Series((conventions.date - _EPOCH).days - dates.days, copy=False)
    return Values(days_before, int(dates.unreadable.sum()), dates.order, doubt)
