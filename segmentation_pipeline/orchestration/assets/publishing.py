"""The last step, and the only one that changes what BI tools read."""

from dataclasses import replace

import dagster as dg
import pandas as pd

from segmentation_pipeline.columns import Unwanted
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.history.matching import Membership
from segmentation_pipeline.history.tables import summary_table
from segmentation_pipeline.history.transitions import Transition
from segmentation_pipeline.orchestration.assets.declaring import WorkArea, as_table, snapshot_asset
from segmentation_pipeline.orchestration.assets.history import lineage_figures, migration_figures
from segmentation_pipeline.orchestration.records import purge_runs
from segmentation_pipeline.orchestration.work import Work
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.spelling import name_key
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.damage import find_damage
from segmentation_pipeline.storage.files import read_parquet
from segmentation_pipeline.storage.ledger import Ledger
from segmentation_pipeline.storage.publishing import keep_replaced, publish
from segmentation_pipeline.storage.purging import purge_replaced
from segmentation_pipeline.storage.schemas import FORMAT_VERSION, SUMMARY, TABLES
from segmentation_pipeline.storage.upgrading import upgrade_tables

OTHER_TABLES = [name for name in TABLES if name != SUMMARY.name]
BEFORE_THE_MODEL = ("quality", "rejected_rows", "candidates", "model_labels")


@snapshot_asset("publishing", deps=["report", *(t for t in OTHER_TABLES if t != "rejected_rows")])
def summary(
    segmentation: Segmentation, rejected_rows: pd.DataFrame, work: WorkArea
) -> dg.MaterializeResult:
    """Moves the snapshot's files into place, then marks it complete."""
    store, source, ledger = work.store, work.source, Ledger.load(work.store)
    refreshed = []
    if work.staged.model(work.date).exists() or not work.is_published:
        _require_whole(work, ledger)
        refreshed = _link_following(segmentation, work)
    table = summary_table(segmentation, len(rejected_rows))
    work.stage(SUMMARY.name, table)
    codec.save(work.staged.source(work.date), source)
    if ledger.format_version < FORMAT_VERSION:
        upgrade_tables(store)
    if source.purpose != "rebuild" and not work.is_published:
        known = {name_key(option.key) for option in source.options}
        if since := [option.key for option in ledger.ignored if name_key(option.key) not in known]:
            raise InputError(
                f'"{since[0]}" has been ignored since the file of {work.date} was read. '
                "Materialize all assets of this snapshot."
            )
        ledger = replace(ledger, ignored=tuple(each for each in source.options if each.ignores))
    highest = max(ledger.highest_id, int(segmentation.ids.max()))
    Ledger(highest, ledger.ignored, ledger.revision + 1).save(work.staged)
    if source.purpose != "rebuild":
        keep_replaced(store, work.date)
        unwanted = Unwanted.of(source.settings.columns.ignore, segmentation.columns)
        purge_replaced(store, work.date, unwanted)
        purge_runs(work.instance, store, work.date, unwanted, source.run)
    publish(work.staged, store, work.date)
    work.discard_other_readings()
    for event in refreshed:
        work.instance.report_runless_asset_event(event)
    shown = table[["rows_segmented", "algorithm", "k", "structure", "decision", "refit_advised"]]
    return dg.MaterializeResult(metadata={"folder": str(store.root), "summary": as_table(shown)})


def _require_whole(work: Work, ledger: Ledger) -> None:
    """A model goes out only with all the tables that follow from it, and with unused ids."""
    for name in OTHER_TABLES:
        if name in BEFORE_THE_MODEL:
            work.stored(work.table(name), name)
        else:
            work.stored(work.staged.table(name, work.date), name, since="segmentation")
    work.stored(work.staged.report(work.date), "report", since="segmentation")
    if work.decided_at != ledger.revision:
        raise InputError(
            f"the history in {work.store.root} has changed since the ids for {work.date} were "
            "decided. Materialize segmentation and the assets after it again."
        )


def _link_following(segmentation: Segmentation, work: Work) -> list[dg.AssetMaterialization]:
    """Stage the next snapshot's links to this one. A damaged one gets them when it is rebuilt."""
    following = work.store.neighbours(work.date)[1]
    if not following or find_damage(work.store, following):
        return []
    assigned = read_parquet(work.table("assignments"), ["customer_id", "segment_id"])
    now = Membership.of(segmentation, assigned.to_pandas())
    onward, events = Transition.onward(work.store, now, following), []
    for name, table, figures in (
        ("migrations", onward.migrations(), migration_figures),
        ("lineage", onward.lineage(), lineage_figures),
    ):
        work.stage(name, table, following)
        metadata = figures(table) | {"dagster/row_count": len(table)}
        because = f"Refreshed when {work.date} was published."
        events.append(dg.AssetMaterialization(name, because, metadata, str(following)))
    return events
