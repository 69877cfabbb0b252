"""Dagster's run history for an output folder, and the lock that lets one run at a time use it."""

import hashlib
import os
import time
from importlib.resources import files
from pathlib import Path

import dagster as dg
from filelock import BaseFileLock, FileLock, Timeout

from segmentation_pipeline.storage.store import Store

OUT_TAG = "segmentation/out"
SILENT_SECONDS = 20  # a live run is without the lock only for moments, at its start and end


def _local_folder(store: Store) -> Path:
    if store.is_local:
        return Path(store.root.path)
    name = hashlib.sha256(str(store.root).encode()).hexdigest()[:16]
    return Path.home() / ".segmentation-pipeline" / name


def dagster_home(store: Store) -> Path:
    """`DAGSTER_HOME` where it is set, else a folder of ours beside the results."""
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    home = Path(os.getenv("DAGSTER_HOME") or _local_folder(store) / ".dagster")
    home.mkdir(parents=True, exist_ok=True)
    if not (config := home / "dagster.yaml").exists():
        partial = config.with_suffix(f".{os.getpid()}")
        partial.write_bytes(files(__package__).joinpath("dagster.yaml").read_bytes())
        partial.replace(config)
    return home


def open_instance(store: Store) -> dg.DagsterInstance:
    return dg.DagsterInstance.from_config(str(dagster_home(store)))


def exclusive(store: Store) -> BaseFileLock:
    """Held for a whole run. The system releases it if the process is killed."""
    _local_folder(store).mkdir(parents=True, exist_ok=True)
    return FileLock(_local_folder(store) / ".lock", is_singleton=True)


def close_dead_runs(instance: dg.DagsterInstance, store: Store) -> None:
    """Mark killed runs as failed. Dagster would count them as running, and queue the rest."""
    started = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED], tags={OUT_TAG: str(store.root)})
    try:
        with exclusive(store).acquire(blocking=False):
            for run in instance.get_runs(started):
                last = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
                if not last or time.time() - last[0].timestamp > SILENT_SECONDS:
                    instance.report_run_failed(run, "The run's process was killed.")
    except Timeout:
        return  # a live run holds the lock
