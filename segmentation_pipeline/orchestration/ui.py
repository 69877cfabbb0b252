"""Dagster's webserver and daemon, on this machine only."""

import os
import signal
import socket
import sys
from typing import NoReturn

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.snapshots import scan_folder
from segmentation_pipeline.orchestration.graph import build_definitions
from segmentation_pipeline.orchestration.instance import dagster_home, open_instance
from segmentation_pipeline.orchestration.project import Project, register
from segmentation_pipeline.storage.publishing import finish_interrupted
from segmentation_pipeline.storage.store import locate

HOST = "127.0.0.1"


def serve(project: Project, port: int) -> NoReturn:
    """Become `dagster dev`, so that signals reach it and it stops its own children."""
    _require_free(port)
    build_definitions(project)  # a fault in the settings is told here, not buried in its log
    settings = project.settings()
    store, folder = project.store(), locate(settings.input.path)
    if settings.execution.broker:
        from segmentation_pipeline.orchestration.cluster.broker import connect

        connect(settings.execution.broker).close()
    store.require_writable()
    finish_interrupted(store)
    with open_instance(settings) as instance:
        register(instance, [*scan_folder(folder).dated, *store.snapshots()])
    home = {"DAGSTER_HOME": str(dagster_home(settings))}
    environment = os.environ | project.environment() | home
    command = ["dagster", "dev", "--module-name", "segmentation_pipeline.definitions"]
    command += ["--host", HOST, "--port", str(port), "--log-level", "warning"]
    print(
        f"Starting Dagster at http://{HOST}:{port}, watching {folder}. Ctrl-C stops it.", flush=True
    )
    # A shell starts a background job with SIGINT ignored, and Dagster treats SIGTERM the same way.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execve(sys.executable, [sys.executable, "-W", "ignore", "-m", *command], environment)


def _require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(f"cannot use port {port}: {cause}. Choose another with --port.") from error
