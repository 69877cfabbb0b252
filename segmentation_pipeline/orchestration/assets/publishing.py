"""The last step, and the only one that changes what BI tools read."""

import dagster as dg
import pandas as pd

from segmentation_pipeline.history.segmentation import Segmentation
from segmentation_pipeline.history.settling import require_current
from segmentation_pipeline.history.tables import summary_table
from segmentation_pipeline.history.tracing import Membership
from segmentation_pipeline.history.transitions import Transition
from segmentation_pipeline.orchestration.assets.declaring import WorkArea, as_table, snapshot_asset
from segmentation_pipeline.orchestration.work import Work
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.files import read_parquet
from segmentation_pipeline.storage.publishing import publish
from segmentation_pipeline.storage.schemas import SUMMARY, TABLES

OTHER_TABLES = [name for name in TABLES if name != SUMMARY.name]


@snapshot_asset("publishing", deps=["report", *(t for t in OTHER_TABLES if t != "rejected_rows")])
def summary(
    segmentation: Segmentation, rejected_rows: pd.DataFrame, work: WorkArea
) -> dg.MaterializeResult:
    """Moves the snapshot's files into place, then marks it complete."""
    if work.staged.model(work.date).exists() or not work.store.is_complete(work.date):
        _prepare_new_model(segmentation, work)
    table = summary_table(segmentation, len(rejected_rows))
    work.stage(SUMMARY.name, table)
    codec.save(work.staged.source(work.date), work.source)
    publish(work.staged, work.store, work.date)
    work.discard_other_readings()
    shown = table[["rows_segmented", "algorithm", "k", "structure", "decision"]]
    return dg.MaterializeResult(
        metadata={"folder": str(work.store.root), "summary": as_table(shown)}
    )


def _prepare_new_model(segmentation: Segmentation, work: Work) -> None:
    """A model goes out only with all its tables, and with the next snapshot's links to it."""
    for name in OTHER_TABLES:
        work.stored(work.staged.table(name, work.date), name)
    work.stored(work.staged.report(work.date), "report")
    require_current(segmentation, work.store)
    if following := work.store.neighbours(work.date)[1]:
        assigned = read_parquet(work.table("assignments"), ["customer_id", "segment_id"])
        now = Membership.of(segmentation, assigned.to_pandas())
        onward = Transition.onward(work.store, now, following)
        work.stage("migrations", onward.migrations(), following)
        work.stage("lineage", onward.lineage(), following)
