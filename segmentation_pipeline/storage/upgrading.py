"""Giving older snapshots' tables today's columns, so that one query reads every snapshot."""

from contextlib import suppress

import pyarrow.compute as pc

from segmentation_pipeline.errors import DamagedFile
from segmentation_pipeline.storage.files import write_parquet
from segmentation_pipeline.storage.schemas import SUMMARY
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
