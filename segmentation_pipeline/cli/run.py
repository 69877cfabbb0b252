"""`segmentation run`."""

import datetime as dt
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from segmentation_pipeline.cli import options as shared
from segmentation_pipeline.errors import InputError

if TYPE_CHECKING:
    from segmentation_pipeline.orchestration.planning import Plan
    from segmentation_pipeline.storage.store import Store


def run(
    path: Annotated[
        str | None, Argument(metavar="[INPUT]", help="A file or a folder.  [default: data/raw]")
    ] = None,
    date: shared.Date = None,
    config: shared.Config = None,
    out: shared.Out = None,
    id_column: Annotated[str | None, Option("--id", metavar="COL", help="The id column.")] = None,
    outcome: Annotated[
        list[str] | None, Option(metavar="COL", help="Report it by segment; never cluster on it.")
    ] = None,
    ignore: Annotated[list[str] | None, Option(metavar="COL", help="Leave it out.")] = None,
    algorithm: Annotated[str | None, Option(metavar="NAME", help="Pin the algorithm.")] = None,
    k: Annotated[int | None, Option("--k", metavar="N", help="Pin the number of segments.")] = None,
    encoding: shared.Encoding = None,
    sheet: shared.Sheet = None,
    date_order: shared.DateOrder = None,
    decimal: shared.Decimal = None,
    restate: Annotated[
        bool, Option("--restate", help="Redo a folder's published snapshots with today's settings.")
    ] = False,
    accept_changes: Annotated[
        bool, Option("--accept-changes", help="Go on although rows fell or columns changed.")
    ] = False,
) -> None:
    """Segment a file, or each dated file in a folder, and publish the tables."""
    from rich.console import Console

    from segmentation_pipeline.storage.store import Store, locate

    options = shared.given(
        input=shared.reading(encoding, sheet, date_order, decimal),
        columns={"id": id_column, "outcomes": outcome, "ignore": ignore},
        select={"algorithm": algorithm, "k": k},
        history={"accept_changes": accept_changes or None},
    )
    settings = shared.settings_from(config, out, **options)
    store = Store(locate(settings.output.path))
    plan = _plan(path or settings.input.path, date.date() if date else None, store, restate)
    console, faults, published = Console(highlight=False, markup=False), list(plan.refused), []
    if plan.up_to_date:
        print(f"Up to date: {', '.join(map(str, plan.up_to_date[-12:]))}.")
    if plan.requests:
        from segmentation_pipeline.clustering.algorithms import enabled_algorithms
        from segmentation_pipeline.orchestration.launching import materialize
        from segmentation_pipeline.orchestration.project import Project
        from segmentation_pipeline.report.terminal import print_snapshot

        enabled_algorithms(settings)
        project = Project(config_file=str(config) if config else None, out=str(store.root))
        requests = [replace(request, options=options) for request in plan.requests]
        for request, fault in materialize(project, requests, console):
            if fault:
                faults.append(str(fault))
            else:
                published.append(request.date)
                print_snapshot(console, store, request.date)
    if latest := max([*published, *plan.up_to_date], default=None):
        print(f"\nTables: {store.root}\nReport: {store.report(latest)}")
    for message in faults:
        print(f"error: {message}", file=sys.stderr)
    if faults:
        raise Exit(2)


def _plan(path: str, date: dt.date | None, store: "Store", restate: bool) -> "Plan":
    from segmentation_pipeline.orchestration.planning import plan_file, plan_folder
    from segmentation_pipeline.storage.store import locate

    where = locate(path)
    if not where.exists():
        raise InputError(f"{path} does not exist. Give a customer file, or a folder of dated ones.")
    if store.root.is_file():
        raise InputError(f"{store.root} is a file. Give a folder with --out.")
    store.require_readable()
    if not where.is_dir():
        return plan_file(where, date, store)
    if date:
        raise InputError(f"--date is for one file, and {path} is a folder. Name the file.")
    plan = plan_folder(where, store, restate)
    for file in plan.undated:
        print(f"Skipped {file.name}: its name has no date.", file=sys.stderr)
    if not (plan.requests or plan.up_to_date or plan.refused):
        raise InputError(
            f"{path} has no dated customer file. Name files like customers_2026-01-31.csv, or run "
            "one file by its path."
        )
    return plan
