"""The typed customer table that every later stage works on."""

import datetime as dt
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from segmentation_pipeline.columns import FEATURE_ROLES, Column, Reason, Role
from segmentation_pipeline.spelling import level_key
from segmentation_pipeline.storage.calendar import Calendar, Span
from segmentation_pipeline.storage.codec import Array, Frame, Series
from segmentation_pipeline.storage.schemas import ASSIGNMENTS, CUSTOMER_ID

_OUR_NAMES = {"snapshot_date", *ASSIGNMENTS.names}


@dataclass(frozen=True)
class Inherited:
    """The columns as the inherited model reads them, with the values of those that differ."""

    values: Frame
    columns: tuple[Column, ...]


@dataclass(frozen=True)
class Customers:
    """One snapshot's rows, in the file's order, indexed from 0.

    `values` holds each column that has a kind: numbers as float64, dates as float64 days before
    the snapshot, categories as a Categorical of text. Missing is NaN.
    """

    date: dt.date
    ids: Series
    values: Frame
    columns: tuple[Column, ...]
    inherited: Inherited | None = None
    left_out: int = 0  # rows of the file that a filter or an erasure has removed

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def has_ids(self) -> bool:
        """False where `ids` are only row numbers."""
        return any(column.role == "id" for column in self.columns)

    @property
    def from_orders(self) -> bool:
        return any(column.reason == Reason.ORDER_DATE for column in self.columns)

    @property
    def weights(self) -> dict[str, float]:
        return {column.name: column.weight for column in self.features if column.weight}

    def having(self, *roles: Role) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    @property
    def features(self) -> list[Column]:
        """The columns that may be clustered on."""
        return [column for column in self.columns if column.role in FEATURE_ROLES and column.kind]

    @cached_property
    def ranks(self) -> dict[str, dict[str, float]]:
        """For each category whose levels have an order."""
        return {column.name: column.ranks for column in self.columns if column.ranks}

    def amounts(self, name: str) -> np.ndarray:
        """A column's numbers or, for an ordered category, its ranks."""
        values = self.values[name]
        if values.dtype != "category":
            return values.to_numpy()
        ranks = [self.ranks[name].get(level_key(level), np.nan) for level in values.cat.categories]
        return np.array([*ranks, np.nan])[values.array.codes]

    def as_inherited(self) -> "Customers":
        """As the model of the snapshot that this one starts from reads them."""
        if not (other := self.inherited):
            return self
        names = [column.name for column in other.columns if column.kind]
        series = {n: (other if n in other.values else self).values[n] for n in names}
        values = pd.DataFrame(series, index=self.values.index, copy=False)
        return Customers(self.date, self.ids, values, other.columns, left_out=self.left_out)

    def take(self, rows: np.ndarray | slice) -> "Customers":
        def taken(values: Any) -> Any:
            return values.iloc[rows].reset_index(drop=True)

        other = self.inherited
        if other and len(other.values.columns):
            other = replace(other, values=taken(other.values))
        return replace(self, ids=taken(self.ids), values=taken(self.values), inherited=other)

    def sample(self, size: int, seed: int) -> "Customers":
        return self if len(self) <= size else self.take(sample_rows(len(self), size, seed))

    @property
    def stored_names(self) -> dict[str, str]:
        """Each kept column's name in the `customers` table, clear of ours in any letter case."""
        taken = _OUR_NAMES | {name.casefold() for name in self.values}
        names = {}
        for name in self.values:
            stored = name
            if name.casefold() in _OUR_NAMES:
                while stored.casefold() in taken:
                    stored += "_input"
                taken.add(stored.casefold())
            names[name] = stored
        return names

    def to_table(self) -> pd.DataFrame:
        """The rows of the `customers` table, in which dates are dates again."""
        table = self.values.copy(deep=False)
        for column in self.columns:
            if column.kind == "date":
                moments = dates_before(self.date, table[column.name])
                table[column.name] = moments.astype("date32[pyarrow]")
        table = table.rename(columns=self.stored_names)
        return pd.concat([self.ids.rename(CUSTOMER_ID.name), table], axis=1)

    @classmethod
    def from_table(
        cls, table: pd.DataFrame, date: dt.date, columns: tuple[Column, ...]
    ) -> "Customers":
        """The inverse of `to_table`."""
        kept = {column.name: column.kind for column in columns if column.kind}
        values = pd.DataFrame(index=table.index, columns=list(kept))
        customers = cls(date, table[CUSTOMER_ID.name], values, columns)
        for name, stored in customers.stored_names.items():
            if kept[name] == "date":
                values[name] = (pd.Timestamp(date) - pd.to_datetime(table[stored])).dt.days * 1.0
            else:
                values[name] = table[stored].astype(float if kept[name] == "number" else "category")
        return customers


@dataclass(frozen=True)
class OrderList:
    """What is known of the list that a snapshot's customers were built from."""

    columns: dict[str, str]  # those that were read, by their keys under `[orders]`
    calendar: Calendar
    span: Span
    guests: int  # lines, as is the next
    void: int
    # Where the snapshot has no outcomes yet: the customers one horizon before it, who have.
    earlier: Customers | None


@dataclass(frozen=True)
class CustomerFile:
    """A file as it was read, before any check: ids may be blank (NaN) or repeat."""

    name: str
    customers: Customers
    rows: Array  # each customer's row in the file, as `rejected_rows.row` counts them
    malformed: Frame  # rows that could not be read, in the columns of `rejected_rows`
    # For the user's suite, filter and export: a reader for each input column, by the file's own
    # name for it. Ignored columns are among them, so this is never stored or printed.
    cells: Annotated[Mapping[str, Callable[[], Any]] | None, Field(exclude=True)] = field(
        default=None, repr=False
    )
    orders: OrderList | None = None

    @property
    def rows_in(self) -> int:
        return len(self.customers) + self.customers.left_out + len(self.malformed)

    def only(self, keep: np.ndarray) -> "CustomerFile":
        """The others are counted, and leave no trace among the levels."""
        if keep.all():
            return self
        rows = np.flatnonzero(keep)
        left = self.customers.take(rows)
        values, columns = _recounted(left.values, left.columns)
        other = left.inherited and Inherited(
            *_recounted(left.inherited.values, left.inherited.columns, values)
        )
        left_out = left.left_out + len(keep) - len(rows)
        left = replace(left, values=values, columns=columns, inherited=other, left_out=left_out)

        def taken(read: Callable[[], Any]) -> Callable[[], Any]:
            return lambda: read().iloc[rows].reset_index(drop=True)

        cells = self.cells and {name: taken(read) for name, read in self.cells.items()}
        return replace(self, customers=left, rows=self.rows[rows], cells=cells)


def _recounted(
    values: pd.DataFrame, columns: tuple[Column, ...], others: Mapping[str, Any] = {}
) -> tuple[pd.DataFrame, tuple[Column, ...]]:
    values = values.copy(deep=False)
    for name in values.select_dtypes("category"):
        values[name] = values[name].cat.remove_unused_categories()

    def recounted(column: Column) -> Column:
        if (series := values.get(column.name, others.get(column.name))) is None:
            return column
        levels = len(series.cat.categories) if series.dtype == "category" else 0
        return replace(column, missing=int(series.isna().sum()), levels=levels)

    return values, tuple(map(recounted, columns))


def dates_before(date: dt.date, days: pd.Series) -> pd.Series:
    return pd.Series(np.datetime64(date) - days.to_numpy().astype("timedelta64[D]"))


def sample_rows(rows: int, size: int, seed: int) -> np.ndarray:
    """The positions, ascending, of a seeded sample of at most `size` of `rows` rows."""
    if rows <= size:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, size, replace=False))
