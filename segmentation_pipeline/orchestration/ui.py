"""Dagster's webserver and daemon, on this machine only."""

import os
import sys
from typing import NoReturn

from segmentation_pipeline.ingest.snapshots import scan_folder
from segmentation_pipeline.orchestration.graph import build_definitions
from segmentation_pipeline.orchestration.instance import dagster_home, open_instance
from segmentation_pipeline.orchestration.project import Project, register
from segmentation_pipeline.storage.store import locate

HOST = "127.0.0.1"


def serve(project: Project, port: int) -> NoReturn:
    """Become `dagster dev`, so that signals reach it and it stops its own children."""
    build_definitions(project)  # a fault in the settings is told here, not buried in its log
    store, folder = project.store(), locate(project.settings().input.path)
    with open_instance(store) as instance:
        register(instance, [*scan_folder(folder).dated, *store.published()])
    environment = os.environ | project.environment() | {"DAGSTER_HOME": str(dagster_home(store))}
    command = ["dagster", "dev", "--module-name", "segmentation_pipeline.definitions"]
    command += ["--host", HOST, "--port", str(port), "--log-level", "warning"]
    print(
        f"Starting Dagster at http://{HOST}:{port}, watching {folder}. Ctrl-C stops it.", flush=True
    )
    os.execve(sys.executable, [sys.executable, "-W", "ignore", "-m", *command], environment)
