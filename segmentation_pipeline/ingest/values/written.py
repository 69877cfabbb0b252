"""One column's cells as values of a chosen kind."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from segmentation_pipeline.columns import Kind, Mark, Reading
from segmentation_pipeline.ingest.cells import Cells
from segmentation_pipeline.ingest.values.dates import EPOCH, read_dates
from segmentation_pipeline.ingest.values.levels import read_levels
from segmentation_pipeline.ingest.values.numbers import read_numbers
from segmentation_pipeline.settings import Input

YEARS_AHEAD = 20  # contracts end and cards expire after the snapshot, but nobody is born then
WHOLE_ROWS = 4_000  # with no fraction among so many, a column holds whole numbers
FLAG_BLANKS = 0.05  # one word beside this many blanks is a tick box, not a constant
_DATE_DOUBTS = {
    "ambiguous": "has dates that can be read day first or month first. "
    "State which with --date-order dmy or --date-order mdy.",
    "mixed": "has some dates with the day first and some with the month first. Write them all "
    "one way, or state with --date-order how to read those that could be either.",
}


@dataclass(frozen=True)
class Conventions:
    """What is known from outside a column about how its values are written."""

    date: dt.date
    given: Input
    shown_mark: Mark | None  # the decimal mark of the file's other columns
    comma_separated: bool
    saved_otherwise: bool  # its decimal mark is plainly no longer that of the earlier file

    @property
    def day(self) -> int:
        return (self.date - EPOCH).days


def agreed_mark(marks: Iterable[Mark | None]) -> Mark | None:
    """The decimal mark of a file's columns, if those that show one show the same."""
    shown = set(marks) - {None}
    return shown.pop() if len(shown) == 1 else None


@dataclass(frozen=True)
class Values:
    series: pd.Series
    unreadable: int
    reading: Reading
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


def read_values(
    cells: Cells,
    kind: Kind,
    conventions: Conventions,
    known: Reading | None,
    as_age: bool,
    worded: dict[str, float],
) -> Values:
    """`known` is how an earlier file's column of this kind was read."""
    if kind == "category":
        levels = read_levels(cells, known.na_is_level if known else None)
        series = pd.Series(levels.values, copy=False)
        reading = Reading(na_is_level=levels.na_is_level, spellings=levels.spellings)
        return Values(series, levels.unreadable, reading)
    if kind == "number":
        return _numbers(cells, conventions, known, worded)
    stated = conventions.given.date_order
    learnt = known.date_order if known and stated in (None, known.stated) else None
    latest_year = conventions.date.year + (0 if as_age else YEARS_AHEAD)
    dates = read_dates(cells, learnt or stated, latest_year, known=bool(learnt))
    doubt = _DATE_DOUBTS[dates.doubt] if dates.doubt else None
    days_before = pd.Series(conventions.day - dates.days, copy=False)
    reading = Reading(
        date_order=dates.order or learnt, stated=stated, as_age=as_age, layouts=dates.layouts
    )
    return Values(days_before, int(dates.unreadable.sum()), reading, doubt)


def _numbers(
    cells: Cells, conventions: Conventions, known: Reading | None, worded: dict[str, float]
) -> Values:
    stated = conventions.given.decimal
    if known and stated not in (None, known.stated):
        known = Reading(unit=known.unit)
    elif known and conventions.saved_otherwise:
        known = replace(known, decimal=None)
    mark = stated or conventions.shown_mark
    numbers = read_numbers(cells, mark, conventions.comma_separated, known, worded)
    doubt = numbers.doubtful and (
        f"has numbers such as {numbers.doubtful}, in which the mark may be a decimal one or "
        'group thousands. State the decimal mark with --decimal "." or --decimal ",".'
    )
    reading = Reading(
        decimal=numbers.mark or (known.decimal if known else None) or mark,
        thousands=not numbers.has_decimals and are_thousands(numbers.values[:WHOLE_ROWS]),
        unit=numbers.unit,
        symbols=numbers.symbols,
        stated=stated,
        worded=worded,
    )
    series = pd.Series(np.require(numbers.values, requirements="W"), copy=False)
    return Values(series, int(numbers.unreadable.sum()), reading, doubt)


def are_thousands(values: np.ndarray) -> bool:
    return bool((np.abs(values) >= 1000).any() and not (values % 1 > 0).any())
