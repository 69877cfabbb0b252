"""Several snapshots at once from the command line, each run in a thread of this process."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from threading import Thread

import dagster as dg
from dagster._core.execution.api import execute_run_iterator

from segmentation_pipeline.orchestration.cluster.broker import require_workers
from segmentation_pipeline.orchestration.graph import job_on_workers
from segmentation_pipeline.orchestration.project import Project
from segmentation_pipeline.orchestration.run_options import run_config
from segmentation_pipeline.orchestration.turns import OUT_TAG, PARTITION_TAG
from segmentation_pipeline.storage.source import Request

Events = list[dg.DagsterEvent]
Show = Callable[[dg.DagsterEvent], None]
Watch = Callable[[Request, dg.JobDefinition], Show]

AT_ONCE = 4  # snapshots, where dagster.yaml sets no limit
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def run_on_workers(
    project: Project, instance: dg.DagsterInstance, requests: Sequence[Request], watch: Watch
) -> Iterator[tuple[Request, Events]]:
    """Each request's events, in order. `watch` gives the function that sees them as they come."""
    require_workers(project.settings().execution.broker or "")
    job = dg.build_reconstructable_job(
        job_on_workers.__module__,
        job_on_workers.__name__,
        reconstructable_kwargs={"config_file": project.config_file, "out": project.out},
    )
    queue = instance.get_concurrency_config().run_queue_config
    at_once = queue.max_concurrent_runs if queue and queue.max_concurrent_runs > 0 else AT_ONCE
    under_way: deque[tuple[Request, dg.DagsterRun, Future[Events]]] = deque()
    try:
        for number, request in enumerate(requests, 1):
            # Created here, in date order, so that each run sees the earlier ones from its start.
            run = instance.create_run_for_job(
                job.get_definition(),
                run_config=run_config(request) | _QUIET,
                tags={PARTITION_TAG: str(request.date), OUT_TAG: str(project.store().root)},
                job_code_origin=job.get_python_origin(),
            )
            events = execute_run_iterator(job, run, instance)
            show = watch(request, job.get_definition())
            under_way.append((request, run, _in_background(events, show)))
            while under_way and (len(under_way) == at_once or number == len(requests)):
                oldest, _, future = under_way[0]
                ended = future.result()
                under_way.popleft()
                yield oldest, ended
    finally:  # Ctrl-C, or a failure that is not the input's: later snapshots must not go ahead
        for _, run, future in under_way:
            if not future.done():
                instance.report_run_canceled(run, "The command that started this run stopped.")


def _in_background(events: Iterator[dg.DagsterEvent], show: Show) -> Future[Events]:
    """Follow a run in a thread that, unlike a pool's, does not keep the process from ending."""
    future: Future[Events] = Future()

    def follow() -> None:
        seen = []
        try:
            for event in events:
                show(event)
                seen.append(event)
        except Exception as error:
            future.set_exception(error)
        else:
            future.set_result(seen)

    Thread(target=follow, daemon=True).start()
    return future
