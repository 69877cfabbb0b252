"""The Celery application that runs and workers share."""

from typing import Any
from urllib.parse import urlsplit

from celery import Celery
from dagster_celery.defaults import broker_transport_options
from dagster_celery.executor import CeleryExecutor
from dagster_celery.make_app import make_app
from kombu.exceptions import OperationalError

from segmentation_pipeline.errors import InputError

ANSWER_SECONDS = 15  # for a server or a worker on a busy machine

_CONFIG = {
    # A worker reserves only the step that it is about to run, so idle workers get the others.
    "worker_disable_prefetch": True,
    "task_track_started": True,
    "broker_transport_options": {
        **broker_transport_options,
        "socket_connect_timeout": ANSWER_SECONDS,
        # A step is acknowledged as it starts. One still reserved after a minute lost its worker.
        "visibility_timeout": 60,
    },
}


def celery_options(broker: str) -> dict[str, Any]:
    return {"broker": broker, "backend": broker, "config_source": _CONFIG}


def connect(broker: str) -> Celery:
    """The application, once its broker has answered."""
    if urlsplit(broker).scheme not in ("redis", "rediss"):
        raise InputError("execution.broker must be a Redis URL, such as redis://host:6379/0.")
    app = make_app(CeleryExecutor.for_cli(**celery_options(broker)).app_args())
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
