"""How far each column's distribution has moved, as the population stability index (PSI)."""

import datetime as dt
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from segmentation_pipeline.columns import Kind, Reason
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.spelling import find_level, level_keys

DRIFTED = 0.1  # the customary line between a stable column and a shifted one
NOTICEABLE = 0.02  # a split within one segment moves a whole column only this little
CHANCE = 0.001  # in a small table, sampling noise alone can cross that line
SAMPLE_ROWS = 100_000
BINS, LEVELS = 10, 30
TENURE = "days_since_first_order"


@dataclass(frozen=True)
class Histogram:
    """A bin for each level or each interval, then one for other levels and one for gaps."""

    column: str
    kind: Kind
    date: dt.date
    edges: tuple[float, ...]
    levels: tuple[str, ...]
    counts: tuple[int, ...]


@dataclass(frozen=True)
class Shift:
    column: str
    psi: float
    p_value: float
    aged: bool | None = None  # whether dates stayed put and grew older, where that is plain

    def beyond(self, psi: float) -> bool:
        return self.psi >= psi and self.p_value < CHANCE


def histograms(customers: Customers) -> tuple[Histogram, ...]:
    sample, found = customers.sample(SAMPLE_ROWS, 0), []
    for column in sample.columns:
        if not column.kind or column.reason == Reason.NEXT:  # no model may hold the future
            continue
        values, edges, levels = sample.values[column.name], np.empty(0), []
        if column.kind == "category":
            levels = level_keys(values.value_counts().index.tolist())[:LEVELS]
        elif len(known := values.dropna()):
            edges = np.unique(np.quantile(known, np.arange(1, BINS) / BINS, method="lower"))
        bins = tuple(edges.tolist()), tuple(levels)
        counts = tuple(_count(values, *bins).tolist())
        found.append(Histogram(column.name, column.kind, sample.date, *bins, counts))
    return tuple(found)


def shifts(before: tuple[Histogram, ...], customers: Customers) -> list[Shift]:
    """For each column that both have, as the same kind."""
    sample, found = customers.sample(SAMPLE_ROWS, 0), []
    kinds = {column.name: column.kind for column in sample.columns}
    for old in before:
        if kinds.get(old.column) != old.kind:
            continue
        values = sample.values[old.column]
        shift = compare(old.column, old.counts, _count(values, old.edges, old.levels))
        if old.kind == "date":
            # A joining date stays put and ages; a last order keeps its age. Neither is drift.
            as_then = _count(values - (sample.date - old.date).days, old.edges, old.levels)
            fixed = compare(old.column, old.counts, as_then)
            shift, other = sorted((shift, fixed), key=lambda each: each.psi)
            if other.beyond(max(NOTICEABLE, 2 * shift.psi)):
                shift = replace(shift, aged=shift is fixed)
        found.append(shift)
    return found


def compare(column: str, before: tuple[int, ...], after: np.ndarray) -> Shift:
    counts = np.array([before, after], float)
    counts = counts[:, counts.any(axis=0)]
    rows = counts.sum(axis=1)
    # Half a row of the smaller table in each bin keeps an empty one finite.
    old, new = counts / rows[:, None] + 0.5 / rows.min()
    psi = float(((new - old) * np.log(new / old)).sum())
    # With no drift, PSI times this effective number of rows is chi-squared.
    effective = rows.prod() / rows.sum()
    return Shift(column, psi, float(chdtrc(max(len(old) - 1, 1), psi * effective)))


def drift_table(before: tuple[Histogram, ...], customers: Customers) -> pd.DataFrame:
    moved = {shift.column: shift for shift in shifts(before, customers)}
    for old in before:
        if customers.from_orders and old.column == TENURE and TENURE in moved:
            # It grows by the day, and newcomers start at 0. Only a changed past is drift.
            then = customers.values[TENURE] - (customers.date - old.date).days
            if (then >= 0).any() and old.date < customers.date:
                moved[TENURE] = compare(
                    TENURE, old.counts, _count(then[~(then < 0)], old.edges, ())
                )
    found = [(shift.column, shift.psi, shift.beyond(DRIFTED)) for shift in moved.values()]
    return pd.DataFrame(found, columns=["column", "psi", "drifted"])


def _count(values: pd.Series, edges: tuple[float, ...], levels: tuple[str, ...]) -> np.ndarray:
    size = (len(levels) or len(edges) + 1) + 2
    if isinstance(values.dtype, pd.CategoricalDtype):
        place = {level: at for at, level in enumerate(levels)}
        lookup = [find_level(place, level, size - 2) for level in values.cat.categories.tolist()]
        bins = np.array([*lookup, size - 1])[values.cat.codes.to_numpy()]
    else:
        bins = np.where(values.isna(), size - 1, np.searchsorted(edges, values.to_numpy()))
    return np.bincount(bins, minlength=size)
