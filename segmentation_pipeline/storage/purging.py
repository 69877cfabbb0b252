"""Taking ignored columns and personal details out of the versions that reruns replaced."""

import datetime as dt
from collections.abc import Callable
from contextlib import suppress

import pandas as pd
import pyarrow as pa

from segmentation_pipeline.columns import Unwanted
from segmentation_pipeline.errors import DamagedFile
from segmentation_pipeline.spelling import name_key
from segmentation_pipeline.storage.files import remove_folder, rewrite_frame
from segmentation_pipeline.storage.publishing import discard
from segmentation_pipeline.storage.schemas import CUSTOMER_ID, TABLES
from segmentation_pipeline.storage.store import Store


def holders(store: Store, unwanted: Unwanted) -> dict[str, list[dt.date]]:
    """For each of these columns that is still stored, the snapshots that have it."""
    found: dict[str, set[dt.date]] = {}
    for date in store.snapshots() if unwanted else ():
        for version in (store, *store.replaced_versions(date)):
            try:
                for name in held_columns(version, date, unwanted)["column"]:
                    found.setdefault(name, set()).add(date)
            except DamagedFile:
                continue
    return {name: sorted(dates) for name, dates in found.items()}


def purge_drafts(store: Store, unwanted: Unwanted) -> None:
    for date in store.drafts.modelled() if unwanted else ():
        with suppress(DamagedFile):
            if held_columns(store.drafts, date, unwanted).empty:
                continue
        discard(store.drafts, date)


def purge_replaced(store: Store, date: dt.date, unwanted: Unwanted) -> None:
    for version in store.replaced_versions(date) if unwanted else ():
        try:
            if len(held := held_columns(version, date, unwanted)):
                _purge(version, date, held)
        except DamagedFile:  # it cannot be shown to be clean
            remove_folder(version.root)


def held_columns(version: Store, date: dt.date, unwanted: Unwanted) -> pd.DataFrame:
    columns = version.read("columns", date).to_pandas()
    stored = columns[columns["role"] != "ignored"]

    def holds_dates(name: str, role: str) -> bool:
        if role == "descriptor" and name_key(name) in unwanted.birth_dates:
            return pa.date32() in version.read("customers", date, [name]).schema.types
        return role == "date"

    pairs = zip(stored["column"], stored["role"], strict=True)
    return stored.loc[[unwanted.covers(name, holds_dates(name, role)) for name, role in pairs]]


def _purge(version: Store, date: dt.date, held: pd.DataFrame) -> None:
    """Who was in which segment stays. Names, rules, the report and the model may quote values."""

    def rewrite(name: str, change: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
        if version.table(name, date).exists():  # an older version has fewer tables
            table = change(version.read(name, date).to_pandas(types_mapper=pd.ArrowDtype))
            rewrite_frame(version.table(name, date), table, TABLES[name])

    def unnamed(table: pd.DataFrame) -> pd.DataFrame:
        name = "Segment " + table["segment_id"].astype(str)
        return table.assign(segment_name=name, description=None, rule_sql=None)

    names = held["column"].tolist()
    stored = [name + suffix for name in names for suffix in ("", "_input", "_input_input")]
    remove_folder(version.report(date).parent)
    version.model(date).unlink(missing_ok=True)
    rewrite("customers", lambda t: t.drop(columns=[*{*stored} & {*t} - {CUSTOMER_ID.name}]))
    rewrite("profiles", lambda table: table[~table["column"].isin(names)])
    rewrite("outcomes", lambda table: table[~table["outcome"].isin(names)])
    rewrite("segments", unnamed)
    for name in ("alternatives", "backtest"):
        rewrite(name, lambda table: table.assign(name=None))
    if (held["role"] == "outcome").any():
        rewrite("summary", lambda table: table.assign(lost_when=None))
    rewrite("assignments", unnamed)
    if (held["role"] == "id").any():
        for name in (name for name, table in TABLES.items() if CUSTOMER_ID.name in table.names):
            rewrite(name, lambda table: table.assign(customer_id=None))
    # Last, since it marks the version as purged.
    rewrite("columns", lambda t: t.assign(role=t["role"].mask(t["column"].isin(names), "ignored")))
