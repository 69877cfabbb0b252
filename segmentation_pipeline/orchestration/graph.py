"""The assets, job, sensor and schedule of one history, put together."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dagster as dg

from segmentation_pipeline.orchestration.assets import build_assets, steps_resource
from segmentation_pipeline.orchestration.automation import build_schedule, build_sensor
from segmentation_pipeline.orchestration.instance import require_cluster_extra
from segmentation_pipeline.orchestration.project import Project


def build_definitions(
    config: str | Path | None = None,
    key_prefix: str | Sequence[str] | None = None,
    *,
    out: str | Path | None = None,
    upstream: Sequence[Any] = (),
) -> dg.Definitions:
    """Definitions to merge into a Dagster project, once for each history.

    `config` and `out` act as the command's options. `key_prefix` goes before every asset key and
    name. `upstream` are the project's own assets, or their keys, that make the input files.
    """
    prefix = (key_prefix,) if isinstance(key_prefix, str) else tuple(key_prefix or ())
    project = Project(str(config) if config else None, str(out) if out else None, prefix)
    return _definitions(project, _executor(project), upstream)


def standalone(project: Project) -> dg.Definitions:
    """A code location that has nothing else, so that the executor can be everyone's."""
    executor = _executor(project)
    return dg.Definitions.merge(_definitions(project, executor), dg.Definitions(executor=executor))


def command_job(config_file: str | None, out: str | None) -> dg.JobDefinition:
    project = Project(config_file, out)
    return standalone(project).resolve_job_def(project.job)


def _definitions(
    project: Project, executor: dg.ExecutorDefinition, upstream: Sequence[Any] = ()
) -> dg.Definitions:
    assets, description = (
        build_assets(project, upstream),
        "One snapshot, from its file to the tables.",
    )
    job = dg.define_asset_job(project.job, assets, description=description, executor_def=executor)
    return dg.Definitions(
        assets=assets,
        jobs=[job],
        sensors=[build_sensor(project)],
        schedules=[build_schedule(project)],
        resources={project.name("segmentation_work"): steps_resource(project)},
    )


def _executor(project: Project) -> dg.ExecutorDefinition:
    if not project.settings().execution.broker:
        return dg.in_process_executor  # steps use threads; a process for each costs seconds
    require_cluster_extra()
    from segmentation_pipeline.orchestration.workers import executor_for

    return executor_for(project)
