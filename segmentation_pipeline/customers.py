"""The typed customer table that every later stage works on."""

import datetime as dt
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from segmentation_pipeline.storage.codec import Array, Frame, Series
from segmentation_pipeline.storage.schemas import ASSIGNMENTS, CUSTOMER_ID

Role = Literal["id", "numeric", "categorical", "date", "outcome", "descriptor", "ignored"]
Kind = Literal["number", "category", "date"]
Mark = Literal[".", ","]
Order = Literal["dmy", "mdy"]

FEATURE_ROLES = ("numeric", "categorical", "date")
_OUR_NAMES = {"snapshot_date", *ASSIGNMENTS.names}


@dataclass(frozen=True)
class Reading:
    """How a column is written, so that a later cell means the same whatever stands beside it."""

    decimal: Mark | None = None
    thousands: bool = False  # whole numbers into the thousands, so 1.234 and 1,234 are both 1234
    unit: str | None = None
    date_order: Order | None = None
    stated: str | None = None  # the --decimal or --date-order in force; another one overrules this
    na_is_level: bool | None = None


@dataclass(frozen=True)
class Column:
    """One input column: what it is and why."""

    name: str
    role: Role
    kind: Kind | None  # None for the id and for ignored columns, whose values are not kept
    reason: str
    missing: int = 0  # cells without a value, the unreadable ones included
    unreadable: int = 0  # cells, such as infinities or stray words, that were taken as missing
    reading: Reading | None = None  # for a column that has a kind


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

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def has_ids(self) -> bool:
        """False where `ids` are only row numbers."""
        return any(column.role == "id" for column in self.columns)

    def having(self, *roles: Role) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    @property
    def features(self) -> list[Column]:
        """The columns that may be clustered on."""
        return [column for column in self.columns if column.role in FEATURE_ROLES]

    def take(self, rows: np.ndarray | slice) -> "Customers":
        return replace(
            self,
            ids=self.ids.iloc[rows].reset_index(drop=True),
            values=self.values.iloc[rows].reset_index(drop=True),
        )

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
                days = table[column.name].to_numpy().astype("timedelta64[D]")
                moments = pd.Series(np.datetime64(self.date) - days)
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
class CustomerFile:
    """A file as it was read, before any check: ids may be blank (NaN) or repeat."""

    name: str
    customers: Customers
    rows: Array  # each customer's row in the file, as `rejected_rows.row` counts them
    malformed: Frame  # rows that could not be read, in the columns of `rejected_rows`


def sample_rows(rows: int, size: int, seed: int) -> np.ndarray:
    """The positions, ascending, of a seeded sample of at most `size` of `rows` rows."""
    if rows <= size:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, size, replace=False))
