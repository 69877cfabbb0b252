"""The sensor and the schedule. Both run what a folder run would, and never restate the past."""

import json
import time
from itertools import takewhile

import dagster as dg
from upath import UPath

from segmentation_pipeline.ingest.snapshots import scan_folder
from segmentation_pipeline.orchestration.planning import Plan, Request, plan_folder
from segmentation_pipeline.orchestration.project import Project, register
from segmentation_pipeline.orchestration.turns import PARTITION_TAG, Turns
from segmentation_pipeline.orchestration.work import run_config
from segmentation_pipeline.storage.source import stamp_of
from segmentation_pipeline.storage.store import locate

JOB = "segment_customers"
SENSOR_SECONDS = 10
QUIET_SECONDS = 60  # the schedule sees a file only once, so it goes by the file's age


@dg.sensor(
    job_name=JOB,
    minimum_interval_seconds=SENSOR_SECONDS,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def new_customer_files(context: dg.SensorEvaluationContext, project: Project) -> dg.SensorResult:
    """Runs each new or corrected file once, when it has not changed since the previous look."""
    try:
        return _look(context, project)
    except FileNotFoundError as error:  # the cursor stays as it was, for the next look
        return dg.SensorResult(skip_reason=f"{error.filename or error} vanished meanwhile.")


def _look(context: dg.SensorEvaluationContext, project: Project) -> dg.SensorResult:
    folder, store = locate(project.settings().input.path), project.store()
    turns = Turns(context.instance, store)
    turns.close_dead_runs()
    dated = scan_folder(folder).dated
    stamps = {str(date): " ".join(map(stamp_of, files)) for date, files in dated.items()}
    register(context.instance, [*stamps, *store.published()])
    cursor = json.loads(context.cursor or "{}")
    seen, handled = cursor.get("seen", {}), cursor.get("handled", {})
    copying = [date for date, stamp in stamps.items() if seen.get(date) != stamp]
    due = {date: stamp for date, stamp in stamps.items() if handled.get(date) != stamp}
    # Later snapshots wait for an earlier one that is held up, so that ids follow the dates.
    held_up = {*copying, *(_running(turns) & due.keys())}
    ready = {date: stamp for date, stamp in due.items() if all(date < other for other in held_up)}
    if turns.is_taken:  # perhaps by a folder run, which is about to do these very files
        ready = {}
    plan = plan_folder(folder, store) if ready else Plan()
    for refusal in plan.refused:
        context.log.warning(refusal)
    requests = [request for request in plan.requests if str(request.date) in ready]
    if copying:
        reason = f"Waiting for {', '.join(copying)} to stop changing."
    elif due.keys() - ready.keys():
        reason = "Waiting for the runs under way to finish."
    else:
        reason = " ".join(plan.refused) or f"No new or changed file in {folder}."
    return dg.SensorResult(
        run_requests=[_run(each, f"{each.date} {stamps[str(each.date)]}") for each in requests],
        skip_reason=None if requests else reason,
        cursor=json.dumps({"seen": stamps, "handled": handled | ready}),
    )


def outstanding_schedule(cron: str) -> dg.ScheduleDefinition:
    @dg.schedule(job_name=JOB, cron_schedule=cron, default_status=dg.DefaultScheduleStatus.RUNNING)
    def outstanding_snapshots(
        context: dg.ScheduleEvaluationContext, project: Project
    ) -> list[dg.RunRequest] | dg.SkipReason:
        """Runs every dated file that is new, corrected, or not published after a failure."""
        folder, store = locate(project.settings().input.path), project.store()
        turns = Turns(context.instance, store)
        turns.close_dead_runs()
        plan, running = plan_folder(folder, store), _running(turns)
        arrived = takewhile(lambda request: _is_quiet(request.file), plan.requests)
        due = [request for request in arrived if str(request.date) not in running]
        if not due:
            states = (
                f"Nothing is outstanding in {folder}: {len(plan.up_to_date)} up to date, "
                f"{len(plan.requests)} running or still arriving."
            )
            return dg.SkipReason(" ".join([states, *plan.refused]))
        register(context.instance, [request.date for request in due])
        return [_run(request, str(request.date)) for request in due]

    return outstanding_snapshots


def _run(request: Request, key: str) -> dg.RunRequest:
    return dg.RunRequest(key, run_config(request), partition_key=str(request.date))


def _running(turns: Turns) -> set[str]:
    return {run.tags.get(PARTITION_TAG, "") for run in turns.unfinished()}


def _is_quiet(file: UPath) -> bool:
    """An object in a bucket appears only once it is whole."""
    return bool(file.protocol) or abs(time.time() - file.stat().st_mtime) > QUIET_SECONDS
