"""The `segmentation` command. Each command imports what it needs, so that `--help` is instant."""

import atexit
import gc
import os
import sqlite3
import sys

import typer

from segmentation_pipeline.cli import (
    animate,
    export,
    forget,
    generate,
    init,
    run,
    score,
    sql,
    ui,
    worker,
)
from segmentation_pipeline.errors import InputError

INTERRUPTED = 130
_FULL = "No space left on the output folder's disk, or it cannot be written to"
_READ_ONLY = "Dagster's run history in the output folder is read-only"
_SQLITE_FAULTS = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_IOERR: _FULL,
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: _READ_ONLY,
}

app = typer.Typer(
    help="Segment customers from their orders or their table, and publish the results as Parquet.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
COMMANDS = (
    run.run,
    export.export,
    sql.sql,
    score.score,
    forget.forget,
    init.init,
    ui.ui,
    worker.worker,
    animate.animate,
    generate.generate,
)
for command in COMMANDS:
    app.command()(command)


def _machine_fault(error: BaseException | None) -> str | None:
    """What went wrong with a disk or a connection. Anything else is a bug, and shows as one."""
    if error is None or isinstance(error, OSError):
        return str(error) if error else None
    if isinstance(error, sqlite3.Error):  # which holds Dagster's run history
        return _SQLITE_FAULTS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
    return _machine_fault(error.__cause__)


def main() -> None:
    status: int | str | None = 0
    # The imports make a million long-lived objects, which take a third of a second to scan once.
    gc.set_threshold(2_000_000, 20, 100)
    try:
        app()
    except SystemExit as stop:
        status = stop.code
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        status = 2
    except Exception as error:
        if not (cause := _machine_fault(error)):
            raise
        print(f"error: {cause}. Nothing is lost; fix that and run again.", file=sys.stderr)
        status = 1
    if status == INTERRUPTED:
        print("Stopped. Run again to finish.", file=sys.stderr, flush=True)
        os._exit(INTERRUPTED)  # without waiting for the threads that are still computing
    atexit.register(gc.freeze)  # spares the last collection, of memory about to be freed anyway
    sys.exit(status)
