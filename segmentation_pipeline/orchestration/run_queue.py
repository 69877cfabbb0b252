"""One run at a time on a history, earliest date first.

This only orders the runs. What keeps two writers apart is the ledger's revision, which publishing
checks, so a history is safe even from a machine that shares neither Dagster nor a disk.
"""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout

from segmentation_pipeline.orchestration.project import Project, sent_settings
from segmentation_pipeline.storage.publishing import folder_lock
from segmentation_pipeline.storage.store import Store

PARTITION_TAG, OUT_TAG = "dagster/partition", "segmentation/out"
BEGUN_TAG, COMMAND_TAG = "segmentation/begun", "segmentation/command"
POLL_SECONDS = 0.5
QUEUED_SECONDS = 10  # and no longer, since it may be queued behind the run that waits for it
SILENT_SECONDS = 600  # no step takes this long, so a run on another machine has then been killed

_STATUS = dg.DagsterRunStatus
_WORKING = [_STATUS.STARTED, _STATUS.CANCELING]
_UNFINISHED = [_STATUS.QUEUED, _STATUS.NOT_STARTED, _STATUS.STARTING, *_WORKING]


class RunQueue:
    def __init__(self, instance: dg.DagsterInstance, project: Project, store: Store) -> None:
        self._instance, self._project, self._out = instance, project, str(store.root)
        self._locks = store.local_folder / ".locks"
        self.folder_lock = folder_lock(store)

    @contextmanager
    def alive(self, name: str) -> Iterator[None]:
        """A marker that is there while its lock is free shows that the process was killed."""
        marker = self._locks / f"{name}.{os.getpid()}.alive"
        with FileLock(marker.with_suffix(".lock")):
            marker.touch()
            try:
                yield
            finally:
                _remove(marker)

    def admit(self, run: dg.DagsterRun, held: ExitStack) -> bool:
        """Let `run` begin, unless another has begun or comes first."""
        self.close_dead_runs()
        # A command keeps the folder across its snapshots, and those who wait for that come later.
        date = "" if self.folder_lock.is_locked else run.tags[PARTITION_TAG]
        others = [r for r in self._unfinished() if r.dagster_run.run_id != run.run_id]
        if any(BEGUN_TAG in r.dagster_run.tags or _is_before(r, date, run.run_id) for r in others):
            return False
        if sent_settings() is None:
            try:
                held.enter_context(self.folder_lock.acquire(blocking=False))
            except Timeout:
                return False
        self._instance.add_run_tags(run.run_id, {OUT_TAG: self._out, BEGUN_TAG: "true"})
        return True

    @property
    def is_taken(self) -> bool:
        return _is_locked(Path(self.folder_lock.lock_file))

    def dates_under_way(self) -> set[str]:
        return {record.dagster_run.tags[PARTITION_TAG] for record in self._unfinished()}

    def close_dead_runs(self) -> None:
        """Mark killed runs as failed. Dagster would count them as running, and queue the rest."""
        for record in self._unfinished():
            run = record.dagster_run
            markers = list(self._locks.glob(f"{run.tags.get(COMMAND_TAG, run.run_id)}.*.alive"))
            if any(_is_locked(marker.with_suffix(".lock")) for marker in markers):
                continue
            left = [marker for marker in markers if marker.exists()]
            if left or (run.status != _STATUS.QUEUED and self._is_silent(record)):
                self._instance.report_run_failed(run, "The run's process was killed.")
            for marker in left:
                _remove(marker)

    def _is_silent(self, record: dg.RunRecord) -> bool:
        run_id = record.dagster_run.run_id
        last = self._instance.get_records_for_run(run_id, limit=1, ascending=False).records
        return time.time() - (last[0].timestamp if last else _updated(record)) > SILENT_SECONDS

    def _unfinished(self) -> list[dg.RunRecord]:
        records = self._instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED))
        return [record for record in records if self._is_ours(record.dagster_run)]

    def _is_ours(self, run: dg.DagsterRun) -> bool:
        if PARTITION_TAG not in run.tags or OUT_TAG in run.tags:
            return PARTITION_TAG in run.tags and run.tags[OUT_TAG] == self._out
        first = self._project.key("raw_customers")
        return run.job_name == self._project.job or first in (run.asset_selection or ())


def _is_before(record: dg.RunRecord, date: str, run_id: str) -> bool:
    other = record.dagster_run
    if other.status == _STATUS.QUEUED and time.time() - _updated(record) > QUEUED_SECONDS:
        return False
    return (other.tags[PARTITION_TAG], other.run_id) < (date, run_id)


def _updated(record: dg.RunRecord) -> float:
    return record.update_timestamp.timestamp()


def _remove(marker: Path) -> None:
    marker.unlink(missing_ok=True)
    with suppress(OSError):  # Windows keeps a file that is open
        marker.with_suffix(".lock").unlink()


def _is_locked(file: Path) -> bool:
    if not file.exists():
        return False
    try:
        with FileLock(file, blocking=False):
            return False
    except Timeout:
        return True
