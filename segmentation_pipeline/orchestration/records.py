"""What Dagster's run history says of an output folder's snapshots, and taking runs out of it."""

import datetime as dt
import hashlib
import json
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import dagster as dg

from segmentation_pipeline.columns import Unwanted
from segmentation_pipeline.errors import DamagedFile, InputError
from segmentation_pipeline.ingest.sources.origin import Origin
from segmentation_pipeline.orchestration.connections import BUSY_SECONDS
from segmentation_pipeline.orchestration.faults import fault_in
from segmentation_pipeline.orchestration.instance import our_homes
from segmentation_pipeline.orchestration.run_queue import OUT_TAG, PARTITION_TAG
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage.damage import find_damage
from segmentation_pipeline.storage.store import Store

STAMP_TAG, IGNORED_TAG = "segmentation/stamp", "segmentation/ignored"
BACKFILL_TAG = "dagster/backfill"
KEPT_RUNS = 20  # each has its charts, at some 3 MB
_UNSUCCESSFUL = [dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]


@dataclass(frozen=True)
class Failed:
    """The last run that read a snapshot's file, where it did not succeed."""

    run: dg.DagsterRun
    stamp: str
    attempts: int  # in a row, on this very file
    refusal: str | None  # where the input was at fault, and trying again is of no use


def stamp_tag(file: Origin, today: Settings) -> dict[str, str]:
    """What a run was given. After a refusal, only another file or settings are worth a run."""
    shaping = today.model_dump_json(
        exclude={"input": {"path"}, "output": True, "execution": True}, warnings=False
    )
    return {STAMP_TAG: f"{file.stamp} {hashlib.sha256(shaping.encode()).hexdigest()[:8]}"}


def ignored_tag(unwanted: Unwanted) -> dict[str, str]:
    keys = sorted(unwanted.ignored | unwanted.birth_dates)
    return {IGNORED_TAG: json.dumps(keys, ensure_ascii=False)} if keys else {}


def last_change(instance: dg.DagsterInstance, store: Store) -> str:
    """Differs whenever a run on this folder has begun or ended."""
    ours = dg.RunsFilter(tags={OUT_TAG: str(store.root)})
    records = instance.get_run_records(ours, limit=1, order_by="update_timestamp")
    return " ".join(f"{each.dagster_run.run_id} {each.dagster_run.status}" for each in records)


def failed_snapshots(instance: dg.DagsterInstance, store: Store) -> dict[str, Failed]:
    ours = dg.RunsFilter(statuses=_UNSUCCESSFUL, tags={OUT_TAG: str(store.root)})
    found = {}
    for date in {run.tags.get(PARTITION_TAG, "") for run in instance.get_runs(ours)}:
        runs = [run for run in _runs(instance, store, date) if STAMP_TAG in run.tags]
        stamps = [
            run.tags[STAMP_TAG] for run in takewhile(lambda r: r.status in _UNSUCCESSFUL, runs)
        ]
        if stamps:
            entries = instance.all_logs(runs[0].run_id, dg.DagsterEventType.STEP_FAILURE)
            fault = fault_in(entry.dagster_event for entry in entries if entry.dagster_event)
            mended = isinstance(fault, DamagedFile) and not _is_damaged(
                store, dt.date.fromisoformat(date)
            )
            refusal = str(fault) if isinstance(fault, InputError) and not mended else None
            found[date] = Failed(runs[0], stamps[0], stamps.count(stamps[0]), refusal)
    return found


def _is_damaged(store: Store, date: dt.date) -> bool:
    near = [date, *store.neighbours(date)]
    return any(each and store.has_snapshot(each) and find_damage(store, each) for each in near)


def purge_runs(
    instance: dg.DagsterInstance, store: Store, date: dt.date, unwanted: Unwanted, keep: str
) -> None:
    """Delete the snapshot's runs that did not ignore these columns, since names quote values."""
    keys = unwanted.ignored | unwanted.birth_dates
    stale = [
        run
        for run in (_runs(instance, store, str(date)) if keys else ())
        if run.is_finished and run.run_id != keep
        if not keys <= set(json.loads(run.tags.get(IGNORED_TAG, "[]")))
        if instance.all_logs(run.run_id, dg.DagsterEventType.STEP_SUCCESS)
    ]
    for run in stale:
        _delete(instance, run)
    if stale:
        _compact(instance)


def purge_mentions(instance: dg.DagsterInstance, store: Store, ids: Sequence[str]) -> None:
    """Delete the runs that quote one of these ids: in a filter or, from version 1, in a fault."""
    quoted = re.compile("|".join(rf"""['"]{re.escape(each)}\\?['"]""" for each in ids))
    faults = {dg.DagsterEventType.STEP_FAILURE, dg.DagsterEventType.ASSET_CHECK_EVALUATION}
    stale = [
        run
        for run in instance.get_runs(dg.RunsFilter(tags={OUT_TAG: str(store.root)}))
        if quoted.search(str(run.run_config))
        or (not run.is_success and quoted.search(str(instance.all_logs(run.run_id, faults))))
    ]
    for run in stale:
        _retire(instance, run)
    if stale:
        _compact(instance)


def _compact(instance: dg.DagsterInstance) -> None:
    """SQLite leaves deleted rows in a file until it is rewritten."""
    index = _log_file(instance, "index")
    for file in filter(Path.exists, (index, index.parent.with_suffix(".db"))):
        with closing(sqlite3.connect(file, timeout=BUSY_SECONDS)) as database:
            database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")


def prune_runs(instance: dg.DagsterInstance, store: Store, current: dg.DagsterRun) -> None:
    """In a run history of our own, keep the latest runs, and of older ones only what they made."""
    if Path(instance.root_directory) not in our_homes(store):
        return
    runs = instance.get_runs(dg.RunsFilter(tags={OUT_TAG: str(store.root)}))
    backfill, seen = current.tags.get(BACKFILL_TAG, ""), set()
    for at, run in enumerate(runs):
        is_last = (date := run.tags.get(PARTITION_TAG)) not in seen
        seen.add(date)
        in_use = not run.is_finished or run.tags.get(BACKFILL_TAG) == backfill
        if at < KEPT_RUNS or in_use or (is_last and not run.is_success):
            continue
        _retire(instance, run)


def _retire(instance: dg.DagsterInstance, run: dg.DagsterRun) -> None:
    """Delete it, and leave its partition materialized."""
    date = run.tags.get(PARTITION_TAG)
    made = instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
    _delete(instance, run)
    for key in {entry.get_dagster_event().asset_key for entry in made}:
        left = dg.AssetRecordsFilter(key, asset_partitions=[str(date)]) if key else None
        if key and left and not instance.fetch_materializations(left, 1).records:
            instance.report_runless_asset_event(dg.AssetMaterialization(key, partition=date))


def _delete(instance: dg.DagsterInstance, run: dg.DagsterRun) -> None:
    instance.delete_run(run.run_id)
    emptied = _log_file(instance, run.run_id)
    for file in emptied.parent.glob(f"{emptied.name}*"):
        file.unlink(missing_ok=True)


def _log_file(instance: dg.DagsterInstance, name: str) -> Path:
    return Path(instance.root_directory, "history", "runs", f"{name}.db")


def _runs(instance: dg.DagsterInstance, store: Store, date: str) -> list[dg.DagsterRun]:
    """The latest first."""
    tags = {OUT_TAG: str(store.root), PARTITION_TAG: date}
    return list(instance.get_runs(dg.RunsFilter(tags=tags)))
