"""The sensor, the schedule and partial runs, without servers. One file, to share one first run."""

import datetime as dt
import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import dagster as dg
import pandas as pd

from segmentation_pipeline.orchestration.faults import fault_in
from segmentation_pipeline.orchestration.run_queue import (
    OUT_TAG,
    PARTITION_TAG,
    SILENT_SECONDS,
    RunQueue,
)
from segmentation_pipeline.storage.source import source_of
from segmentation_pipeline_tests.orchestration.deployment import (
    FEBRUARY,
    JANUARY,
    JOB,
    MARCH,
    dates,
    drop_last_row,
    keep_header_only,
)
from segmentation_pipeline_tests.running import differing, published_tables, table

STATUS = dg.DagsterRunStatus


def record_run(deployment, date, status, silent_for=0):
    """A run in Dagster's storage with no process behind it."""
    tags = {PARTITION_TAG: date, OUT_TAG: str(deployment.out)}
    run = deployment.instance.add_run(dg.DagsterRun(JOB, status=status, tags=tags))
    then = time.time() - silent_for
    deployment.instance.store_event(dg.EventLogEntry(None, "INFO", "last words", run.run_id, then))
    return run


def test_the_sensor_asks_for_new_files_once_each_and_oldest_first(empty, months):
    for file in reversed(months):
        empty.drop(file)
    assert dates(empty.sensed()) == [JANUARY, FEBRUARY, MARCH]
    assert "No new or changed file" in empty.look().skip_message


def test_the_sensor_waits_for_a_growing_file_and_so_do_later_ones(empty, months):
    empty.drop(months[1])
    content = months[0].read_bytes()
    for size in (100, 2_000, len(content)):
        (empty.raw / months[0].name).write_bytes(content[:size])
        tick = empty.look()
        assert not tick.run_requests and JANUARY in tick.skip_message
    assert dates(empty.look().run_requests) == [JANUARY, FEBRUARY]


def test_a_correction_is_run_once_with_the_old_settings_and_so_is_its_undoing(january, months):
    january.config.write_text(january.config.read_text() + "[select]\nk = 2\n")
    before = table(january.out, "summary").iloc[0]
    assert before.k != 2
    assert january.sensed() == [] and not january.scheduled().run_requests

    drop_last_row(january.raw / months[0].name)
    (corrected,) = january.sensed()
    assert january.scheduled().run_requests[0].run_config == corrected.run_config
    assert january.execute(corrected).success
    after = table(january.out, "summary").iloc[0]
    assert (after.rows_in, after.k) == (before.rows_in - 1, before.k)
    assert source_of(january.project.store(), dt.date(2026, 1, 31)).settings.select.k is None

    january.drop(months[0])
    (undone,) = january.sensed()
    assert undone.run_key != corrected.run_key


def test_a_correction_waits_for_the_run_of_its_date_and_so_do_later_files(january, months):
    run = record_run(january, JANUARY, STATUS.STARTING)
    drop_last_row(january.raw / months[0].name)
    january.drop(months[1])
    assert january.sensed() == []
    january.instance.report_run_failed(run)
    assert dates(january.sensed()) == [JANUARY, FEBRUARY]


def test_the_sensor_leaves_a_blocked_file_alone_until_it_changes(empty, months):
    keep_header_only(empty.drop(months[0]))
    (request,) = empty.sensed()
    assert not empty.execute(request).success
    assert empty.sensed() == []
    empty.drop(months[0])
    assert dates(empty.sensed()) == [JANUARY]


def test_files_that_come_and_go_during_ticks_fail_none(empty, months):
    empty.drop(months[0])
    flickering = [empty.raw / f"2026-05-{day}.csv" for day in range(10, 30)]
    stop = threading.Event()

    def flicker():
        while not stop.is_set():
            for change in (Path.touch, Path.unlink):
                for file in flickering:
                    change(file)

    thread = threading.Thread(target=flicker)
    thread.start()
    try:
        asked = [request for _ in range(40) for request in empty.look().run_requests]
    finally:
        stop.set()
        thread.join()
    assert dates(asked + empty.sensed()).count(JANUARY) == 1
    assert empty.sensed() == []


def test_the_schedule_runs_what_is_outstanding_and_says_why_it_skips(january, months):
    assert "1 up to date" in january.scheduled().skip_message
    january.drop(months[1]).touch()
    january.drop(months[2])
    assert "2 running or still arriving" in january.scheduled().skip_message
    january.drop(months[1])
    assert dates(january.scheduled().run_requests) == [FEBRUARY, MARCH]
    record_run(january, FEBRUARY, STATUS.STARTING)
    assert dates(january.scheduled().run_requests) == [MARCH]


def test_a_blocking_check_shows_on_its_own_partition(january, months):
    keep_header_only(january.drop(months[1]))
    assert not january.materialize(FEBRUARY).success
    check = dg.AssetCheckKey(dg.AssetKey("raw_customers"), "has_rows")
    history = january.instance.event_log_storage.get_asset_check_execution_history(check, 10)
    found = {record.partition: record.status.value for record in history}
    assert found == {JANUARY: "SUCCEEDED", FEBRUARY: "FAILED"}


def test_after_a_blocked_run_the_later_assets_alone_publish_nothing(january, months):
    (january.raw / months[0].name).write_text("customer_id,age\n")
    choice = {"config": {"file": str(january.raw / months[0].name)}}
    blocked = january.materialize(JANUARY, config={"ops": {"raw_customers": choice}})
    assert "has a header and no rows" in str(fault_in(blocked.all_events))
    before = {file: file.stat().st_mtime_ns for file in january.out.glob("[!.]*/**/*.*")}

    everything = {
        key.path[-1] for key in january.definitions.resolve_asset_graph().get_all_asset_keys()
    }
    for assets in (everything - {"raw_customers"}, {"summary"}):
        fault = fault_in(january.materialize(JANUARY, assets).all_events)
        assert f"is not there for {JANUARY}" in str(fault) and "a check blocked it" in str(fault)
    assert {file: file.stat().st_mtime_ns for file in january.out.glob("[!.]*/**/*.*")} == before


def test_the_last_assets_of_a_published_snapshot_can_be_redone_alone(january):
    before, groups = published_tables(january.out), january.definitions.resolve_asset_graph()
    last = dg.AssetSelection.groups("publishing").resolve(groups)
    (january.out / "profiles" / f"snapshot_date={JANUARY}" / "data.parquet").unlink()
    assert january.materialize(JANUARY, ["profiles", *(key.path[-1] for key in last)]).success
    assert differing(published_tables(january.out), before) == []


def test_metadata_holds_no_customer(january, months):
    (run,) = january.instance.get_runs()
    log = "".join(map(dg.serialize_value, january.instance.all_logs(run.run_id)))
    assert table(january.out, "segments").segment_name[0] in log
    assert [each for each in pd.read_csv(months[0]).customer_id if each in log] == []


def queue_of(deployment):
    return RunQueue(deployment.instance, deployment.project, deployment.project.store())


def test_the_sensor_fails_a_killed_run_and_no_other(empty):
    silent, quiet = (record_run(empty, JANUARY, STATUS.STARTED, 2 * SILENT_SECONDS) for _ in "ab")
    killed, elsewhere = (record_run(empty, JANUARY, STATUS.STARTED) for _ in "ab")
    with queue_of(empty).alive(quiet.run_id):
        (empty.out / ".locks" / f"{killed.run_id}.1.alive").touch()
        empty.look()
    found = [
        empty.instance.get_run_by_id(r.run_id).status for r in (silent, killed, quiet, elsewhere)
    ]
    assert found == [STATUS.FAILURE, STATUS.FAILURE, STATUS.STARTED, STATUS.STARTED]


def test_the_earliest_date_under_way_begins_first_and_alone(empty):
    queue = queue_of(empty)
    earlier, later = (record_run(empty, date, STATUS.STARTING) for date in (JANUARY, FEBRUARY))
    with ExitStack() as held:
        assert not queue.admit(later, held)
        empty.instance.report_run_failed(earlier)
        assert queue.admit(later, held) and queue.is_taken
    assert not queue.is_taken
    assert not queue.admit(record_run(empty, JANUARY, STATUS.STARTING), held)


def test_the_workspace_loads(empty):
    checkout = Path(__file__).parents[2]
    command = [sys.executable, "-m", "dagster", "definitions", "validate", "-w", "workspace.yaml"]
    variables = (
        os.environ | empty.project.environment() | {"DAGSTER_HOME": str(empty.out / ".dagster")}
    )
    done = subprocess.run(command, cwd=checkout, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
