"""The assets, job, sensor, schedule and resources, put together."""

import warnings
from collections.abc import Mapping
from typing import Any

import dagster as dg

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.orchestration import assets
from segmentation_pipeline.orchestration.automation import (
    JOB,
    new_customer_files,
    outstanding_schedule,
)
from segmentation_pipeline.orchestration.instance import require_cluster_extra
from segmentation_pipeline.orchestration.io_manager import parquet_io_manager
from segmentation_pipeline.orchestration.project import Project
from segmentation_pipeline.orchestration.work import work_resource


def build_definitions(
    project: Project, loggers: Mapping[str, dg.LoggerDefinition] | None = None
) -> dg.Definitions:
    settings = project.settings()
    cron = settings.schedule.cron
    try:
        schedule = outstanding_schedule(cron)
    except dg.DagsterInvalidDefinitionError as error:
        raise InputError(f'schedule.cron is "{cron}": it must look like "0 6 * * *".') from error
    # Steps use threads. A process for each would cost seconds in imports alone.
    executor = _workers(project) if settings.execution.broker else dg.in_process_executor
    return _definitions(
        project, executor, sensors=[new_customer_files], schedules=[schedule], loggers=loggers
    )


def job_on_workers(config_file: str | None, out: str | None) -> dg.JobDefinition:
    """The job of a command-line run. Workers rebuild it too, so it must not open the file."""
    project = Project(config_file=config_file, out=out)
    return _definitions(project, _workers(project)).resolve_job_def(JOB)


def _workers(project: Project) -> dg.ExecutorDefinition:
    require_cluster_extra()
    from segmentation_pipeline.orchestration.cluster.executor import turn_taking_executor

    return turn_taking_executor(project)


def _definitions(project: Project, executor: dg.ExecutorDefinition, **more: Any) -> dg.Definitions:
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):  # partitioned checks
        found = dg.load_assets_from_package_module(assets)
    return dg.Definitions(
        assets=found,
        jobs=[dg.define_asset_job(JOB, description="One snapshot, from its file to the tables.")],
        resources={"project": project, "work": work_resource, "io_manager": parquet_io_manager},
        executor=executor,
        **more,
    )
