"""The `segmentation` command. Each command imports what it needs, so that `--help` is instant."""

import os
import sys

import typer

from segmentation_pipeline.cli import generate, init, run, score, ui, worker
from segmentation_pipeline.errors import InputError

INTERRUPTED = 130

app = typer.Typer(
    help="Segment customers from dated files, and publish the results as Parquet.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (run.run, ui.ui, worker.worker, score.score, init.init, generate.generate):
    app.command()(command)


def main() -> None:
    status: int | str | None = 0
    try:
        app()
    except SystemExit as stop:
        status = stop.code
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        status = 2
    except OSError as error:
        print(
            f"error: {error}. Published results are unharmed; fix that and run again.",
            file=sys.stderr,
        )
        status = 1
    if status == INTERRUPTED:
        print("Stopped. Run again to finish.", file=sys.stderr, flush=True)
        os._exit(INTERRUPTED)  # without waiting for the threads that are still computing
    sys.exit(status)
