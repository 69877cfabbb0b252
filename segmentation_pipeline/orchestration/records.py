"""What Dagster's run history says of an output folder's snapshots, and taking runs out of it."""

import datetime as dt
import hashlib
import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import dagster as dg

from segmentation_pipeline.columns import Unwanted
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.orchestration.faults import fault_in, kind_of_fault
from segmentation_pipeline.orchestration.turns import OUT_TAG, PARTITION_TAG, Turns
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage.damage import find_damage
from segmentation_pipeline.storage.stamps import Stamped
from segmentation_pipeline.storage.store import Store

STAMP_TAG, IGNORED_TAG = "segmentation/stamp", "segmentation/ignored"
BUSY_SECONDS = 30
_UNSUCCESSFUL = [dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]


@dataclass(frozen=True)
class Failed:
    """The last run that read a snapshot's file, where it did not succeed."""

    run: dg.DagsterRun
    stamp: str
    attempts: int  # in a row, on this very file
    refusal: str | None  # where the input was at fault, and trying again is of no use


def attempt_stamp(file: Stamped, today: Settings) -> str:
    """What a run was given. After a refusal, only another file or settings are worth a run."""
    shaping = today.model_dump_json(
        exclude={"input": {"path"}, "output": True, "execution": True}, warnings=False
    )
    return f"{file.stamp} {hashlib.sha256(shaping.encode()).hexdigest()[:8]}"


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
            refusal = str(fault) if isinstance(fault, InputError) else None
            if (
                refusal
                and _was_damage(entries)
                and not _is_damaged(store, dt.date.fromisoformat(date))
            ):
                refusal = None
            found[date] = Failed(runs[0], stamps[0], stamps.count(stamps[0]), refusal)
    return found


def _was_damage(entries: Sequence[dg.EventLogEntry]) -> bool:
    return (
        kind_of_fault(entry.dagster_event for entry in entries if entry.dagster_event) == "damage"
    )


def _is_damaged(store: Store, date: dt.date) -> bool:
    near = [date, *store.neighbours(date)]
    return any(each and store.has_snapshot(each) and find_damage(store, each) for each in near)


def purge_runs(
    instance: dg.DagsterInstance, store: Store, date: dt.date, unwanted: Unwanted, keep: str
) -> None:
    """Delete the snapshot's runs that did not ignore these columns, since names quote values."""
    keys, turns = unwanted.ignored | unwanted.birth_dates, Turns(instance, store)
    stale = [
        run
        for run in (_runs(instance, store, str(date)) if keys else ())
        if run.run_id != keep and not keys <= set(json.loads(run.tags.get(IGNORED_TAG, "[]")))
        if instance.all_logs(run.run_id, dg.DagsterEventType.STEP_SUCCESS)
        if run.is_finished or not turns.is_running(run.run_id)
    ]
    for run in stale:
        instance.delete_run(run.run_id)
    history = Path(instance.root_directory, "history")
    # SQLite leaves deleted rows in its files until they are rewritten.
    for name in ("index", *(run.run_id for run in stale)) if stale else ():
        if (file := history / "runs" / f"{name}.db").exists():
            with closing(sqlite3.connect(file, timeout=BUSY_SECONDS)) as database:
                database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")


def _runs(instance: dg.DagsterInstance, store: Store, date: str) -> list[dg.DagsterRun]:
    """The latest first."""
    tags = {OUT_TAG: str(store.root), PARTITION_TAG: date}
    return list(instance.get_runs(dg.RunsFilter(tags=tags)))
