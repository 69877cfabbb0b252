"""Materializing snapshots from the command line, with a progress bar in place of Dagster's log."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Event, Thread
from typing import Any
from uuid import uuid4

import dagster as dg
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.history.request import Request
from segmentation_pipeline.orchestration.assets import on_step
from segmentation_pipeline.orchestration.connections import kept_connections
from segmentation_pipeline.orchestration.faults import fault_in, original
from segmentation_pipeline.orchestration.graph import command_job
from segmentation_pipeline.orchestration.instance import open_instance
from segmentation_pipeline.orchestration.project import Project
from segmentation_pipeline.orchestration.run_options import run_config
from segmentation_pipeline.orchestration.run_queue import (
    COMMAND_TAG,
    OUT_TAG,
    PARTITION_TAG,
    RunQueue,
)
from segmentation_pipeline.pipeline.stages import STAGES

Show = Callable[[str], None]
_STARTED, _SUCCEEDED = dg.DagsterEventType.STEP_START, dg.DagsterEventType.STEP_SUCCESS
_SENT = dg.DagsterEventType.ENGINE_EVENT  # a step's first says that it was submitted
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def materialize(
    project: Project, requests: Sequence[Request], console: Console
) -> Iterator[tuple[Request, InputError | None]]:
    """Run the snapshots in order. One whose input is at fault does not stop the next."""
    settings, store, command = project.settings(), project.store(), uuid4().hex
    with open_instance(settings) as instance, ExitStack() as held:
        launch = (_on_workers if settings.execution.broker else _in_this_process)(project, instance)
        queue = RunQueue(instance, project, store)
        if queue.is_taken:
            console.print(f"Waiting for another run on {store.root} to finish.")
        held.enter_context(queue.folder_lock)
        held.enter_context(queue.alive(command))
        project.register(instance, (request.date for request in requests))
        for request in requests:
            tags = {
                OUT_TAG: str(store.root),
                PARTITION_TAG: str(request.date),
                COMMAND_TAG: command,
            }
            try:
                with _bar(request, console) as show:
                    launch(run_config(request, project) | _QUIET, tags, show)
            except InputError as fault:
                yield request, fault
            else:
                yield request, None


def _in_this_process(project: Project, instance: dg.DagsterInstance) -> Callable[..., None]:
    job = command_job(project.config_file, project.out)

    def launch(config: dict[str, Any], tags: dict[str, str], show: Show) -> None:
        on_step.set(show)
        try:
            with kept_connections(instance):
                job.execute_in_process(config, instance, tags[PARTITION_TAG], tags=tags)
        except dg.Failure as failure:
            raise original(failure) from None
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None

    return launch


def _on_workers(project: Project, instance: dg.DagsterInstance) -> Callable[..., None]:
    from segmentation_pipeline.orchestration.workers import require_workers

    require_workers(project.settings().execution.broker or "")
    arguments = {"config_file": project.config_file, "out": project.out}
    job = dg.build_reconstructable_job(
        command_job.__module__, command_job.__name__, reconstructable_kwargs=arguments
    )

    def steps(tags: dict[str, str], reached: dg.DagsterEventType) -> set[str]:
        runs = instance.get_runs(dg.RunsFilter(tags=tags), limit=1)
        events = (event for run in runs for event in instance.all_logs(run.run_id, reached))
        return {event.step_key for event in events if event.step_key}

    def follow(tags: dict[str, str], show: Show, ended: Event) -> None:
        started: set[str] = set()
        while not ended.wait(1):
            for step in (now := steps(tags, _STARTED)) - started:
                show(step)
            started = now

    def launch(config: dict[str, Any], tags: dict[str, str], show: Show) -> None:
        Thread(target=partial(follow, tags, show, ended := Event()), daemon=True).start()
        try:
            result = dg.execute_job(
                job, instance, run_config=config, tags=tags, raise_on_error=True
            )
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        except dg.DagsterError:
            # A worker can be lost between taking a step and starting it.
            if lost := steps(tags, _SENT) - steps(tags, _SUCCEEDED):
                raise OSError(f"a worker stopped during {min(lost)}") from None
            raise
        finally:
            ended.set()
        if not result.success:
            failures = (e.step_failure_data.error for e in result.all_events if e.is_step_failure)
            raise fault_in(result.all_events) or RuntimeError(*map(str, failures))

    return launch


@contextmanager
def _bar(request: Request, console: Console) -> Iterator[Show]:
    """As the function that is told of each step that starts."""
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()
    started: set[str] = set()

    def show(step: str) -> None:
        started.add(step)
        progress.update(task, completed=len(started) - 1, step=step.replace("_", " "))

    step = TextColumn("{task.fields[step]}")
    with Progress(*columns, TimeElapsedColumn(), step, console=console) as progress:
        task = progress.add_task(str(request.date), total=len(STAGES), step="")
        yield show
        progress.update(task, completed=len(STAGES), step="")
