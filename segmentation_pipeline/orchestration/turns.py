"""Whose turn it is: one run at a time may use an output folder's history, earliest date first."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

import dagster as dg

from segmentation_pipeline.orchestration.locks import locks_for
from segmentation_pipeline.storage.store import Store

OUT_TAG, PARTITION_TAG = "segmentation/out", "dagster/partition"
POLL_SECONDS = 0.5
SILENT_SECONDS = 20  # a live run is without its lock only for moments, at its start and end

# How long an earlier run that holds no lock yet is waited for. A queued one is not for long, since
# it may be queued behind the run that waits. A starting one has its imports to do.
_GRACE_SECONDS = {
    dg.DagsterRunStatus.QUEUED: 10,
    dg.DagsterRunStatus.NOT_STARTED: SILENT_SECONDS,
    dg.DagsterRunStatus.STARTING: 180,
    dg.DagsterRunStatus.STARTED: SILENT_SECONDS,
    dg.DagsterRunStatus.CANCELING: 0,
}
_TURN = "turn"
_has_turn = ContextVar("has_turn", default=False)  # a folder run keeps it across its snapshots


class Turns:
    def __init__(self, instance: dg.DagsterInstance, store: Store) -> None:
        self._instance, self._out = instance, str(store.root)
        self._locks = locks_for(instance, store)

    @contextmanager
    def running(self, run_id: str) -> Iterator[None]:
        """Show that this run is alive, and which folder it works on."""
        with ExitStack() as held:
            held.callback(self._locks.retire, run_id)
            while not self._take(run_id, held):  # someone is looking at the lock
                time.sleep(POLL_SECONDS)
            self._instance.add_run_tags(run_id, {OUT_TAG: self._out})
            yield

    def is_running(self, run_id: str) -> bool:
        return self._locks.is_held(run_id)

    @property
    def is_taken(self) -> bool:
        return self._locks.is_held(_TURN)

    def try_turn(self, held: ExitStack, date: str = "") -> bool:
        """Take the turn until `held` closes, unless it is taken or a run before `date` is due."""
        if _has_turn.get():
            return True
        if any(self._is_before(record, date) for record in self._unfinished()):
            return False
        if not self._take(_TURN, held):
            return False
        _has_turn.set(True)
        held.callback(_has_turn.set, False)
        return True

    def await_turn(self, held: ExitStack, date: str = "") -> None:
        while not self.try_turn(held, date):
            time.sleep(POLL_SECONDS)

    def unfinished(self) -> list[dg.DagsterRun]:
        """The runs that work on this folder, or have not yet said which they work on."""
        return [record.dagster_run for record in self._unfinished()]

    def close_dead_runs(self) -> None:
        """Mark killed runs as failed. Dagster would count them as running, and queue the rest."""
        for run in self.unfinished():
            begun = run.status in (dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING)
            if not begun or OUT_TAG not in run.tags or self.is_running(run.run_id):
                continue
            last = self._instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
            if not last or time.time() - last[0].timestamp > SILENT_SECONDS:
                self._instance.report_run_failed(run, "The run's process was killed.")
                self._locks.retire(run.run_id)

    def _unfinished(self) -> list[dg.RunRecord]:
        records = self._instance.get_run_records(dg.RunsFilter(statuses=list(_GRACE_SECONDS)))
        return [r for r in records if r.dagster_run.tags.get(OUT_TAG, self._out) == self._out]

    def _is_before(self, record: dg.RunRecord, date: str) -> bool:
        run = record.dagster_run
        if run.tags.get(PARTITION_TAG, date) >= date:
            return False
        age = abs(time.time() - record.update_timestamp.timestamp())
        return age < _GRACE_SECONDS[run.status] or self.is_running(run.run_id)

    def _take(self, name: str, held: ExitStack) -> bool:
        with ExitStack() as attempt:
            if taken := attempt.enter_context(self._locks.attempt(name)):
                held.push(attempt.pop_all())
        return taken
