"""Expectations generated from each column's role and from the snapshot before. They only warn."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from segmentation_pipeline.columns import Column, Kind
from segmentation_pipeline.customers import CustomerFile, sample_rows
from segmentation_pipeline.quality.checks import Check, Finding
from segmentation_pipeline.quality.expectations import configure, evaluate
from segmentation_pipeline.spelling import find_level

SAMPLE_ROWS = 10_000  # shares are then known to within a percent
MARGIN = 0.05  # of the rows; customers come and go, and fewer than this is no fault of the export
DEVIATIONS = 4  # chance then trips about one expectation in 30,000
OLDEST = 120  # an age beyond this comes from a stand-in such as 1900-01-01

STAYS_FILLED = Check("values_stay_filled", "A column is about as filled as it was.", False)
IN_RANGE = Check("values_are_in_range", "Numbers and dates lie near their earlier range.", False)
KNOWN_LEVELS = Check("levels_are_known", "Few rows have a level that is new.", False)
AGES = Check("ages_are_plausible", f"Dates of birth give ages from 0 to {OLDEST}.", False)
COLUMN_CHECKS = (STAYS_FILLED, IN_RANGE, KNOWN_LEVELS, AGES)


@dataclass(frozen=True)
class Baseline:
    """One column of the snapshot before."""

    kind: Kind
    rows: int
    missing: int
    levels: Mapping[str, int]  # the count of each by its key; empty unless all are known
    extremes: tuple[float, float] | None  # dates as days before that snapshot
    day: int  # that snapshot's date, as an ordinal


@dataclass(frozen=True)
class _Generated:
    check: Check
    fault: str
    type: str
    kwargs: Mapping[str, Any]


def check_columns(file: CustomerFile, before: Mapping[str, Baseline]) -> Iterator[Finding]:
    rows = sample_rows(len(file.customers), SAMPLE_ROWS, seed=0)
    if not len(rows):
        return
    sample = file.customers.as_inherited().take(rows)
    among = "rows" if len(rows) == len(file.customers) else "sampled rows"
    for column in sample.columns:
        if not column.kind or column.tag_of:
            continue
        values = sample.values[column.name].set_axis(file.rows[rows])
        for each in _generate(column, values, before.get(column.name), sample.date.toordinal()):
            stated = {"type": each.type, "kwargs": {"column": "values", **each.kwargs}}
            found = evaluate(configure(stated), values.to_frame("values"))
            observed = "could not be checked" if found.raised else found.counted(each.fault, among)
            yield Finding(each.check.name, column.name, found.passed, False, observed, "")


def _generate(
    column: Column, values: pd.Series, was: Baseline | None, day: int
) -> Iterator[_Generated]:
    between = "expect_column_values_to_be_between"
    if column.is_age:
        ages = {"min_value": 0, "max_value": OLDEST}
        yield _Generated(AGES, f"give an age outside 0 to {OLDEST}", between, ages)
    if not was or was.kind != column.kind:
        return
    if column.role != "outcome":  # the latest outcomes are often not known yet
        yield _Generated(
            STAYS_FILLED,
            f"are empty, against {was.missing / was.rows:.1%} before",
            "expect_column_values_to_not_be_null",
            {"mostly": _mostly(was.missing, was.rows, len(values))},
        )
    filled, were_filled = int(values.count()), was.rows - was.missing
    if not filled or not were_filled:
        return
    if was.levels:
        known = dict.fromkeys(was.levels, True)
        levels = [level for level in values.cat.categories if find_level(known, level, False)]
        # Levels seen once tell how many rows will have one not yet seen (Good and Turing).
        once = sum(count == 1 for count in was.levels.values())
        yield _Generated(
            KNOWN_LEVELS,
            "have a new level",
            "expect_column_values_to_be_in_set",
            {"value_set": levels, "mostly": _mostly(once, were_filled, filled)},
        )
    if was.extremes and was.extremes[0] < was.extremes[1]:
        low, high = was.extremes
        # Totals grow and dates age, so the range is widened by its own width and the time passed.
        room = high - low + (abs(day - was.day) if was.kind == "date" else 0)
        least = max(low - room, 0) if low >= 0 and was.kind == "number" else low - room
        bounds = {"min_value": least, "max_value": high + room}
        yield _Generated(
            IN_RANGE,
            "are far outside the earlier range" + (", or negative" if least == 0 else ""),
            between,
            bounds | {"mostly": _mostly(0, were_filled, filled)},
        )


def _mostly(count: int, then: int, now: int) -> float:
    """The share of `now` rows that must comply, where `count` of `then` did not."""
    share = (count + 1) / (then + 2)
    chance = DEVIATIONS * math.sqrt(share * (1 - share) * (1 / then + 1 / now))
    return max(1 - share - chance - MARGIN, 0)
