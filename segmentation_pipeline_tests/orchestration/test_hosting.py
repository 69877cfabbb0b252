"""Our definitions inside somebody else's Dagster project, and a run history that stays small."""

import dagster as dg
import pytest

from segmentation_pipeline.definitions import build_definitions
from segmentation_pipeline.orchestration import records
from segmentation_pipeline.orchestration.run_queue import PARTITION_TAG
from segmentation_pipeline_tests.orchestration.deployment import FEBRUARY, JANUARY, MARCH, dates
from segmentation_pipeline_tests.running import table
from segmentation_pipeline_tests.serving import write_settings


@dg.asset
def summary():
    return 1


@dg.asset(partitions_def=dg.DynamicPartitionsDefinition(name="snapshots"))
def orders():
    return 2


@pytest.fixture
def merged(empty):
    host = dg.Definitions(
        assets=[summary, orders],
        jobs=[dg.define_asset_job("segment_customers", [orders])],
        resources={"io_manager": dg.mem_io_manager, "project": "theirs", "work": "theirs"},
        executor=dg.multiprocess_executor,
    )
    other = write_settings(empty.folder / "trade.toml", "raw", "trade", algorithms=["kmeans"])
    retail = build_definitions(config=empty.config, key_prefix="retail", upstream=[summary])
    return dg.Definitions.merge(host, retail, build_definitions(other, ["b2b", "trade"]))


def test_two_histories_join_a_host_and_each_job_runs_only_its_own(merged, empty, months):
    dg.Definitions.validate_loadable(merged)
    raw = merged.resolve_asset_graph().get(dg.AssetKey(["retail", "raw_customers"]))
    assert raw.parent_keys == {summary.key}
    empty.drop(months[0])
    for prefix, out in (("retail", "out"), ("b2b_trade", "trade")):
        sensor, cursor = merged.resolve_sensor_def(f"{prefix}_new_customer_files"), None
        for _ in ("sees the file", "finds it unchanged"):
            reference = {"definitions": merged, "instance_ref": empty.instance.get_ref()}
            with dg.build_sensor_context(empty.instance, cursor, **reference) as context:
                tick = sensor.evaluate_tick(context)
            cursor = tick.cursor
        (request,) = tick.run_requests
        job = merged.resolve_job_def(f"{prefix}_segment_customers")
        result = job.execute_in_process(request.run_config, empty.instance, request.partition_key)
        made = {event.asset_key.path[0] for event in result.get_asset_materialization_events()}
        assert made == {prefix.partition("_")[0]} and len(table(empty.folder / out, "summary")) == 1
    assert empty.instance.get_dynamic_partitions("snapshots") == []


def test_an_unrelated_run_with_a_date_partition_stalls_nothing(empty, months):
    tags = {PARTITION_TAG: "2026-01-01"}
    empty.instance.add_run(dg.DagsterRun("nightly", status=dg.DagsterRunStatus.STARTED, tags=tags))
    empty.drop(months[0])
    assert dates(requests := empty.sensed()) == [JANUARY]
    assert empty.execute(*requests).success


def test_partitions_are_listed_in_date_order(empty):
    for date in (MARCH, JANUARY, FEBRUARY):
        empty.project.register(empty.instance, [date])
    assert empty.instance.get_dynamic_partitions("snapshots") == [JANUARY, FEBRUARY, MARCH]


def test_old_runs_go_and_their_partitions_stay_materialized(january, months, monkeypatch):
    monkeypatch.setattr(records, "KEPT_RUNS", 1)
    for date, file in ((FEBRUARY, months[1]), (MARCH, months[2])):
        january.drop(file)
        assert january.materialize(date).success
    left = {run.tags[PARTITION_TAG] for run in january.instance.get_runs()}
    assert FEBRUARY not in left and MARCH in left
    assert len(list(january.out.glob(".dagster/history/runs/*-*.db"))) == len(left)
    made = january.instance.get_materialized_partitions(dg.AssetKey("segments"))
    assert made == {JANUARY, FEBRUARY, MARCH}
