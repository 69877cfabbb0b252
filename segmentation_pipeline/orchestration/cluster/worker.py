"""A process that executes steps, one at a time, since each step uses all the cores."""

import os
import socket
from contextlib import ExitStack

from celery import signals
from dagster_celery.tasks import create_task

from segmentation_pipeline.orchestration.cluster.broker import connect
from segmentation_pipeline.orchestration.instance import open_instance, require_database
from segmentation_pipeline.orchestration.locks import DatabaseLocks
from segmentation_pipeline.orchestration.project import Project


def work_until_stopped(project: Project, broker: str) -> None:
    app = connect(broker)
    with open_instance(project.settings()) as instance:
        locks = DatabaseLocks(require_database(instance))
    os.environ.update(project.environment())
    create_task(app)
    held = ExitStack()

    # Celery sends these before it marks a step started and after it stores the result. So a
    # started step whose lock is free has lost its worker.
    @signals.task_prerun.connect
    def hold(task_id: str, **_: object) -> None:
        held.enter_context(locks.attempt(task_id))

    @signals.task_postrun.connect
    def release(**_: object) -> None:
        held.close()

    name = f"segmentation-{os.getpid()}@{socket.gethostname()}"
    print(f"Worker {name} is starting. Ctrl-C stops it after its current step.", flush=True)
    options = ["--concurrency=1", "--without-gossip", "--without-mingle", f"--hostname={name}"]
    app.worker_main(["--quiet", "worker", *options])
