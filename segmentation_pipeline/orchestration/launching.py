"""Materializing snapshots from the command line, with a progress bar in place of Dagster's log."""

import logging
from collections.abc import Callable, Iterator, Sequence

import dagster as dg
from filelock import Timeout
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.orchestration.automation import JOB
from segmentation_pipeline.orchestration.graph import build_definitions
from segmentation_pipeline.orchestration.instance import close_dead_runs, exclusive, open_instance
from segmentation_pipeline.orchestration.planning import Request
from segmentation_pipeline.orchestration.project import Project, register
from segmentation_pipeline.orchestration.work import run_config


class RunFailed(Exception):
    """A step failed, and not through a fault of the input."""


def materialize(
    project: Project, requests: Sequence[Request], console: Console
) -> Iterator[tuple[Request, InputError | None]]:
    """Run the snapshots in order. One whose input is at fault does not stop the next."""
    store, events = project.store(), _Events()
    job = build_definitions(project, {"console": events.logger()}).resolve_job_def(JOB)
    lock = exclusive(store)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        console.print(f"Waiting for another run on {store.root} to finish.")
        lock.acquire()
    try:
        with open_instance(store) as instance:
            close_dead_runs(instance, store)
            register(instance, (request.date for request in requests))
            for request in requests:
                with _progress(console) as progress:
                    events.show(progress, str(request.date), len(job.graph.node_defs))
                    config = run_config(request) | {"loggers": {"console": {}}}
                    result = job.execute_in_process(config, instance, str(request.date), False)
                yield request, None if result.success else _fault(result.all_events)
    finally:
        lock.release()


def _progress(console: Console) -> Progress:
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()
    step = TextColumn("{task.fields[step]}")
    return Progress(*columns, TimeElapsedColumn(), step, console=console)


class _Events(logging.Handler):
    """Turns Dagster's log into steps of a progress bar."""

    _update: Callable[..., None]

    def logger(self) -> dg.LoggerDefinition:
        logger = logging.Logger("progress")
        logger.addHandler(self)
        return dg.LoggerDefinition(lambda _: logger)

    def show(self, progress: Progress, title: str, steps: int) -> None:
        task = progress.add_task(title, total=steps, step="")
        self._update = lambda **change: progress.update(task, **change)

    def emit(self, record: logging.LogRecord) -> None:
        event = getattr(record, "dagster_meta", {}).get("dagster_event")
        if event and event.is_step_start:
            self._update(step=event.step_key.replace("_", " "))
        elif event and event.is_step_success:
            self._update(advance=1, step="")


def _fault(events: Sequence[dg.DagsterEvent]) -> InputError:
    """The input's fault that stopped a run. Any other cause is raised."""
    errors = [getattr(event.event_specific_data, "error", None) for event in events]
    error = next(filter(None, errors), None)
    while error and error.cls_name != InputError.__name__ and error.cause:
        error = error.cause
    if not error or error.cls_name in ("DagsterExecutionInterruptedError", "KeyboardInterrupt"):
        raise KeyboardInterrupt
    message = error.message.partition(": ")[2].strip()
    if error.cls_name == InputError.__name__:
        return InputError(message)
    if message.startswith("[Errno"):
        raise OSError(message)
    raise RunFailed(error.to_string())
