"""The sensor and the UI show what is so, and the launchpad does what it is told."""

import datetime as dt
import sys

import dagster as dg
import pandas as pd
import pytest

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.orchestration.automation import ATTEMPTS
from segmentation_pipeline.orchestration.faults import fault_in
from segmentation_pipeline.orchestration.run_options import RunOptions
from segmentation_pipeline.orchestration.run_queue import PARTITION_TAG
from segmentation_pipeline.storage.stamps import Stamped
from segmentation_pipeline_tests.history.operating import files_holding
from segmentation_pipeline_tests.orchestration.deployment import (
    FEBRUARY,
    JANUARY,
    JOB,
    MARCH,
    age,
    dates,
    keep_header_only,
)
from segmentation_pipeline_tests.running import differing, published_tables, segmentation, table


def launchpad(**fields):
    return {"ops": {"raw_customers": {"config": fields}}}


def latest(deployment, asset, date):
    found = dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=[date])
    return deployment.instance.fetch_materializations(found, 1).records[0].asset_materialization


def test_refused_and_undated_files_stay_visible_until_they_are_resolved(january, months):
    twin = january.raw / f"copy_{JANUARY}.csv"
    for file in (twin, undated := january.raw / "export.csv"):
        file.write_text("a,b\n")
    keep_header_only(january.drop(months[1]))
    (request,) = january.sensed()
    assert not january.execute(request).success
    for _ in range(3):
        told = january.look().skip_message
        assert "have the same date" in told and "export.csv is skipped" in told
        assert "has a header and no rows" in told and "No new" not in told
    for file in (twin, undated, january.raw / months[1].name):
        file.unlink()
    assert january.sensed() == [] and "No new or changed file" in january.look().skip_message


def test_restoring_the_good_file_turns_the_partition_green_and_changes_nothing(january, months):
    before = published_tables(january.out)
    keep_header_only(january.raw / months[0].name)
    failed = january.execute(*january.sensed())
    (check,) = (c for c in failed.get_asset_check_evaluations() if c.check_name == "has_rows")
    assert "Export it again" in check.description == check.metadata["message"].value
    january.drop(months[0])
    assert january.execute(*january.sensed()).success
    assert january.sensed() == [] and differing(before, published_tables(january.out)) == []


def test_an_interrupted_run_is_tried_again_with_its_options_but_not_for_ever(empty, months):
    empty.drop(months[0])
    config = launchpad(ignore=["age"])
    for attempt in range(ATTEMPTS):
        (request,) = empty.sensed()
        assert not attempt or request.run_config == config
        tags = {**request.tags, PARTITION_TAG: JANUARY}
        started = dg.DagsterRun(
            JOB, run_config=config, status=dg.DagsterRunStatus.STARTED, tags=tags
        )
        empty.instance.report_run_failed(empty.instance.add_run(started))
    assert empty.sensed() == [] and f"failed {ATTEMPTS} times" in empty.look().skip_message


@pytest.mark.parametrize("first", ["selected_models", "segmentation"])
def test_an_asset_can_be_materialized_with_all_after_it(first, january):
    before, graph = published_tables(january.out), january.definitions.resolve_asset_graph()
    after = dg.AssetSelection.assets(first).downstream().resolve(graph)
    assert january.materialize(JANUARY, [key.path[-1] for key in after]).success
    assert differing(before, published_tables(january.out)) == []
    too_few = january.materialize(JANUARY, ["segmentation", "summary"])
    assert "has not run for 2026-01-31 since segmentation" in str(fault_in(too_few.all_events))


def test_the_ui_gets_the_links_that_a_late_snapshot_refreshes(january, months):
    for date, file in ((MARCH, months[2]), (FEBRUARY, months[1])):
        january.drop(file)
        assert january.materialize(date).success
    moves = table(january.out, "migrations", MARCH).groupby("cause").customers.sum()
    assert latest(january, "migrations", MARCH).metadata["stayed"].value == moves["stayed"]
    links = latest(january, "lineage", MARCH).metadata["links"].records
    assert {link.data["event"] for link in links} == {"continued"}


def test_the_launchpads_fields_apply_without_a_file_and_a_misdated_file_is_refused(january, months):
    assert january.materialize(JANUARY, config=launchpad(k=2, ignore=["age"])).success
    assert table(january.out, "summary").k[0] == 2 and "age" not in table(january.out, "customers")
    refused = january.materialize(JANUARY, config=launchpad(file=str(months[1])))
    fault = fault_in(refused.all_events)
    assert isinstance(fault, InputError) and f"is dated {FEBRUARY}" in str(fault)


def test_every_field_the_sensor_and_the_schedule_are_described(empty):
    assert all(field.description for field in RunOptions.to_fields_dict().values())
    assert all(d.description for d in (*empty.definitions.sensors, *empty.definitions.schedules))


def test_an_idle_tick_opens_no_input_and_keeps_a_small_cursor(january, months):
    assert january.sensed() == []
    opened, watching = [], True
    sys.addaudithook(lambda event, a: watching and event == "open" and opened.append(str(a[0])))
    (january.raw / months[0].name).chmod(0o600)
    january.sensed()
    assert [name for name in opened if name.startswith(str(january.raw))] == []
    for day in range(2_000):
        (january.raw / f"{dt.date(2027, 1, 1) + dt.timedelta(day)}.csv").touch()
    assert len(january.sensed()) == 2_000
    opened.clear()
    january.look()
    watching = False
    assert [
        n for n in opened if n.startswith((str(january.out), str(january.raw))) and "/." not in n
    ] == [str(january.out / "models" / "2026-01-31" / "source.json")]  # for a remembered --every
    assert len(january.cursor) < 1_000


def test_a_file_that_cannot_be_read_stops_no_later_one(january, months):
    (old := january.raw / months[0].name).unlink()
    old.symlink_to("/proc/self/mem")  # listed as a file, and every read of it fails
    age(january.drop(months[1]))
    assert dates(january.sensed()) == [FEBRUARY]
    assert f"cannot read {old}" in january.look().skip_message


def test_a_change_of_storage_class_is_no_change_of_the_file(empty):
    entry = {"ETag": '"abc"', "size": 9, "LastModified": dt.datetime(2026, 1, 1)}
    moved = entry | {"StorageClass": "GLACIER", "LastModified": dt.datetime(2026, 6, 1)}
    assert Stamped.listed(empty.raw, entry).stamp == Stamped.listed(empty.raw, moved).stamp


def test_a_refused_file_is_tried_again_once_the_settings_are_mended(empty, months):
    empty.drop(months[0])
    good = empty.config.read_text()
    empty.config.write_text(good + '[columns]\noutcomes = ["churnd"]')
    assert not empty.execute(*empty.sensed()).success
    assert empty.sensed() == []
    empty.config.write_text(good)
    assert dates(empty.sensed()) == [JANUARY]


def test_a_reading_from_before_a_column_was_ignored_is_not_published(january, months):
    graph = january.definitions.resolve_asset_graph()
    later = {key.path[-1] for key in graph.get_all_asset_keys()} - {"raw_customers"}
    assert january.materialize(JANUARY, ["raw_customers"]).success
    january.drop(months[1])
    assert january.materialize(FEBRUARY, config=launchpad(ignore=["age"])).success
    assert "ignored since" in str(fault_in(january.materialize(JANUARY, later).all_events))


def test_the_terminal_quotes_a_repeated_id_and_dagster_does_not(empty, months):
    rows = pd.read_csv(months[0]).assign(
        customer_id=lambda t: "Zyzzyva" + (t.index // 2).astype(str)
    )
    rows.to_csv(empty.raw / months[0].name, index=False)
    assert '"Zyzzyva0", rows 2 and 3' in segmentation("run", "--config", empty.config, expect=2).err
    assert files_holding(empty.out, "Zyzzyva") == []
