"""The sensor and the schedule. Both run what a folder run would, and never restate the past."""

import datetime as dt
import hashlib
import time
from contextlib import ExitStack
from itertools import takewhile

import dagster as dg
from pydantic import BaseModel

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.snapshots import Folder, scan_folder
from segmentation_pipeline.orchestration.planning import Plan, plan_folder
from segmentation_pipeline.orchestration.project import Project, register
from segmentation_pipeline.orchestration.records import (
    STAMP_TAG,
    Failed,
    failed_snapshots,
    last_change,
)
from segmentation_pipeline.orchestration.run_options import run_config
from segmentation_pipeline.orchestration.turns import OUT_TAG, PARTITION_TAG, Turns
from segmentation_pipeline.storage.ledger import Ledger
from segmentation_pipeline.storage.publishing import finish_interrupted
from segmentation_pipeline.storage.source import Request
from segmentation_pipeline.storage.stamps import Stamped
from segmentation_pipeline.storage.store import Store, locate

JOB = "segment_customers"
SENSOR_SECONDS = 10
QUIET_SECONDS = 60  # the schedule sees a file only once, so it goes by the file's age
ATTEMPTS = 3  # a file that takes the machine down would otherwise do so for ever
WATCHED = 8  # the newest files are followed one by one, and the others together
SHOWN = 3  # problems told in full on each tick


class _Cursor(BaseModel):
    """Small however many files there are. What is published and what failed is kept elsewhere."""

    newest: dict[dt.date, str] = {}  # their stamps at the last look
    others: str = ""  # a digest of the other files' stamps
    planned: str = ""  # a digest of the files and the runs, when they were last acted on
    problems: str = ""


@dg.sensor(
    job_name=JOB,
    minimum_interval_seconds=SENSOR_SECONDS,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Runs each new or corrected file in the input folder once it has stopped changing, "
    "and tries an interrupted run again. Each tick names the files that need attention.",
)
def new_customer_files(context: dg.SensorEvaluationContext, project: Project) -> dg.SensorResult:
    try:
        return _look(context, project)
    except FileNotFoundError as error:  # the cursor stays as it was, for the next look
        return dg.SensorResult(skip_reason=f"{error.filename or error} vanished meanwhile.")
    except InputError as error:
        return dg.SensorResult(skip_reason=str(error))


def _look(context: dg.SensorEvaluationContext, project: Project) -> dg.SensorResult:
    settings, instance = project.settings(), context.instance
    path, store = locate(settings.input.path), Store(locate(settings.output.path))
    turns, folder = Turns(instance, store), scan_folder(path)
    turns.close_dead_runs()
    was = _Cursor.model_validate_json(context.cursor or "{}")
    now = _stamped(folder).model_copy(update={"planned": was.planned, "problems": was.problems})
    changing = [date for date, stamp in now.newest.items() if was.newest.get(date) != stamp]
    if now.others != was.others and len(folder.dated) > WATCHED:
        changing = list(folder.dated)
    state = _digest(now.newest, now.others, changing, folder.undated, last_change(instance, store))

    requests: list[dg.RunRequest] = []
    reason = ""
    if changing:
        reason = f"Waiting for {', '.join(map(str, changing[-WATCHED:]))} to stop changing."
    if _running(turns) or turns.is_taken:  # perhaps a folder run, about to do these very files
        reason = "Waiting for the runs under way to finish."
    elif state != was.planned:
        register(instance, [*folder.dated, *store.snapshots()])
        # Later snapshots wait for an earlier one that is arriving, so that ids follow the dates.
        whole = {
            date: folder.dated[date]
            for date in takewhile(lambda d: d not in changing, folder.dated)
        }
        plan = _plan(Folder(whole, ()), store, turns, checked=1)
        failed, problems = failed_snapshots(instance, store), list(plan.refused)
        revision = Ledger.load(store).revision
        for request in _with_restored(plan, folder, failed):
            run = _next_attempt(request, folder, failed, store, revision)
            if isinstance(run, str):
                problems.append(run)
            else:
                requests.append(run)
        problems += [f"{file.name} is skipped: its name has no date." for file in folder.undated]
        now.planned, now.problems = state, _told(problems)
    if requests and now.problems:
        context.log.warning(now.problems)
    reason = f"{now.problems} {reason}".strip() or f"No new or changed file in {path}."
    return dg.SensorResult(
        run_requests=requests,
        skip_reason=None if requests else reason,
        cursor=now.model_dump_json(),
    )


def _stamped(folder: Folder) -> _Cursor:
    stamps = {d: _digest([(f.path.name, f.stamp) for f in fs]) for d, fs in folder.dated.items()}
    newest = sorted(stamps, key=lambda d: max(file.modified for file in folder.dated[d]))[-WATCHED:]
    others = _digest([stamp for date, stamp in stamps.items() if date not in newest])
    return _Cursor(newest={date: stamps[date] for date in sorted(newest)}, others=others)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _told(problems: list[str]) -> str:
    more = [f"{len(problems) - SHOWN:,} more need attention."] if problems[SHOWN:] else []
    return " ".join([*problems[:SHOWN], *more])


def _plan(folder: Folder, store: Store, turns: Turns, checked: int = 0) -> Plan:
    with ExitStack() as held:
        if store.journal.exists() and turns.try_turn(held):
            finish_interrupted(store, has_turn=True)
    return plan_folder(folder, store, checked=checked)


def _with_restored(plan: Plan, folder: Folder, failed: dict[str, Failed]) -> list[Request]:
    """A good file that is put back is up to date, but its partition shows the bad one's failure."""
    restored = [
        Request(date, file.path, "as_published")
        for date in plan.up_to_date
        if (last := failed.get(str(date))) and last.stamp != (file := folder.dated[date][0]).stamp
    ]
    return sorted([*plan.in_order, *restored], key=lambda request: request.date)


def _next_attempt(
    request: Request, folder: Folder, failed: dict[str, Failed], store: Store, revision: int
) -> dg.RunRequest | str:
    """Or why there is none."""
    stamp, last = _file(request, folder).stamp, failed.get(str(request.date))
    if last and last.stamp == stamp and last.refusal:
        return f"{request.file.name} is not published: {last.refusal}"
    if last and last.stamp == stamp and last.attempts >= ATTEMPTS:
        return (
            f"{request.file.name} has failed {last.attempts} times. See run {last.run.run_id[:8]}."
        )
    key = f"{request.date} {stamp} {revision} {last.run.run_id if last else ''}".strip()
    return _run(request, key, stamp, last, store)


def outstanding_schedule(cron: str) -> dg.ScheduleDefinition:
    @dg.schedule(
        job_name=JOB,
        cron_schedule=cron,
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Runs every dated file that is new, corrected or not published after a "
        "failure, and rebuilds damaged tables.",
    )
    def outstanding_snapshots(
        context: dg.ScheduleEvaluationContext, project: Project
    ) -> list[dg.RunRequest] | dg.SkipReason:
        path, store = locate(project.settings().input.path), project.store()
        turns, folder = Turns(context.instance, store), scan_folder(path)
        turns.close_dead_runs()
        running, plan = _running(turns), _plan(folder, store, turns)
        failed = failed_snapshots(context.instance, store)
        outstanding = _with_restored(plan, folder, failed)
        arrived = takewhile(lambda request: _is_quiet(_file(request, folder)), outstanding)
        due = [request for request in arrived if str(request.date) not in running]
        if not due:
            states = (
                f"Nothing is outstanding in {path}: {len(plan.up_to_date)} up to date, "
                f"{len(outstanding)} running or still arriving."
            )
            return dg.SkipReason(f"{states} {_told(plan.refused)}".strip())
        register(context.instance, [request.date for request in due])
        return [
            _run(r, str(r.date), _file(r, folder).stamp, failed.get(str(r.date)), store)
            for r in due
        ]

    return outstanding_snapshots


def _run(
    request: Request, key: str, stamp: str, last: Failed | None, store: Store
) -> dg.RunRequest:
    config = run_config(request)
    if last and last.stamp == stamp and not last.refusal:  # an --ignore must survive a kill
        config = {"ops": last.run.run_config.get("ops", {})}
    tags = {OUT_TAG: str(store.root), STAMP_TAG: stamp}
    return dg.RunRequest(key, config, tags, partition_key=str(request.date))


def _file(request: Request, folder: Folder) -> Stamped:
    listed = (file for file in folder.dated.get(request.date, ()) if file.path == request.file)
    return next(listed, None) or Stamped.of(request.file)


def _running(turns: Turns) -> set[str]:
    return {run.tags[PARTITION_TAG] for run in turns.unfinished() if PARTITION_TAG in run.tags}


def _is_quiet(file: Stamped) -> bool:
    """An object in a bucket appears only once it is whole."""
    return bool(file.path.protocol) or abs(time.time() - file.modified) > QUIET_SECONDS
