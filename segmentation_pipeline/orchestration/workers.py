"""Dagster's Celery executor on Redis, and the workers that execute its steps."""

import json
import os
import socket
import warnings
from typing import Any
from urllib.parse import urlsplit

import dagster as dg
from celery import Celery, signals, states
from celery.backends.redis import RedisBackend
from dagster_celery import celery_executor
from kombu.exceptions import OperationalError

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.orchestration.project import SETTINGS_HEADER, Project
from segmentation_pipeline.settings import Execution
from segmentation_pipeline.storage.store import locate

ANSWER_SECONDS = 15  # for a server or a worker on a busy machine

_CONFIG = {
    # A worker reserves only the step that it is about to run, so idle workers get the others.
    "worker_disable_prefetch": True,
    "task_track_started": True,
    # A step is acknowledged as it starts. One still reserved after a minute lost its worker.
    "broker_transport_options": {
        "socket_connect_timeout": ANSWER_SECONDS,
        "visibility_timeout": 60,
    },
}
_projects: dict[str, Project] = {}

# Dagster declares its one task anew for each step, and Celery remarks on it each time.
warnings.filterwarnings("ignore", "Task name 'execute_plan' is already registered")


class StepResults(RedisBackend):
    """Reports a step whose worker is lost as revoked, on which the executor fails the run.

    It would otherwise wait for ever. A live worker listens on its step's channel.
    """

    def get_task_meta(self, task_id: str, cache: bool = True) -> dict[str, Any]:
        meta = super().get_task_meta(task_id, cache)
        if (
            meta["status"] == states.STARTED
            and not self.client.pubsub_numsub(_channel(task_id))[0][1]
        ):
            meta = super().get_task_meta(task_id, cache=False)  # it may have finished just now
            if meta["status"] == states.STARTED:
                meta["status"] = states.FAILURE
        if meta["status"] == states.FAILURE:
            self.mark_as_revoked(task_id, f"its worker failed: {meta['result']!r}")
            return super().get_task_meta(task_id, cache=False)
        return meta


def executor_for(project: Project) -> dg.ExecutorDefinition:
    _projects[project.job] = project
    broker = project.settings().execution.broker or ""
    options = {"broker": broker, "backend": _backend(broker), "config_source": _CONFIG}
    return celery_executor.configured(options, name=project.name("celery"))


@signals.before_task_publish.connect
def _send_settings(headers: dict[str, Any], **_: object) -> None:
    """So that a worker's own settings file has no say. The broker's URL may hold a password."""
    sent = {}
    for job, project in _projects.items():
        settings = project.settings()
        paths = {
            key: {"path": str(locate(getattr(settings, key).path))} for key in ("input", "output")
        }
        settings = settings.override(paths).model_copy(update={"execution": Execution()})
        sent[job] = settings.model_dump_json(warnings=False)
    headers[SETTINGS_HEADER] = json.dumps(sent)


def connect(broker: str) -> Celery:
    """A client, once the broker has answered."""
    if urlsplit(broker).scheme not in ("redis", "rediss"):
        raise InputError("execution.broker must be a Redis URL, such as redis://host:6379/0.")
    app = Celery(broker=broker, config_source=_CONFIG, set_as_current=False)
    with app.connection_for_write() as connection:
        try:
            connection.ensure_connection(max_retries=1)
        except OperationalError as error:
            raise InputError(
                f"cannot reach Redis at {connection.as_uri()}: {str(error).rstrip('.')}. Start it, "
                "or correct execution.broker."
            ) from error
    return app


def require_workers(broker: str) -> None:
    with connect(broker) as app:
        if not app.control.ping(timeout=ANSWER_SECONDS, limit=1):
            raise InputError(
                "no worker is listening on execution.broker. Start one with segmentation worker."
            )


def work_until_stopped(broker: str) -> None:
    """One step at a time, since each step uses all the cores."""
    from dagster_celery.app import app

    connect(broker).close()
    app.conf.update(broker_url=broker, result_backend=_backend(broker), **_CONFIG)
    listening = {}

    # Celery sends these before it marks a step started and after it stores the result.
    @signals.task_prerun.connect
    def listen(task_id: str, **_: object) -> None:
        listening[task_id] = channel = app.backend.client.pubsub()
        channel.subscribe(_channel(task_id))
        channel.get_message(timeout=ANSWER_SECONDS)

    @signals.task_postrun.connect
    def leave(task_id: str, **_: object) -> None:
        listening.pop(task_id).close()

    name = f"segmentation-{os.getpid()}@{socket.gethostname()}"
    print(f"Worker {name} is starting. Ctrl-C stops it after its current step.", flush=True)
    options = ["--concurrency=1", "--without-gossip", "--without-mingle", f"--hostname={name}"]
    app.worker_main(["--quiet", "worker", *options])


def _backend(broker: str) -> str:
    return f"{__name__}:{StepResults.__name__}+{broker}"


def _channel(task_id: str) -> str:
    return f"segmentation/alive/{task_id}"
