"""A column cut into the bins that a rule may tell apart, and any set of them as SQL.

Thresholds are rounded before the tree is grown, so the SQL selects exactly what the tree does.
"""

import datetime as dt
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.interpretation.groups import Groups, is_category
from segmentation_pipeline.interpretation.rounding import (
    date_before,
    roundest_between,
    roundest_date_between,
)
from segmentation_pipeline.spelling import YES, level_keys, quoted

QUANTILES = 40  # a threshold is then within about 1% of the customers of the best one
FREE_LEVELS = 30  # in a longer list, a level that is seen only a few times is an accident
LEVEL_SUPPORT = 5  # the rows that such a level needs before a rule may name it


@dataclass(frozen=True)
class Bins:
    """The last bin is for missing values. A category's last but one is for any unnamed level."""

    identifier: str  # quoted
    ordered: bool
    literals: list[str]  # the thresholds between the bins, ascending, or the levels, "yes" first
    codes: np.ndarray  # (rows,) each row's bin

    @property
    def width(self) -> int:
        return len(self.literals) + 2

    def sql(self, chosen: np.ndarray) -> str:
        """A test for the `chosen` bins, safe beside AND. Ordered ones must be adjacent."""
        name, known, missing = self.identifier, chosen[:-1], chosen[-1]
        if not known.any():
            return f"{name} IS NULL"
        if known.all():
            return f"{name} IS NOT NULL"
        test = self._range(known) if self.ordered else self._membership(known)
        return f"({test} OR {name} IS NULL)" if missing else test

    def _range(self, known: np.ndarray) -> str:
        first, last = np.flatnonzero(known)[[0, -1]]
        tests = [] if known[0] else [f">= {self.literals[first - 1]}"]
        tests += [] if known[-1] else [f"< {self.literals[last]}"]
        return " AND ".join(f"{self.identifier} {test}" for test in tests)

    def _membership(self, known: np.ndarray) -> str:
        negated = known[-1]
        levels = sorted(self.literals[code] for code in np.flatnonzero(known != negated))
        if len(levels) == 1:
            return f"{self.identifier} {'<>' if negated else '='} {levels[0]}"
        return f"{self.identifier} {'NOT IN' if negated else 'IN'} ({', '.join(levels)})"


def bin_columns(
    customers: Customers, used: list[str], groups: Groups, training: np.ndarray
) -> list[Bins]:
    """The bins of each used column, chosen from the `training` rows alone."""
    stored, kinds = customers.stored_names, {c.name: c.kind for c in customers.columns}
    members = [rows[training[rows]] for rows in groups.members()]
    binned = []
    for name in sorted(used):
        column, identifier = customers.values[name], quoted(stored[name], '"')
        if is_category(column):
            binned.append(_level_bins(identifier, column, training))
        elif kinds[name] == "date":
            binned.append(_date_bins(identifier, column.to_numpy(), members, customers.date))
        else:
            binned.append(_number_bins(identifier, column.to_numpy(), members))
    return binned


def _level_bins(identifier: str, column: pd.Series, training: np.ndarray) -> Bins:
    levels, codes = column.cat.categories.tolist(), column.array.codes
    counts = np.bincount(codes[training & (codes >= 0)], minlength=len(levels))
    support = LEVEL_SUPPORT if np.count_nonzero(counts) > FREE_LEVELS else 1
    # A NUL would end the text of the statement.
    named = [code for code in np.flatnonzero(counts >= support) if "\0" not in levels[code]]
    keys = level_keys(levels)
    named.sort(key=lambda code: (keys[code] != YES, -counts[code], levels[code]))
    bins = np.append(np.full(len(levels), len(named)), len(named) + 1)
    bins[named] = np.arange(len(named))
    return Bins(identifier, False, [quoted(levels[code]) for code in named], bins[codes])


def _number_bins(identifier: str, values: np.ndarray, members: list[np.ndarray]) -> Bins:
    cuts = [roundest_between(low, high) for low, high in _gaps(values, members)]
    literals = [repr(cut).removesuffix(".0") for cut in cuts]
    return Bins(identifier, True, literals, _ordered_codes(values, cuts))


def _date_bins(
    identifier: str, days: np.ndarray, members: list[np.ndarray], snapshot: dt.date
) -> Bins:
    """ISO text compares rightly with a DATE in DuckDB and with ISO text in SQLite."""
    offsets = -np.trunc(days)
    dates = [
        roundest_date_between(date_before(snapshot, -low), date_before(snapshot, -high))
        for low, high in _gaps(offsets, members)
    ]
    codes = _ordered_codes(offsets, [(date - snapshot).days for date in dates])
    return Bins(identifier, True, [f"'{date.isoformat()}'" for date in dates], codes)


def _gaps(values: np.ndarray, members: list[np.ndarray]) -> list[tuple[float, float]]:
    """The stretches that get one threshold each.

    They end at quantiles and at each segment's extremes, so that a segment which is too small to
    hold a quantile can still be cut out.
    """
    known = [own for rows in members if len(own := values[rows][~np.isnan(values[rows])])]
    if not known:
        return []
    quantiles = np.quantile(np.concatenate(known), np.linspace(0, 1, QUANTILES + 1), method="lower")
    extremes = [end for own in known for end in (own.min(), own.max())]
    return list(pairwise(np.unique([*quantiles, *extremes]).tolist()))


def _ordered_codes(values: np.ndarray, cuts: list[float]) -> np.ndarray:
    return np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values, side="right"))
