import os
import re
import signal
import socket
import sys
from dataclasses import dataclass
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest

from segmentation_pipeline.orchestration.instance import open_instance
from segmentation_pipeline.orchestration.project import Project
from segmentation_pipeline.orchestration.run_queue import OUT_TAG, PARTITION_TAG
from segmentation_pipeline.settings import load_settings
from segmentation_pipeline_tests import serving
from segmentation_pipeline_tests.orchestration.deployment import (
    FEBRUARY,
    JANUARY,
    MARCH,
    Deployment,
    dates,
)
from segmentation_pipeline_tests.running import differing, published_tables, segmentation, start
from segmentation_pipeline_tests.serving import HOST, PATIENCE, graphql, wait_for, write_settings

pytestmark = pytest.mark.cluster

APRIL = "2026-04-30"
STARTED, SUCCEEDED = dg.DagsterEventType.STEP_START, dg.DagsterEventType.STEP_SUCCESS


@dataclass(frozen=True)
class Reference:
    files: list[Path]
    out: Path

    def tables(self, *days):
        return {k: v for date in days for k, v in published_tables(self.out, date).items()}


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """Four months in one process. Only the history shows that March lacks a column, and that
    April's "PLAN" is the column "plan".
    """
    folder = tmp_path_factory.mktemp("reference")
    segmentation("generate", folder / "raw", "--rows", 300, "--snapshots", 4, "--appear", 2)
    files = sorted(folder.glob("raw/*.csv"))
    pd.read_csv(files[2]).drop(columns="monthly_spend").to_csv(files[2], index=False)
    pd.read_csv(files[3]).rename(columns={"plan": "PLAN"}).to_csv(files[3], index=False)
    config = write_settings(folder / "single.toml", folder / "raw", folder / "out")
    segmentation("run", "--config", config, expect=2)
    return Reference(files, folder / "out")


@pytest.fixture
def instance(lake):
    with open_instance(load_settings(lake.config)) as opened:
        yield opened


def runs(instance, lake):
    found = instance.get_runs(dg.RunsFilter(tags={OUT_TAG: f"s3://{lake.prefix}/out"}))
    return {run.tags[PARTITION_TAG]: run for run in found}


def times(instance, run, kind, step):
    return [e.timestamp for e in instance.all_logs(run.run_id, kind) if e.step_key == step]


def placements(instance, run):
    """The process id of the worker that took each step."""
    events = (
        e.dagster_event for e in instance.all_logs(run.run_id, dg.DagsterEventType.ENGINE_EVENT)
    )
    workers = {e.step_key: e.engine_event_data.metadata.get("Celery worker") for e in events}
    return {step: int(re.search(r"\d+", name.text)[0]) for step, name in workers.items() if name}


def test_a_folder_run_on_workers_equals_one_in_a_single_process(reference, lake, workers, instance):
    lake.upload(*reference.files)
    process = start("run", "--config", lake.config)
    _, errors = process.communicate(timeout=PATIENCE)

    assert process.returncode == 2, errors
    assert f'{MARCH}.csv lacks the column "monthly_spend"' in errors
    tables = published_tables(lake.download())
    assert differing(tables, reference.tables(JANUARY, FEBRUARY, APRIL)) == []
    assert f"summary/snapshot_date={APRIL}/data.parquet" in tables

    run = runs(instance, lake)
    assert [date for date in run if not run[date].is_success] == [MARCH]
    assert set(placements(instance, run[JANUARY]).values()) == set(workers)
    (published,) = times(instance, run[JANUARY], SUCCEEDED, "summary")
    assert published < min(times(instance, run[FEBRUARY], STARTED, "raw_customers"))


def test_a_backfill_from_the_daemon_equals_a_single_process(reference, lake, workers, instance):
    (port,) = serving.free_ports(1)
    launch = """mutation($params: LaunchBackfillParams!) {
        launchPartitionBackfill(backfillParams: $params) {__typename}}"""
    with serving.ui(lake.config, port):
        serving.stop_sensor(port)
        lake.upload(*reference.files[:2])
        Project().register(instance, [JANUARY, FEBRUARY])
        assets = graphql(port, "{assetNodes {assetKey {path}}}")["assetNodes"]
        selection = [asset["assetKey"] for asset in assets]
        params = {"assetSelection": selection, "partitionNames": [FEBRUARY, JANUARY]}
        assert "Success" in str(graphql(port, launch, params=params))
        wait_for(lambda: sum(run.is_finished for run in runs(instance, lake).values()) == 2, 2)

    assert all(placements(instance, run) for run in runs(instance, lake).values())
    assert differing(published_tables(lake.download()), reference.tables(JANUARY, FEBRUARY)) == []


def test_a_killed_worker_fails_the_run_and_publishes_nothing(reference, lake, workers, instance):
    lake.upload(reference.files[0])
    process = start("run", "--config", lake.config)
    run = wait_for(lambda: runs(instance, lake).get(JANUARY))

    def caught_in_a_late_step():
        """A worker is frozen while it is looked at, so that it cannot finish the step meanwhile."""
        assert process.poll() is None, process.communicate()
        for step, pid in placements(instance, run).items():
            if step in ("embeddings", "importances", "segments", "profiles"):
                os.killpg(pid, signal.SIGSTOP)
                if not times(instance, run, SUCCEEDED, step):
                    return workers[pid]
                os.killpg(pid, signal.SIGCONT)
        return None

    serving.kill(wait_for(caught_in_a_late_step, 0.1))
    _, errors = process.communicate(timeout=PATIENCE)

    assert process.returncode == 1 and "worker stopped" in errors
    assert runs(instance, lake)[JANUARY].is_failure
    assert not lake.download().exists()


def test_of_two_machines_that_share_only_the_bucket_one_publishes(reference, lake, tmp_path):
    """Each has a run history and locks of its own, and both start from an empty history."""
    config = write_settings(lake.config, "none", f"s3://{lake.prefix}/out")
    homes = [os.environ | {"HOME": str(tmp_path / name)} for name in "ab"]
    runs = [
        start("run", f, "--config", config, env=e)
        for f, e in zip(reference.files, homes, strict=False)
    ]
    errors = [each.communicate(timeout=PATIENCE)[1] for each in runs]
    assert sorted(each.returncode for each in runs) == [0, 2], errors
    assert "has changed since the ids" in "".join(errors)
    assert len(published_tables(lake.download())) == len(reference.tables(JANUARY))


def test_a_bucket_needs_no_cluster_and_keeps_what_a_rerun_replaces(reference, lake):
    lake.upload(reference.files[0])
    raw, out = f"s3://{lake.prefix}/raw", f"s3://{lake.prefix}/out"
    config = write_settings(lake.config, raw, out)
    segmentation("run", "--config", config)
    assert f"Up to date: {JANUARY}" in segmentation("run", "--config", config).out
    segmentation("run", "--config", config, "--restate")

    copy = lake.download()
    assert (
        differing(published_tables(copy / "replaced" / JANUARY / "1"), reference.tables(JANUARY))
        == []
    )
    assert published_tables(copy).keys() == reference.tables(JANUARY).keys()
    assert not list(copy.rglob("*.partial"))

    with open_instance(load_settings(config)) as instance:
        deployment = Deployment(config, instance)
        assert deployment.sensed() == []
        lake.upload(reference.files[1])
        assert dates(deployment.sensed()) == [FEBRUARY]


@pytest.mark.parametrize(
    "fault, told",
    [
        ("redis", "cannot reach Redis at redis://:**@"),
        ("postgres", "cannot reach PostgreSQL"),
        ("no database", "Set DAGSTER_PG_URL"),
        ("bucket", "cannot use s3://no-such-lake"),
        ("s3fs", "needs the s3 extra"),
        ("dagster_postgres", "needs the cluster extra"),
        ("no worker", "segmentation worker"),
    ],
)
def test_a_part_that_is_missing_is_named(reference, lake, broker, monkeypatch, fault, told):
    with socket.socket() as closed:
        closed.bind((HOST, 0))
        nobody = f"{HOST}:{closed.getsockname()[1]}"
        settings = lake.config.read_text()
        if fault == "redis":
            lake.config.write_text(settings.replace(broker, f"redis://:hunter2@{nobody}/0"))
        elif fault == "postgres":
            monkeypatch.setenv("DAGSTER_PG_URL", f"postgresql://dagster:hunter2@{nobody}/dagster")
        elif fault == "no database":
            monkeypatch.delenv("DAGSTER_PG_URL")
        elif fault == "dagster_postgres":
            monkeypatch.setitem(sys.modules, fault, None)
        elif fault == "s3fs":
            monkeypatch.setitem(sys.modules, fault, None)
            lake.config.write_text(settings.replace("s3://lake", "s3://other-lake"))
        elif fault == "bucket":
            lake.config.write_text(settings.replace("s3://lake", "s3://no-such-lake"))
        errors = segmentation("run", reference.files[0], "--config", lake.config, expect=2).err
    assert told in errors and "hunter2" not in errors
