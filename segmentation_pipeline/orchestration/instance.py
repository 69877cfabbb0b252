"""Dagster's run history: beside the results by default, and in PostgreSQL for a cluster."""

import logging
import os
import re
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import dagster as dg
from dagster._core.instance.ref import InstanceRef

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage.store import Store, in_home, locate

DATABASE_VARIABLE = "DAGSTER_PG_URL"  # as named in cluster/dagster.yaml
_CLUSTER_MODULES = ("dagster_celery", "dagster_postgres", "redis")


def dagster_home(settings: Settings) -> Path:
    """`DAGSTER_HOME` where it is set, else a folder of ours, with our settings if it had none."""
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    if settings.execution.broker:
        ours, template = in_home("cluster"), "cluster/dagster.yaml"
    else:
        store = Store(locate(settings.output.path))
        ours, template = store.local_folder / ".dagster", "dagster.yaml"
    home = Path(os.getenv("DAGSTER_HOME") or ours).expanduser().absolute()
    home.mkdir(parents=True, exist_ok=True)
    if not (config := home / "dagster.yaml").exists():
        partial = config.with_suffix(f".{os.getpid()}")
        partial.write_bytes(files(__package__).joinpath(template).read_bytes())
        partial.replace(config)
    return home


def open_instance(settings: Settings) -> dg.DagsterInstance:
    home = dagster_home(settings)
    if not settings.execution.broker:
        return _open(home)
    require_cluster_extra()
    if DATABASE_VARIABLE in (home / "dagster.yaml").read_text() and not os.getenv(
        DATABASE_VARIABLE
    ):
        raise InputError(
            f"execution.broker needs PostgreSQL for the run history. Set {DATABASE_VARIABLE} to "
            "a URL such as postgresql://user:password@host/dagster."
        )
    instance = _open_reachable(home)
    require_database(instance)
    return instance


def _open(home: Path) -> dg.DagsterInstance:
    reference = InstanceRef.from_dir(str(home), overrides={"telemetry": {"enabled": False}})
    return dg.DagsterInstance.from_ref(reference)


def _open_reachable(home: Path) -> dg.DagsterInstance:
    from dagster_postgres.utils import DagsterPostgresException

    logging.disable(logging.WARNING)  # it logs each of its attempts to connect
    try:
        return _open(home)
    except DagsterPostgresException as error:
        cause = str(getattr(error.__cause__, "orig", error)).splitlines()[0]
        raise InputError(
            f"cannot reach PostgreSQL: {cause}. Start it, or correct {DATABASE_VARIABLE} or the "
            f"storage in {home / 'dagster.yaml'}."
        ) from error
    finally:
        logging.disable(logging.NOTSET)


def database_of(instance: dg.DagsterInstance) -> str | None:
    """The URL of the PostgreSQL database that holds the runs, if one does."""
    url = getattr(instance.run_storage, "postgres_url", None)
    return re.sub(r"^postgresql\+\w+", "postgresql", url) if url else None


def require_database(instance: dg.DagsterInstance) -> str:
    if not (url := database_of(instance)):
        raise InputError(
            f"execution.broker needs PostgreSQL, and Dagster keeps its runs in files under "
            f"{instance.root_directory}. Give the dagster.yaml there a postgres storage, or use "
            f"segmentation run and segmentation ui with {DATABASE_VARIABLE} and no DAGSTER_HOME."
        )
    return url


def require_cluster_extra() -> None:
    if not all(map(find_spec, _CLUSTER_MODULES)):
        raise InputError(
            "execution.broker needs the cluster extra. Install it from the checkout with "
            'pip install --constraint constraints.txt ".[cluster]", or remove the setting.'
        )
