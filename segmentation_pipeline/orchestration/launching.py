"""Materializing snapshots from the command line, with a progress bar in place of Dagster's log."""

import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import dagster as dg
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.orchestration.automation import JOB
from segmentation_pipeline.orchestration.connections import kept_connections
from segmentation_pipeline.orchestration.faults import fault_in
from segmentation_pipeline.orchestration.graph import build_definitions
from segmentation_pipeline.orchestration.instance import open_instance
from segmentation_pipeline.orchestration.project import Project, register
from segmentation_pipeline.orchestration.run_options import run_config
from segmentation_pipeline.orchestration.turns import OUT_TAG, Turns
from segmentation_pipeline.storage.source import Request

Outcomes = Generator[tuple[Request, Sequence[dg.DagsterEvent]], None, None]


class RunFailed(Exception):
    """A step failed, and not through a fault of the input."""


def materialize(
    project: Project, requests: Sequence[Request], console: Console
) -> Iterator[tuple[Request, InputError | None]]:
    """Run the snapshots in order. One whose input is at fault does not stop the next."""
    settings = project.settings()
    launch = _on_workers if settings.execution.broker else _in_this_process
    with open_instance(settings) as instance:
        Turns(instance, project.store()).close_dead_runs()
        register(instance, (request.date for request in requests))
        with closing(launch(project, instance, requests, console)) as outcomes:
            for request, events in outcomes:
                succeeded = any(event.is_job_success for event in events)
                yield request, None if succeeded else _fault(events)


def _in_this_process(
    project: Project, instance: dg.DagsterInstance, requests: Sequence[Request], console: Console
) -> Outcomes:
    store, log = project.store(), _EventLog()
    job = build_definitions(project, {"console": log.logger()}).resolve_job_def(JOB)
    turns, tags = Turns(instance, store), {OUT_TAG: str(store.root)}
    with ExitStack() as held:
        if not turns.try_turn(held):
            console.print(f"Waiting for another run on {store.root} to finish.")
            turns.await_turn(held)
        for request in requests:
            config: dict[str, Any] = run_config(request) | {"loggers": {"console": {}}}
            with _progress(console) as progress, kept_connections():
                log.show = _bar(progress, request, job)
                result = job.execute_in_process(
                    config, instance, str(request.date), raise_on_error=False, tags=tags
                )
            yield request, result.all_events


def _on_workers(
    project: Project, instance: dg.DagsterInstance, requests: Sequence[Request], console: Console
) -> Outcomes:
    from segmentation_pipeline.orchestration.cluster.launching import run_on_workers

    with _progress(console) as progress:
        yield from run_on_workers(project, instance, requests, partial(_bar, progress))


def _progress(console: Console) -> Progress:
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()
    step = TextColumn("{task.fields[step]}")
    return Progress(*columns, TimeElapsedColumn(), step, console=console)


def _bar(
    progress: Progress, request: Request, job: dg.JobDefinition
) -> Callable[[dg.DagsterEvent], None]:
    """A new bar, as the function that moves it on."""
    task = progress.add_task(str(request.date), total=len(job.graph.node_defs), step="")
    done = set()

    def show(event: dg.DagsterEvent) -> None:
        if event.is_step_start:
            progress.update(task, step=str(event.step_key).replace("_", " "))
        elif event.is_step_success:
            done.add(event.step_key)
            progress.update(task, completed=len(done), step="")

    return show


class _EventLog(logging.Handler):
    """Picks the events out of Dagster's log."""

    show: Callable[[dg.DagsterEvent], None]

    def logger(self) -> dg.LoggerDefinition:
        logger = logging.Logger("progress")
        logger.addHandler(self)
        return dg.LoggerDefinition(lambda _: logger)

    def emit(self, record: logging.LogRecord) -> None:
        if event := getattr(record, "dagster_meta", {}).get("dagster_event"):
            self.show(event)


def _fault(events: Sequence[dg.DagsterEvent]) -> InputError:
    """The input's fault that stopped a run. Any other cause is raised."""
    if fault := fault_in(events):
        if isinstance(fault, InputError):
            return fault
        raise fault
    errors = [getattr(event.event_specific_data, "error", None) for event in events]
    error = next(filter(None, errors), None)
    while error and error.cause:
        error = error.cause
    if not error or error.cls_name in ("DagsterExecutionInterruptedError", "KeyboardInterrupt"):
        raise KeyboardInterrupt
    message = error.message.partition(": ")[2].strip()
    if message.startswith("[Errno") or error.cls_name == "WorkerLostError":
        raise OSError(message)
    raise RunFailed(error.to_string())
