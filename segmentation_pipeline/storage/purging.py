"""Taking the columns that the user ignores out of the versions that reruns replaced."""

import datetime as dt
from collections.abc import Callable, Collection

import pandas as pd

from segmentation_pipeline.errors import DamagedFile
from segmentation_pipeline.spelling import name_key
from segmentation_pipeline.storage.files import conform, remove_folder, write_parquet
from segmentation_pipeline.storage.schemas import CUSTOMER_ID, TABLES
from segmentation_pipeline.storage.store import Store


def holders(store: Store, names: Collection[str]) -> dict[str, list[dt.date]]:
    """For each of these columns that is still stored, the snapshots that have it."""
    found: dict[str, set[dt.date]] = {}
    for date in store.snapshots() if names else ():
        for version in (store, *store.replaced_versions(date)):
            try:
                for name in held_columns(version, date, names)["column"]:
                    found.setdefault(name, set()).add(date)
            except DamagedFile:
                continue
    return {name: sorted(dates) for name, dates in found.items()}


def purge_replaced(store: Store, date: dt.date, names: Collection[str]) -> None:
    for version in store.replaced_versions(date) if names else ():
        try:
            if len(held := held_columns(version, date, names)):
                _purge(version, date, held)
        except DamagedFile:  # it cannot be shown to be clean
            remove_folder(version.root)


def held_columns(version: Store, date: dt.date, names: Collection[str]) -> pd.DataFrame:
    columns = version.read("columns", date).to_pandas()
    named = columns["column"].map(name_key).isin({name_key(name) for name in names})
    return columns[named & (columns["role"] != "ignored")]


def _purge(version: Store, date: dt.date, held: pd.DataFrame) -> None:
    """Who was in which segment stays. Names, rules, the report and the model may quote values."""

    def rewrite(name: str, change: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
        table = change(version.read(name, date).to_pandas(types_mapper=pd.ArrowDtype))
        write_parquet(version.table(name, date), conform(table, TABLES[name]))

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
    rewrite("assignments", unnamed)
    if (held["role"] == "id").any():
        for name in (name for name, table in TABLES.items() if CUSTOMER_ID.name in table.names):
            rewrite(name, lambda table: table.assign(customer_id=None))
    # Last, since it marks the version as purged.
    rewrite("columns", lambda t: t.assign(role=t["role"].mask(t["column"].isin(names), "ignored")))
