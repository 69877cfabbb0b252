"""Giving older snapshots today's columns and tables, so that one query reads every snapshot."""

import datetime as dt
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from segmentation_pipeline.errors import DamagedFile
from segmentation_pipeline.storage.files import conform, write_parquet
from segmentation_pipeline.storage.schemas import ALTERNATIVES, BACKTEST, SEGMENTS, SUMMARY, Table
from segmentation_pipeline.storage.store import Store

_ADVICE_IN_VERSION_1 = 'The settings say refit = "never", though a refit is due.'


def upgrade_tables(store: Store) -> None:
    """A snapshot gets `backtest` last, so one that has it needs nothing."""
    for date in store.snapshots():
        if store.table(BACKTEST.name, date).exists():
            continue
        with suppress(DamagedFile):  # it gets the columns when it is rebuilt
            summary = store.read(SUMMARY.name, date)
            advised = pc.starts_with(summary["decision_reason"], _ADVICE_IN_VERSION_1)
            _add_columns(store, date, SUMMARY, refit_advised=advised, rows_filtered=pa.array([0]))
            _add_columns(store, date, SEGMENTS)
            if not store.table(ALTERNATIVES.name, date).exists():
                _add_published_cut(store, date)
            write_parquet(store.table(BACKTEST.name, date), BACKTEST.schema.empty_table())


def _add_columns(store: Store, date: dt.date, table: Table, **known: pa.Array) -> None:
    """Null, unless they are `known`."""
    rows = store.read(table.name, date)
    known |= dict(zip(rows.column_names, rows.columns, strict=True))
    columns = [known.get(field.name, pa.nulls(len(rows), field.type)) for field in table.fields]
    write_parquet(store.table(table.name, date), pa.table(columns, table.names))


def _add_published_cut(store: Store, date: dt.date) -> None:
    """The other cuts would take the snapshot's file and a sweep."""
    segments = store.read(SEGMENTS.name, date).to_pandas()
    cut = segments.rename(columns={"segment_id": "cluster", "segment_name": "name"})
    cut = cut.assign(k=len(cut), parent_cluster=None, published=True)
    write_parquet(store.table(ALTERNATIVES.name, date), conform(cut, ALTERNATIVES))
