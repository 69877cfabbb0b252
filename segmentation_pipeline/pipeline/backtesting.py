"""Which customers a snapshot's back-test is made on."""

from contextlib import suppress

import numpy as np
import pandas as pd

from segmentation_pipeline.customers import CustomerFile, Customers
from segmentation_pipeline.errors import DamagedFile
from segmentation_pipeline.ingest.orders.behaviour import NEXT_ORDERED, NEXT_SPEND
from segmentation_pipeline.interpretation.backtest import backtest_table
from segmentation_pipeline.pipeline.stage import SnapshotRun
from segmentation_pipeline.prediction.assigning import lacking, place
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.storage.source import source_of


def latest_backtest(
    file: CustomerFile, model: Segmentation, segment_ids: np.ndarray, run: SnapshotRun
) -> pd.DataFrame:
    """The snapshot's own, else the latest that is published, else a replay with its model."""
    if not file.orders:
        return pd.DataFrame()

    def made_on(customers: Customers, ids: np.ndarray) -> pd.DataFrame:
        if not {NEXT_SPEND, NEXT_ORDERED} <= {*customers.values} or not len(customers):
            return pd.DataFrame()
        table = backtest_table(
            customers, ids, dict(zip(model.ids.tolist(), model.names, strict=True))
        )
        days, replayed = run.source.settings.orders.horizon_days, customers.date != model.date
        return table.assign(as_of=customers.date, horizon_days=days, replayed=replayed)

    if file.orders.span.later:
        return made_on(file.customers, segment_ids)
    for date in reversed([date for date in run.store.snapshots() if date < model.date]):
        with suppress(DamagedFile):
            if (source := source_of(run.store, date)) and source.orders and source.orders.later:
                return run.store.read("backtest", date).to_pandas()
    earlier = file.orders.earlier
    if not earlier or lacking(model.encoder, earlier):
        return pd.DataFrame()
    return made_on(earlier, model.ids[place(model.fit.assigner, earlier).cluster])
