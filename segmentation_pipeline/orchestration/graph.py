"""The assets, job, sensor, schedule and resources, put together."""

import warnings
from collections.abc import Mapping

import dagster as dg

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.orchestration import assets
from segmentation_pipeline.orchestration.automation import (
    JOB,
    new_customer_files,
    outstanding_schedule,
)
from segmentation_pipeline.orchestration.io_manager import parquet_io_manager
from segmentation_pipeline.orchestration.project import Project
from segmentation_pipeline.orchestration.work import work_resource


def build_definitions(
    project: Project, loggers: Mapping[str, dg.LoggerDefinition] | None = None
) -> dg.Definitions:
    cron = project.settings().schedule.cron
    try:
        schedule = outstanding_schedule(cron)
    except dg.DagsterInvalidDefinitionError as error:
        raise InputError(f'schedule.cron is "{cron}": it must look like "0 6 * * *".') from error
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):  # partitioned checks
        found = dg.load_assets_from_package_module(assets)
    return dg.Definitions(
        assets=found,
        jobs=[dg.define_asset_job(JOB, description="One snapshot, from its file to the tables.")],
        sensors=[new_customer_files],
        schedules=[schedule],
        resources={"project": project, "work": work_resource, "io_manager": parquet_io_manager},
        loggers=loggers,
        # Steps use threads. A process for each would cost seconds in imports alone.
        executor=dg.in_process_executor,
    )
