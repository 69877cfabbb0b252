"""The plan for one `segmentation run`."""

from dataclasses import replace

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.snapshots import stated_date
from segmentation_pipeline.pipeline.planning import Plan, Wanted, plan_folder, plan_one
from segmentation_pipeline.pipeline.watching import watch
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage.ledger import Ledger
from segmentation_pipeline.storage.publishing import finish_interrupted
from segmentation_pipeline.storage.store import Store, locate
from segmentation_pipeline.urls import is_database


def plan_command(path: str, today: Settings, store: Store, wanted: Wanted) -> Plan:
    if not is_database(path) and not locate(path).exists():
        raise InputError(f"{path} does not exist. Give a customer file, or a folder of dated ones.")
    if not is_database(path) and wanted.options.get("input", {}).keys() & {"table", "query"}:
        raise InputError(
            f"--table and --query are for a database, and {path} is none. Give a URL such as "
            "sqlite:///shop.db or postgresql://user@host/shop."
        )
    if store.root.is_file():
        raise InputError(f"{store.root} is a file. Give a folder with --out.")
    finish_interrupted(store)
    Ledger.load(store)  # one that is damaged, or of a newer format, stops everything
    plan = _plan(path, today, store, wanted)
    origins = {each.origin for each in plan.requests} if wanted.accept_changes else ()
    accepted = {origin: origin.digest() for origin in origins}
    requests = [
        replace(each, options=wanted.options, accepted_digest=accepted.get(each.origin))
        for each in plan.requests
    ]
    return replace(plan, requests=requests)


def _plan(path: str, today: Settings, store: Store, wanted: Wanted) -> Plan:
    """Those that read the input import much, which a folder that is up to date is spared."""
    stated = today.override(wanted.options).orders.every
    if wanted.until and "orders" not in wanted.options:
        stated = None
    watched = watch(path, stated, store)
    if every := watched.every if stated or not (watched.single or wanted.until) else None:
        from segmentation_pipeline.pipeline.periods import plan_periods

        return plan_periods(watched.exports, every, today, store, wanted)
    if wanted.since:
        raise InputError("--since says where periods begin. Add --every month, week or quarter.")
    if origin := watched.single:
        if not (date := stated_date(origin, wanted.until)):
            from segmentation_pipeline.pipeline.periods import default_date

            date = default_date(origin, today, wanted.options, store)
        return plan_one(origin, date, bool(wanted.until), store, wanted.refit)
    if wanted.until:
        raise InputError(f"--date is for one file, and {path} is a folder. Name the file.")
    plan = plan_folder(watched.folder, store, wanted.restate, wanted.refit)
    if not (plan.in_order or plan.up_to_date or plan.refused):
        skipped = f" The name of {plan.skipped[0]} has no date." if plan.skipped else ""
        raise InputError(
            f"{path} has no dated customer file.{skipped} Name files like "
            "customers_2026-01-31.csv, and the parts of one table like part-1.csv. For an order "
            "list, give --every month, or its own path."
        )
    return plan
