"""`segmentation run`."""

import datetime as dt
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from segmentation_pipeline.cli import options as shared
from segmentation_pipeline.errors import InputError

if TYPE_CHECKING:
    from segmentation_pipeline.pipeline.planning import Plan
    from segmentation_pipeline.settings import Overrides, Settings
    from segmentation_pipeline.storage.source import Request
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
    algorithm: Annotated[
        str | None, Option(metavar="NAME|auto", help="Pin the algorithm, or lift the pin.")
    ] = None,
    k: Annotated[
        str | None,
        Option("--k", metavar="N|auto", help="Pin the number of segments, or lift the pin."),
    ] = None,
    refit: Annotated[
        bool, Option("--refit", help="Fit afresh this once; in a folder, the latest snapshot.")
    ] = False,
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
    from segmentation_pipeline.report.remembered import pin_lines, still_stored_lines
    from segmentation_pipeline.storage.store import Store, locate

    options = shared.given(
        input=shared.reading(encoding, sheet, date_order, decimal),
        columns={"id": id_column, "outcomes": outcome, "ignore": ignore},
        select={"algorithm": algorithm, "k": int(k) if k and k.isdecimal() else k},
    )
    settings = shared.settings_from(config, out, **options)
    store, day = Store(locate(settings.output.path)), date.date() if date else None
    plan = _plan(path or settings.input.path, day, store, restate, refit)
    if plan.up_to_date:
        print(f"Up to date: {', '.join(map(str, plan.up_to_date[-12:]))}.")
        if not plan.requests:
            _say(pin_lines(store, plan.up_to_date[-1], shared.settings_from(config, out)))
            if options:
                print("The options changed nothing. To apply them to these, add --restate.")
    plan = replace(plan, requests=[_with(each, options, accept_changes) for each in plan.requests])
    published, faults = _execute(plan, config, settings, store) if plan.in_order else ([], [])
    if latest := max([*published, *plan.up_to_date], default=None):
        _say(still_stored_lines(store, settings, latest))
        report = f"\nReport: {store.report(latest)}" if store.report(latest).exists() else ""
        print(f"\nTables: {store.root}{report}")
    for message in dict.fromkeys([*plan.refused, *faults]):
        print(f"error: {message}", file=sys.stderr)
    if plan.refused or faults:
        raise Exit(2)


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        print("".join(c if c.isprintable() else " " for c in line))


def _with(request: "Request", options: "Overrides", accept_changes: bool) -> "Request":
    from segmentation_pipeline.storage.stamps import digest_of

    accepted = digest_of(request.file) if accept_changes else None
    return replace(request, options=options, accepted_digest=accepted)


def _execute(
    plan: "Plan", config: Path | None, settings: "Settings", store: "Store"
) -> tuple[list[dt.date], list[str]]:
    """The snapshots that were published, and why the others were not."""
    store.require_writable()
    from rich.console import Console

    from segmentation_pipeline.clustering.algorithms import enabled_algorithms
    from segmentation_pipeline.orchestration.launching import materialize
    from segmentation_pipeline.orchestration.project import Project
    from segmentation_pipeline.report.terminal import print_snapshot

    enabled_algorithms(settings)
    console, published, faults = Console(highlight=False, markup=False), [], []
    project = Project(config_file=str(config) if config else None, out=str(store.root))
    for request, fault in materialize(project, plan.in_order, console):
        if fault:
            faults.append(str(fault))
            continue
        published.append(request.date)
        if request in plan.rebuilds:
            print(f"Rebuilt {request.date}, which had a damaged or missing table.")
        else:
            print_snapshot(console, store, request.date)
    return published, faults


def _plan(path: str, date: dt.date | None, store: "Store", restate: bool, refit: bool) -> "Plan":
    from segmentation_pipeline.ingest.snapshots import scan_folder
    from segmentation_pipeline.pipeline.planning import plan_file, plan_folder
    from segmentation_pipeline.storage.ledger import Ledger
    from segmentation_pipeline.storage.publishing import finish_interrupted
    from segmentation_pipeline.storage.store import locate

    where = locate(path)
    if not where.exists():
        raise InputError(f"{path} does not exist. Give a customer file, or a folder of dated ones.")
    if store.root.is_file():
        raise InputError(f"{store.root} is a file. Give a folder with --out.")
    finish_interrupted(store)
    Ledger.load(store)  # one that is damaged, or of a newer format, stops everything
    if not where.is_dir():
        return plan_file(where, date, store, refit)
    if date:
        raise InputError(f"--date is for one file, and {path} is a folder. Name the file.")
    folder = scan_folder(where)
    for file in folder.undated:
        print(f"Skipped {file.name}: its name has no date.", file=sys.stderr)
    plan = plan_folder(folder, store, restate, refit)
    if not (plan.in_order or plan.up_to_date or plan.refused):
        raise InputError(
            f"{path} has no dated customer file. Name files like customers_2026-01-31.csv, or run "
            "one file by its path."
        )
    return plan
