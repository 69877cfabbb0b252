"""`segmentation run`."""

import datetime as dt
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from segmentation_pipeline.cli import options as shared
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.spelling import printable

if TYPE_CHECKING:
    from segmentation_pipeline.pipeline.planning import Plan
    from segmentation_pipeline.settings import Settings
    from segmentation_pipeline.storage.store import Store


def run(
    path: Annotated[
        str | None,
        Argument(
            metavar="[INPUT]",
            help="Customers or orders: a file, a folder or a database's URL.  [default: data/raw]",
        ),
    ] = None,
    date: shared.Date = None,
    every: Annotated[
        str | None,
        Option(metavar="week|month|quarter", help="From orders, a snapshot at each period's end."),
    ] = None,
    since: Annotated[
        dt.datetime | None,
        Option(
            formats=shared.ISO,
            metavar="YYYY-MM-DD",
            help="Where --every begins.  [default: the last 12 periods]",
        ),
    ] = None,
    table: shared.Table = None,
    query: shared.Query = None,
    config: shared.Config = None,
    out: shared.Out = None,
    id_column: Annotated[str | None, Option("--id", metavar="COL", help="The id column.")] = None,
    outcome: Annotated[
        list[str] | None, Option(metavar="COL", help="Report it by segment; never cluster on it.")
    ] = None,
    descriptor: Annotated[
        list[str] | None, Option(metavar="COL", help="Profile it; never cluster on it.")
    ] = None,
    value: Annotated[
        str | None, Option(metavar="COL", help="The money that segments are valued by.")
    ] = None,
    where: Annotated[
        str | None, Option(metavar="SQL|true", help="Segment only these rows, or lift the filter.")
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
    draft: Annotated[
        bool, Option("--draft", help="Try it out under OUT/drafts, and change no history.")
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
    """Segment customers or orders, or each dated file in a folder, and publish the tables."""
    from segmentation_pipeline.ingest.sharing import reading_once
    from segmentation_pipeline.pipeline.commanding import plan_command
    from segmentation_pipeline.pipeline.planning import Wanted
    from segmentation_pipeline.report.remembered import pin_lines, still_stored_lines
    from segmentation_pipeline.storage.store import Store, locate

    options = shared.given(
        input=shared.reading(encoding, sheet, date_order, decimal, table, query) | {"where": where},
        orders={"every": every},
        columns={
            "id": id_column,
            "outcomes": outcome,
            "descriptors": descriptor,
            "ignore": ignore,
            "value": value,
        },
        select={"algorithm": algorithm, "k": int(k) if k and k.isdecimal() else k},
    )
    today = shared.settings_from(config, out)
    settings, store = today.override(options), Store(locate(today.output.path))
    first, last = (day.date() if day else None for day in (since, date))
    wanted = Wanted(options, first, last, restate, refit, accept_changes)
    with reading_once():
        plan = plan_command(path or settings.input.path, today, store, wanted)
        for name in plan.skipped:
            print(f"Skipped {name}: its name has no date.", file=sys.stderr)
        if dates := list(plan.up_to_date):
            print(f"Up to date: {', '.join(map(str, dates[-12:]))}.")
            if not plan.requests:
                _say(pin_lines(store, dates[-1], today))
                if options.keys() - {"orders"} and not (table or query):
                    print("The options changed nothing. To apply them to these, add --restate.")
        if draft:
            _draft(plan, today, store)
            return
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
        print(printable(line))


def _draft(plan: "Plan", today: "Settings", store: "Store") -> None:
    """Each snapshot starts from the published one before it, so a draft is of one."""
    if plan.refused:
        raise InputError(plan.refused[0])
    if len(plan.requests) != 1:
        dates = ", ".join(str(request.date) for request in plan.requests[:12]) or "none"
        raise InputError(
            f"a draft is of one snapshot, and this command would run: {dates}. Name one file, give "
            "--date for an order list, or add --refit for a folder's latest snapshot."
        )
    store.require_writable()
    from rich.console import Console

    from segmentation_pipeline.clustering.algorithms import enabled_algorithms
    from segmentation_pipeline.pipeline.drafting import draft
    from segmentation_pipeline.report.draft import move_lines, summary_lines
    from segmentation_pipeline.report.terminal import print_snapshot

    (request,), console = plan.requests, Console(highlight=False, markup=False)
    enabled_algorithms(today.override(request.options))
    with console.status(f"Drafting {request.date}"):
        comparison = draft(request, today, store)
    print_snapshot(console, store.drafts, request.date, is_draft=True)
    _say(["", *summary_lines(comparison), *move_lines(comparison)])
    print("\nNothing is published. To publish this, run the same command without --draft.")
    print(f"Tables: {store.drafts.root}\nReport: {store.drafts.report(request.date)}")


def _execute(
    plan: "Plan", config: Path | None, settings: "Settings", store: "Store"
) -> tuple[list[dt.date], list[str]]:
    """The snapshots that were published, and why the others were not."""
    store.require_writable()
    from rich.console import Console

    from segmentation_pipeline.clustering.algorithms import enabled_algorithms
    from segmentation_pipeline.orchestration.launching import materialize
    from segmentation_pipeline.orchestration.project import Project
    from segmentation_pipeline.report.terminal import print_period, print_snapshot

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
        elif request in plan.fills:
            print(f"{request.date} now shows what customers did next. Its segments are unchanged.")
        elif request.origin == plan.in_order[-1].origin and request != plan.in_order[-1]:
            print_period(console, store, request.date)
        else:
            print_snapshot(console, store, request.date)
    return published, faults
