"""An asset for each stage, partitioned by snapshot date."""

import datetime as dt
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from contextvars import ContextVar
from functools import partial
from typing import Any

import dagster as dg

from segmentation_pipeline.columns import Unwanted
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.orchestration import records
from segmentation_pipeline.orchestration.connections import kept_connections
from segmentation_pipeline.orchestration.faults import as_failure
from segmentation_pipeline.orchestration.metadata import check_results, check_specs, describe
from segmentation_pipeline.orchestration.project import Project, sent_settings
from segmentation_pipeline.orchestration.run_options import RunOptions
from segmentation_pipeline.orchestration.run_queue import (
    BEGUN_TAG,
    PARTITION_TAG,
    POLL_SECONDS,
    RunQueue,
)
from segmentation_pipeline.parallel import one_native_thread
from segmentation_pipeline.pipeline.publication import publish_snapshot
from segmentation_pipeline.pipeline.stage import Stage
from segmentation_pipeline.pipeline.stages import STAGES
from segmentation_pipeline.pipeline.work_area import WorkArea
from segmentation_pipeline.quality.checks import Blocked
from segmentation_pipeline.storage.publishing import finish_interrupted
from segmentation_pipeline.storage.schemas import TABLES

RETRY_SECONDS = 3
on_step: ContextVar[Callable[[str], None]] = ContextVar("on_step", default=lambda _: None)


class Steps:
    """What the steps of one run share in one process."""

    def __init__(
        self, project: Project, instance: dg.DagsterInstance, run: dg.DagsterRun, held: ExitStack
    ) -> None:
        self._project, self._instance, self._run, self._held = project, instance, run, held
        self._work: WorkArea | None = None
        # Dagster's contexts outlive the run, and would keep its customers in memory.
        held.callback(setattr, self, "_work", None)

    def execute(self, stage: Stage, options: RunOptions | None) -> Iterator[Any]:
        on_step.get()(stage.name)
        key = self._project.key(stage.name)
        with as_failure():
            work = self._work = self._work or self._await_work_area()
            if options:
                request = options.request(work.date, work.today, work.store)
                self._tag(records.stamp_tag(request.origin, work.today))
                work.begin(request)
            try:
                value = work.run(stage.name)
            except Blocked as blocked:
                yield from check_results(stage.name, blocked)
                raise
            if options:
                unwanted = Unwanted.of(
                    work.source.settings.columns.ignore, value.file.customers.columns
                )
                self._tag(records.ignored_tag(unwanted))
            if stage.name == "summary":
                self._publish(work)
            yield dg.MaterializeResult(asset_key=key, metadata=describe(stage.name, value, work))
            yield from check_results(stage.name, value)

    def _await_work_area(self) -> WorkArea:
        work = WorkArea(self._project.settings(), _date_of(self._run), self._run.run_id)
        queue = RunQueue(self._instance, self._project, work.store)
        if self._run.is_finished:
            raise InputError("the run that sent this step has stopped.")
        if sent_settings() is None:
            self._held.enter_context(queue.alive(self._run.run_id))
            self._held.enter_context(kept_connections(self._instance, but_for=self._run.run_id))
        while BEGUN_TAG not in self._run.tags and not queue.admit(self._run, self._held):
            if sent_settings() is not None:  # the run ahead needs this worker
                raise dg.RetryRequested(max_retries=10**6, seconds_to_wait=RETRY_SECONDS)
            time.sleep(POLL_SECONDS)
        finish_interrupted(work.store)
        self._held.enter_context(one_native_thread())
        return work

    def _publish(self, work: WorkArea) -> None:
        instance, keep = self._instance, work.source.run
        purge = partial(records.purge_runs, instance, work.store, work.date, keep=keep)
        for each in publish_snapshot(work, purge):
            because = f"Refreshed when {work.date} was published."
            metadata = describe(each.name, each.table, work)
            key = self._project.key(each.name)
            event = dg.AssetMaterialization(key, because, metadata, str(each.date))
            instance.report_runless_asset_event(event)
        records.prune_runs(instance, work.store, self._run)

    def _tag(self, tags: dict[str, str]) -> None:
        self._instance.add_run_tags(self._run.run_id, tags)


def steps_resource(project: Project) -> dg.ResourceDefinition:
    @dg.resource(description="The run's work area, in the output folder.")
    def steps(context: dg.InitResourceContext) -> Iterator[Steps]:
        assert context.run is not None and context.instance is not None
        with ExitStack() as held:
            yield Steps(project, context.instance, context.run, held)

    return steps


def build_assets(project: Project, upstream: Sequence[Any]) -> list[dg.AssetsDefinition]:
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):  # partitioned checks
        return [_asset(project, stage, upstream) for stage in STAGES.values()]


def _asset(project: Project, stage: Stage, upstream: Sequence[Any]) -> dg.AssetsDefinition:
    resource, key, metadata = project.name("segmentation_work"), project.key(stage.name), {}
    if table := TABLES.get(stage.name):
        columns = [dg.TableColumn(f.name, str(f.type), f.meaning) for f in table.fields]
        metadata["dagster/column_schema"] = dg.TableSchema(columns)

    def first(context: dg.AssetExecutionContext, config: RunOptions) -> Iterator[Any]:
        yield from getattr(context.resources, resource).execute(stage, config)

    def later(context: dg.AssetExecutionContext) -> Iterator[Any]:
        yield from getattr(context.resources, resource).execute(stage, None)

    # Dagster looks up each edge in every run. Whatever is selected with it, publishing comes last.
    parents = stage.upstream if stage.name == "summary" else STAGES.parents(stage)
    spec = dg.AssetSpec(
        key,
        deps=[project.key(name) for name in parents] or upstream,
        description=stage.description,
        group_name=project.name(stage.group),
        metadata=metadata,
        partitions_def=project.partitions,
    )
    return dg.multi_asset(
        name=key.to_python_identifier(),
        specs=[spec],
        check_specs=check_specs(stage.name, key, project.partitions),
        required_resource_keys={resource},
        pool=project.name("segmentation"),  # limited to one run in our dagster.yaml
    )(later if stage.upstream else first)


def _date_of(run: dg.DagsterRun) -> dt.date:
    name = run.tags.get(PARTITION_TAG, "")
    try:
        if str(date := dt.date.fromisoformat(name)) == name:  # 20260131 would not sort as a date
            return date
    except ValueError:
        pass
    raise InputError("a run needs one partition, named like 2026-01-31.")
