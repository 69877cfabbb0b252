"""The sensor and the schedule. Both run what a folder run would, and never restate the past."""

import datetime as dt
import hashlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

import dagster as dg
from pydantic import BaseModel

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.history.request import Request
from segmentation_pipeline.ingest.sharing import reading_once
from segmentation_pipeline.ingest.snapshots import Folder
from segmentation_pipeline.ingest.sources.files import Files
from segmentation_pipeline.ingest.sources.origin import Origin
from segmentation_pipeline.orchestration.project import Project
from segmentation_pipeline.orchestration.records import (
    STAMP_TAG,
    Failed,
    failed_snapshots,
    last_change,
    stamp_tag,
)
from segmentation_pipeline.orchestration.run_options import run_config
from segmentation_pipeline.orchestration.run_queue import OUT_TAG, RunQueue
from segmentation_pipeline.pipeline.periods import plan_periods
from segmentation_pipeline.pipeline.planning import Plan, Wanted, plan_folder
from segmentation_pipeline.pipeline.watching import Watched, watch
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage.ledger import Ledger
from segmentation_pipeline.storage.publishing import finish_interrupted
from segmentation_pipeline.storage.store import Store, locate

SENSOR_SECONDS = 10
QUIET_SECONDS = 60  # the schedule sees a file only once, so it goes by the file's age
ATTEMPTS = 3  # a file that takes the machine down would otherwise do so for ever
WATCHED = 8  # the newest files are followed one by one, and the others together
RECHECK_SECONDS = 60
_UNDATED = "its name has no date. For an order list, set `every` under [orders]."
SHOWN = 3  # problems told in full on each tick


class _Cursor(BaseModel):
    """Small however many files there are. What is published and what failed is kept elsewhere."""

    newest: dict[dt.date, str] = {}  # their stamps at the last look
    others: str = ""  # a digest of the other files' stamps
    planned: str = ""  # a digest of the files and the runs, when they were last acted on
    problems: str = ""
    recheck: float | None = None  # when to see whether they were mended in the output folder


def build_sensor(project: Project) -> dg.SensorDefinition:
    @dg.sensor(
        name=project.name("new_customer_files"),
        job_name=project.job,
        minimum_interval_seconds=SENSOR_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Runs each new or corrected file in the input folder once it has stopped "
        "changing, and tries an interrupted run again. Each tick names files that need attention.",
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        try:
            return _look(context, project)
        except FileNotFoundError as error:  # the cursor stays as it was, for the next look
            return dg.SensorResult(skip_reason=f"{error.filename or error} vanished meanwhile.")
        except InputError as error:
            return dg.SensorResult(skip_reason=str(error))

    return sensor


def _look(context: dg.SensorEvaluationContext, project: Project) -> dg.SensorResult:
    settings, instance = project.settings(), context.instance
    path, store = settings.input.path, Store(locate(settings.output.path))
    queue, watched = RunQueue(instance, project, store), watch(path, settings.orders.every, store)
    queue.close_dead_runs()
    if watched.single and not watched.single.stamp:
        return dg.SensorResult(skip_reason="The input is a database, which the schedule reads.")
    folder = Folder({dt.date.min: watched.exports}, ()) if watched.every else watched.folder
    was = _Cursor.model_validate_json(context.cursor or "{}")
    now = was.model_copy(update=_stamped(folder).model_dump(include={"newest", "others"}))
    changing = [date for date, stamp in now.newest.items() if was.newest.get(date) != stamp]
    if now.others != was.others and len(folder.dated) > WATCHED:
        changing = list(folder.dated)
    skipped = [f"{each.name} is skipped: {_UNDATED}" for each in folder.undated]
    state = _digest(
        now.newest,
        now.others,
        changing,
        skipped,
        folder.unready,
        settings,
        last_change(instance, store),
    )

    requests: list[dg.RunRequest] = []
    reason = ""
    if changing:
        what = "the order list" if watched.every else ", ".join(map(str, changing[-WATCHED:]))
        reason = f"Waiting for {what} to stop changing."
    # Perhaps it is a folder run, about to do these very files.
    if queue.dates_under_way() or queue.is_taken:
        reason = "Waiting for the runs under way to finish."
    elif state != was.planned or (was.recheck and was.recheck < time.time()):
        # Later snapshots wait for an earlier one that is arriving, so that ids follow the dates.
        whole = {
            date: folder.dated[date]
            for date in takewhile(lambda d: d not in changing, folder.dated)
        }
        arrived = Watched(None, Folder(whole, (), folder.unready), watched.every if whole else None)
        plan = _plan(arrived, settings, store, checked=1)
        dates = [each.date for each in plan.in_order] if watched.every else folder.dated
        project.register(instance, [*dates, *store.snapshots()])
        problems, revision = list(plan.refused), Ledger.load(store).revision
        for each in _outstanding(plan, instance, store, settings):
            if problem := each.problem():
                problems.append(problem)
            else:
                key = f"{each.request.date} {each.stamp} {revision} {each.after}"
                requests.append(each.run(key.strip(), project, store))
        now.recheck = time.time() + RECHECK_SECONDS if problems else None
        now.planned, now.problems = state, _told([*problems, *skipped])
    if requests and now.problems:
        context.log.warning(now.problems)
    reason = f"{now.problems} {reason}".strip() or f"No new or changed file in {path}."
    return dg.SensorResult(
        run_requests=requests,
        skip_reason=None if requests else reason,
        cursor=now.model_dump_json(),
    )


def _stamped(folder: Folder) -> _Cursor:
    stamps = {d: _digest([(f.name, f.stamp) for f in fs]) for d, fs in folder.dated.items()}
    newest = sorted(stamps, key=lambda d: max(file.modified for file in folder.dated[d]))[-WATCHED:]
    others = _digest([stamp for date, stamp in stamps.items() if date not in newest])
    return _Cursor(newest={date: stamps[date] for date in sorted(newest)}, others=others)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _told(problems: list[str]) -> str:
    more = [f"{len(problems) - SHOWN:,} more need attention."] if problems[SHOWN:] else []
    return " ".join([*problems[:SHOWN], *more])


def _plan(watched: Watched, settings: Settings, store: Store, checked: int = 0) -> Plan:
    finish_interrupted(store, wait=False)
    if not watched.every:
        return plan_folder(watched.folder, store, checked=checked)
    try:
        with reading_once():
            return plan_periods(watched.exports, watched.every, settings, store, Wanted(), checked)
    except InputError as error:
        return Plan(refused=[str(error)])


@dataclass(frozen=True)
class _Outstanding:
    request: Request
    stamp: str
    failed: Failed | None  # the last run, where it failed on this very file and these settings
    after: str  # the last run that failed at all

    def problem(self) -> str | None:
        """Why the sensor does not run it."""
        name, last = self.request.origin.name, self.failed
        if last and last.refusal:
            return f"{name} is not published: {last.refusal}"
        if last and last.attempts >= ATTEMPTS:
            return f"{name} has failed {last.attempts} times. See run {last.run.run_id[:8]}."
        return None

    def run(self, key: str, project: Project, store: Store) -> dg.RunRequest:
        config = run_config(self.request, project)
        if self.failed and not self.failed.refusal:  # an --ignore must survive a kill
            config = {"ops": self.failed.run.run_config.get("ops", {})}
        tags = {OUT_TAG: str(store.root), STAMP_TAG: self.stamp}
        return dg.RunRequest(key, config, tags, partition_key=str(self.request.date))


def _outstanding(
    plan: Plan, instance: dg.DagsterInstance, store: Store, settings: Settings
) -> Iterator[_Outstanding]:
    """Also an up-to-date snapshot whose rerun was interrupted, or whose good file was put back."""
    failed = failed_snapshots(instance, store)
    red = [
        Request(d, origin, "as_published")
        for d, origin in plan.up_to_date.items()
        if str(d) in failed
    ]
    for request in sorted([*plan.in_order, *red], key=lambda request: request.date):
        last, stamp = failed.get(str(request.date)), stamp_tag(request.origin, settings)[STAMP_TAG]
        same = last if last and last.stamp == stamp else None
        if not (same and same.refusal and request in red):
            yield _Outstanding(request, stamp, same, last.run.run_id if last else "")


def build_schedule(project: Project) -> dg.ScheduleDefinition:
    def schedule(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        settings, instance = project.settings(), context.instance
        path, store = settings.input.path, Store(locate(settings.output.path))
        queue = RunQueue(instance, project, store)
        watched = watch(path, settings.orders.every, store)
        if watched.single and not watched.single.stamp:  # a database, as it is today
            watched = replace(watched, folder=Folder({dt.date.today(): (watched.single,)}, ()))
        queue.close_dead_runs()
        running, plan = queue.dates_under_way(), _plan(watched, settings, store)
        outstanding = list(_outstanding(plan, instance, store, settings))
        arrived = takewhile(lambda each: _is_quiet(each.request.origin), outstanding)
        due = [each for each in arrived if str(each.request.date) not in running]
        if not due:
            states = (
                f"Nothing is outstanding in {path}: {len(plan.up_to_date)} up to date, "
                f"{len(outstanding)} running or still arriving."
            )
            return dg.SkipReason(f"{states} {_told(plan.refused)}".strip())
        project.register(instance, [each.request.date for each in due])
        return [each.run(str(each.request.date), project, store) for each in due]

    cron = project.settings().schedule.cron
    try:
        return dg.schedule(
            cron,
            name=project.name("outstanding_snapshots"),
            job_name=project.job,
            default_status=dg.DefaultScheduleStatus.RUNNING,
            description="Takes a database's snapshot, runs every dated file or period that is new, "
            "corrected or not published after a failure, and rebuilds damaged tables.",
        )(schedule)
    except dg.DagsterInvalidDefinitionError as error:
        raise InputError(f'schedule.cron is "{cron}": it must look like "0 6 * * *".') from error


def _is_quiet(origin: Origin) -> bool:
    """An object in a bucket appears only once it is whole."""
    is_object = "://" in str(origin) and not (isinstance(origin, Files) and origin.parts[1:])
    return is_object or abs(time.time() - origin.modified) > QUIET_SECONDS
