"""Giving older snapshots today's columns and tables, so that one query reads every snapshot."""

import datetime as dt
from contextlib import suppress

import pyarrow.compute as pc

from segmentation_pipeline.errors import DamagedFile
from segmentation_pipeline.storage.files import conform, write_parquet
from segmentation_pipeline.storage.schemas import ALTERNATIVES, SEGMENTS, SUMMARY
from segmentation_pipeline.storage.store import Store

_ADVICE_IN_VERSION_1 = 'The settings say refit = "never", though a refit is due.'


def upgrade_tables(store: Store) -> None:
    for date in store.snapshots():
        with suppress(DamagedFile):  # it gets the columns when it is rebuilt
            summary = store.read(SUMMARY.name, date)
            if "refit_advised" not in summary.column_names:
                advised = pc.starts_with(summary["decision_reason"], _ADVICE_IN_VERSION_1)
                summary = summary.append_column("refit_advised", advised)
                write_parquet(store.table(SUMMARY.name, date), summary)
            if not store.table(ALTERNATIVES.name, date).exists():
                _add_published_cut(store, date)


def _add_published_cut(store: Store, date: dt.date) -> None:
    """The other cuts would take the snapshot's file and a sweep."""
    segments = store.read(SEGMENTS.name, date).to_pandas()
    cut = segments.rename(columns={"segment_id": "cluster", "segment_name": "name"})
    cut = cut.assign(k=len(cut), parent_cluster=None, published=True)
    write_parquet(store.table(ALTERNATIVES.name, date), conform(cut, ALTERNATIVES))
