"""The sensor and the schedule. Both run what a folder run would, and never restate the past."""

import json
import time

import dagster as dg
from upath import UPath

from segmentation_pipeline.ingest.snapshots import scan_folder
from segmentation_pipeline.orchestration.instance import close_dead_runs
from segmentation_pipeline.orchestration.planning import Plan, Request, plan_folder
from segmentation_pipeline.orchestration.project import Project, register
from segmentation_pipeline.orchestration.work import PARTITION_TAG, run_config
from segmentation_pipeline.storage.source import stamp_of
from segmentation_pipeline.storage.store import locate

JOB = "segment_customers"
SENSOR_SECONDS = 10
QUIET_SECONDS = 60  # the schedule sees a file only once, so it goes by the file's age
UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
]


@dg.sensor(
    job_name=JOB,
    minimum_interval_seconds=SENSOR_SECONDS,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def new_customer_files(context: dg.SensorEvaluationContext, project: Project) -> dg.SensorResult:
    """Runs each new or corrected file once, when it has not changed since the previous look."""
    folder, store = locate(project.settings().input.path), project.store()
    close_dead_runs(context.instance, store)
    dated = scan_folder(folder).dated
    stamps = {str(date): " ".join(map(stamp_of, files)) for date, files in dated.items()}
    cursor = json.loads(context.cursor or "{}")
    seen, handled = cursor.get("seen", {}), cursor.get("handled", {})
    copying = [date for date, stamp in stamps.items() if seen.get(date) != stamp]
    # Later snapshots wait for an earlier one that is still arriving, so that ids follow the dates.
    running = _running(context.instance)
    ready = {
        date: stamp
        for date, stamp in stamps.items()
        if handled.get(date) != stamp and date not in running and all(date < c for c in copying)
    }
    plan = plan_folder(folder, store) if ready else Plan()
    for refusal in plan.refused:
        context.log.warning(refusal)
    requests = [request for request in plan.requests if str(request.date) in ready]
    waiting = f"Waiting for {', '.join(copying)} to stop changing." if copying else None
    register(context.instance, [*stamps, *map(str, store.published())])
    return dg.SensorResult(
        run_requests=[_run(each, f"{each.date} {stamps[str(each.date)]}") for each in requests],
        skip_reason=None if requests else waiting or f"No new or changed file in {folder}.",
        cursor=json.dumps({"seen": stamps, "handled": handled | ready}),
    )


def outstanding_schedule(cron: str) -> dg.ScheduleDefinition:
    @dg.schedule(job_name=JOB, cron_schedule=cron, default_status=dg.DefaultScheduleStatus.RUNNING)
    def outstanding_snapshots(
        context: dg.ScheduleEvaluationContext, project: Project
    ) -> list[dg.RunRequest] | dg.SkipReason:
        """Runs every dated file that is new, corrected, or not published after a failure."""
        folder = locate(project.settings().input.path)
        plan, running = plan_folder(folder, project.store()), _running(context.instance)
        due = [r for r in plan.requests if str(r.date) not in running and _is_quiet(r.file)]
        if not due:
            states = (
                f"Nothing is outstanding in {folder}: {len(plan.up_to_date)} snapshots are up to "
                f"date and {len(plan.requests)} are running or still arriving."
            )
            return dg.SkipReason(" ".join([states, *plan.refused]))
        register(context.instance, [str(request.date) for request in due])
        return [_run(request, str(request.date)) for request in due]

    return outstanding_snapshots


def _run(request: Request, key: str) -> dg.RunRequest:
    return dg.RunRequest(key, run_config(request), partition_key=str(request.date))


def _running(instance: dg.DagsterInstance) -> set[str | None]:
    runs = instance.get_runs(dg.RunsFilter(statuses=UNFINISHED))
    return {run.tags.get(PARTITION_TAG) for run in runs}


def _is_quiet(file: UPath) -> bool:
    """An object in a bucket appears only once it is whole."""
    return bool(file.protocol) or abs(time.time() - file.stat().st_mtime) > QUIET_SECONDS
