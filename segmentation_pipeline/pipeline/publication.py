"""From a finished work area to a published snapshot: the only change that BI tools ever see."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from segmentation_pipeline.columns import Unwanted
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.history.transitions import Transition
from segmentation_pipeline.pipeline.stages import membership
from segmentation_pipeline.pipeline.work_area import WorkArea
from segmentation_pipeline.spelling import name_key
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.damage import find_damage
from segmentation_pipeline.storage.ledger import Ledger
from segmentation_pipeline.storage.publishing import keep_replaced, publish
from segmentation_pipeline.storage.purging import purge_drafts, purge_replaced
from segmentation_pipeline.storage.schemas import SUMMARY, TABLES
from segmentation_pipeline.storage.source import Option
from segmentation_pipeline.storage.upgrading import upgrade_tables

BEFORE_THE_MODEL = ("quality", "rejected_rows", "candidates", "model_labels")


@dataclass(frozen=True)
class Refreshed:
    """A table of the next snapshot, which links it to this one."""

    name: str
    date: dt.date
    table: pd.DataFrame


def publish_snapshot(work: WorkArea, purge: Callable[[Unwanted], None]) -> list[Refreshed]:
    """`purge` takes columns out of whatever else remembers this snapshot's earlier runs."""
    store, source, segmentation = work.store, work.source, work.value("segmentation")
    ledger, refreshed = Ledger.load(store), []
    revision = ledger.revision
    if work.staged.model(work.date).exists() or not work.is_published:
        _require_whole(work)
        refreshed, revision = _links_onward(work), work.decided_at
    for each in refreshed:
        work.stage(each.name, each.table, each.date)
    codec.save(work.staged.source(work.date), source)
    highest = max(ledger.highest_id, int(segmentation.ids.max()))
    Ledger(highest, _ignored(work, ledger), revision + 1, source.run).save(work.staged)
    if revision == ledger.revision:  # else it is about to be refused
        upgrade_tables(store)
        if source.purpose != "rebuild":
            unwanted = Unwanted.of(source.settings.columns.ignore, segmentation.columns)
            keep_replaced(store, work.date)
            purge_replaced(store, work.date, unwanted)
            purge_drafts(store, unwanted)
            purge(unwanted)
    publish(work.staged, store, work.date, revision)
    return refreshed


def _require_whole(work: WorkArea) -> None:
    """A model goes out only with all the tables that follow from it."""
    files = {name: work.staged.table(name, work.date) for name in TABLES if name != SUMMARY.name}
    files |= {name: work.table_file(name) for name in BEFORE_THE_MODEL}
    for name, file in (files | {"report": work.staged.report(work.date)}).items():
        if not file.exists() and work.is_published:
            raise InputError(
                f"{name} has not run for {work.date} since segmentation did. Materialize "
                "segmentation with all the assets after it."
            )
        work.stored(file, name)


def _ignored(work: WorkArea, ledger: Ledger) -> tuple[Option, ...]:
    if work.source.purpose == "rebuild" or work.is_published:
        return ledger.ignored
    known = {name_key(option.key) for option in work.source.options}
    if since := [option.key for option in ledger.ignored if name_key(option.key) not in known]:
        raise InputError(
            f'"{since[0]}" has been ignored since the file of {work.date} was read. Materialize '
            "all assets of this snapshot."
        )
    return tuple(option for option in work.source.options if option.ignores)


def _links_onward(work: WorkArea) -> list[Refreshed]:
    """A damaged snapshot gets its links when it is rebuilt."""
    following = work.store.neighbours(work.date)[1]
    if not following or find_damage(work.store, following):
        return []
    onward = Transition.onward(work.store, membership(work.value("segmentation"), work), following)
    return [
        Refreshed("migrations", following, onward.migrations()),
        Refreshed("lineage", following, onward.lineage()),
    ]
