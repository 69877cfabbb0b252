"""Any input as a typed table of customers, in which each column has a role."""

import datetime as dt
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import PurePath
from typing import Any

import pandas as pd
import pyarrow as pa
from upath import UPath

from segmentation_pipeline.columns import Column, Reason
from segmentation_pipeline.customers import CustomerFile
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.as_written import as_written
from segmentation_pipeline.ingest.filtering import filtered
from segmentation_pipeline.ingest.formats.columnar import read_frame
from segmentation_pipeline.ingest.formats.pieces import joined
from segmentation_pipeline.ingest.formats.raw_table import RawTable
from segmentation_pipeline.ingest.orders.layout import Head, find_layout
from segmentation_pipeline.ingest.orders.lines import Lines
from segmentation_pipeline.ingest.orders.recognition import order_lines
from segmentation_pipeline.ingest.orders.snapshot import customer_file
from segmentation_pipeline.ingest.roles.sample import ColumnSample
from segmentation_pipeline.ingest.sharing import last_opened
from segmentation_pipeline.ingest.snapshots import origin_at
from segmentation_pipeline.ingest.sources.database import Database, takes_date
from segmentation_pipeline.ingest.sources.files import Files
from segmentation_pipeline.ingest.typed_table import type_table
from segmentation_pipeline.settings import Settings

# A path, a database's URL, a pandas DataFrame, or any table that Arrow can take, such as polars'.
Data = Any
HEAD_ROWS = 100_000  # from which an order list's columns are recognised


@dataclass
class Opened:
    """An order list that has been read, or a customer table of which only the top has."""

    lines: Lines | None
    pieces: Callable[[], Iterator[RawTable]]
    samples: Mapping[str, ColumnSample] = field(default_factory=dict)  # if the top is all of it

    def close(self) -> None:
        if self.lines:
            self.lines.close()

    def customers(
        self,
        date: dt.date | None,
        settings: Settings,
        known: Sequence[Column],
        learn: bool,
        with_cells: bool,
    ) -> CustomerFile:
        """Without a date, as of an order list's last order, and else of today."""
        if self.lines:
            day = date or self.lines.calendar.last_day
            return customer_file(self.lines, day, settings, known, learn)
        table, day = joined(self.pieces()), date or dt.date.today()
        # Typing empties the table that it is given.
        typed = replace(table, columns=dict(table.columns)) if with_cells else table
        file = type_table(typed, day, settings, known, learn, self.samples)
        if with_cells:
            file = replace(file, cells=as_written(table, file.customers, settings.input))
        pa.default_memory_pool().release_unused()  # the text's memory, which later stages need
        return file


def read_customers(
    data: Data,
    date: dt.date | None,
    settings: Settings,
    known: Sequence[Column] = (),
    learn: bool = True,
    with_cells: bool = False,
) -> CustomerFile:
    """Columns that are `known` keep their roles. A frame's rows are counted from 1."""
    is_built = any(column.reason == Reason.ORDER_DATE for column in known)
    key = next((column.name for column in known if is_built and column.role == "id"), None)
    opened = open_data(data, date, settings, key, may_be_orders=learn or is_built)
    condition = settings.input.condition
    with_cells |= bool(condition or settings.quality.suite)
    file = opened.customers(date, settings, known, learn, with_cells)
    return filtered(file, condition) if condition else file


def open_data(
    data: Data,
    date: dt.date | None,
    settings: Settings,
    key: str | None,
    may_be_orders: bool = True,
) -> Opened:
    """`key` is the id column of a history that is made from orders, which settles what this is."""
    data = origin_at(data) if isinstance(data, str | PurePath | UPath) else data
    stated, day, last = settings.input, date or dt.date.today(), last_opened.get()
    is_origin = isinstance(data, Files | Database)

    def start() -> Iterator[RawTable]:
        return data.pieces(stated, day) if is_origin else iter([read_frame(_as_frame(data))])

    if not may_be_orders:
        return Opened(None, start)
    if last is None or not is_origin:
        return _open(start, settings, key)
    entry = (str(data), data.stamp, settings.reading, takes_date(stated) and day)
    if entry not in last or (key and not last[entry].lines):
        last.clear()
        last[entry] = _open(start, settings, key)
    return last[entry]


def _open(start: Callable[[], Iterator[RawTable]], settings: Settings, key: str | None) -> Opened:
    rest, top, is_whole = start(), [], True
    for piece in rest:
        top.append(piece)
        if max(piece.rows_in_all, sum(len(each.rows) for each in top)) >= HEAD_ROWS:
            is_whole = False
            break
    head = Head(joined(replace(piece, rows_in_all=0, bytes_in_all=0) for piece in top), settings)

    def pieces() -> Iterator[RawTable]:
        """The first pass goes on from the top, and lets go of it."""
        begun = [top.pop() for _ in range(len(top))]
        return chain((begun.pop() for _ in range(len(begun))), rest) if begun else start()

    settled = bool(settings.orders.date or key)
    layout = find_layout(head, key) if len(head.table.rows) else None
    lines = order_lines(head, layout, pieces, settled) if layout else None
    return Opened(lines, pieces, head.samples if is_whole else {})


def _as_frame(data: Data) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if not hasattr(data, "__arrow_c_stream__"):
        raise InputError(
            f"a {type(data).__name__} cannot be segmented. Give a path, or a pandas, polars or "
            "Arrow table that has been collected."
        )
    return pa.table(data).to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
