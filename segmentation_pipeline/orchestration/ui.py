"""Dagster's webserver, daemon and code server, on this machine only."""

import json
import os
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.orchestration.graph import standalone
from segmentation_pipeline.orchestration.instance import dagster_home, open_instance
from segmentation_pipeline.orchestration.project import Project
from segmentation_pipeline.pipeline.watching import watch
from segmentation_pipeline.storage.publishing import finish_interrupted

HOST, MODULE = "127.0.0.1", "segmentation_pipeline.definitions"
STOP_SECONDS = 30


def serve(project: Project, port: int) -> None:
    """Until Ctrl-C or SIGTERM. If one of the three processes ends, so do the others."""
    _require_free(port)
    standalone(project)  # a fault in the settings is told here, not buried in a log
    settings = project.settings()
    store, folder = project.store(), settings.input.path
    if settings.execution.broker:
        from segmentation_pipeline.orchestration.workers import connect

        connect(settings.execution.broker).close()
    store.require_writable()
    finish_interrupted(store)
    watched = watch(folder, settings.orders.every, store)
    dated = {} if watched.every else watched.folder.dated
    with open_instance(settings) as instance:
        project.register(instance, [*dated, *store.snapshots()])
    home = {"DAGSTER_HOME": str(dagster_home(settings)), "PYTHONWARNINGS": "ignore"}
    # To see which periods have changed, the sensor and the schedule read the whole order list.
    patience = {f"DAGSTER_{each}_GRPC_TIMEOUT_SECONDS": "3600" for each in ("SENSOR", "SCHEDULE")}
    environment = patience | os.environ | project.environment() | home

    stopped: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: stopped.append(number))
    print(
        f"Starting Dagster at http://{HOST}:{port}, watching {folder}. Ctrl-C stops it.", flush=True
    )
    with tempfile.TemporaryDirectory() as private, ExitStack() as running:
        code, workspace = Path(private, "code"), Path(private, "workspace.yaml")
        location = {"grpc_server": {"socket": str(code), "location_name": MODULE}}
        workspace.write_text(json.dumps({"load_from": [location]}))
        processes: list[subprocess.Popen[bytes]] = []

        def start(program: str, *arguments: object) -> None:
            path = Path(sysconfig.get_path("scripts"), program)
            command = [str(path if path.exists() else program), *map(str, arguments)]
            processes.append(
                subprocess.Popen([*command, "--log-level", "warning"], env=environment)
            )
            running.callback(_stop, processes[-1])

        def wait(done: bool = False) -> bool:
            time.sleep(0 if done else 0.2)
            return not (done or stopped) and all(each.poll() is None for each in processes)

        start("dagster", "code-server", "start", "--socket", code, "--module-name", MODULE)
        while wait(code.exists()):
            pass
        start("dagster-daemon", "run", "--workspace", workspace)
        start(
            "dagster-webserver",
            "--workspace",
            workspace,
            "--host",
            HOST,
            "--port",
            port,
            "--dagster-log-level",
            "warning",
        )
        while wait():
            pass
    if not stopped:
        sys.exit("error: one of Dagster's processes ended. Its last words are above.")


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.send_signal(signal.SIGINT)
    try:
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()


def _require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(f"cannot use port {port}: {cause}. Choose another with --port.") from error
