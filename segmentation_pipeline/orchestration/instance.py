"""Dagster's run history: beside the results by default, and in PostgreSQL for a cluster."""

import logging
import os
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import dagster as dg

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage.files import write_bytes
from segmentation_pipeline.storage.store import Store, in_home, locate

DATABASE_VARIABLE = "DAGSTER_PG_URL"  # as named in cluster.yaml
_CLUSTER_MODULES = ("dagster_celery", "dagster_postgres", "redis")


def our_homes(store: Store) -> tuple[Path, Path]:
    """For one machine, and for a cluster."""
    return store.local_folder / ".dagster", in_home("cluster")


def dagster_home(settings: Settings) -> Path:
    """`DAGSTER_HOME` where it is set, else a folder of ours, with our settings if it had none."""
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    if settings.execution.broker:
        ours, template = in_home("cluster"), "cluster.yaml"
    else:
        ours, template = our_homes(Store(locate(settings.output.path)))[0], "dagster.yaml"
    home = Path(os.getenv("DAGSTER_HOME") or ours).expanduser().absolute()
    home.mkdir(parents=True, exist_ok=True)
    if not (config := home / "dagster.yaml").exists():
        write_bytes(locate(config), files(__package__).joinpath(template).read_bytes())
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
    if not hasattr(instance.run_storage, "postgres_url"):
        raise InputError(
            f"execution.broker needs PostgreSQL, and Dagster keeps its runs in files under {home}. "
            "Give the dagster.yaml there a postgres storage, or use segmentation run and "
            f"segmentation ui with {DATABASE_VARIABLE} and no DAGSTER_HOME."
        )
    return instance


def _open(home: Path) -> dg.DagsterInstance:
    return dg.DagsterInstance.local_temp(str(home), overrides={"telemetry": {"enabled": False}})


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


def require_cluster_extra() -> None:
    if not all(map(find_spec, _CLUSTER_MODULES)):
        raise InputError(
            "execution.broker needs the cluster extra. Install it from the checkout with "
            'pip install --constraint constraints.txt ".[cluster]", or remove the setting.'
        )
