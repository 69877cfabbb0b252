"""The checks that stop a broken or foreign file from rewriting a folder's segments."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import replace

from segmentation_pipeline.history.drift import shifts
from segmentation_pipeline.history.segmentation import Segmentation
from segmentation_pipeline.history.settling import own_earlier_version, parent_of
from segmentation_pipeline.history.tracing import Membership
from segmentation_pipeline.ingest.customers import Column, CustomerFile, Customers
from segmentation_pipeline.ingest.header import name_key
from segmentation_pipeline.quality.checks import Check, Measurement
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage.source import source_of
from segmentation_pipeline.storage.store import Store

UNRECOGNISABLE = 2.0  # PSI at which a column's two distributions hardly overlap
_ACCEPT = "If that is intended, run again with --accept-changes."

SAME_TABLE = Check("same_table", "Most columns are the history's.", True, at_least=0.5)
SAME_PEOPLE = Check(
    "same_population",
    "Some customers, or most distributions, are the history's.",
    True,
    at_most=0.7,
)
STEADY = Check("rows_are_steady", "Rows have not fallen by over 40%.", True, at_least=0.6)
PRESENT = Check("columns_are_kept", "The model's columns are still there.", True, at_least=1)
SAME_KIND = Check("types_are_kept", "The model's columns keep their types.", True, at_least=1)
HISTORY_CHECKS = (SAME_TABLE, SAME_PEOPLE, STEADY, PRESENT, SAME_KIND)


def known_columns(store: Store, date: dt.date, settings: Settings) -> list[Column]:
    """The parent's roles, to be carried over, but for those since taken out of the settings file.

    One given as an option stays: forgetting `--ignore` must not publish a column.
    """
    parent = parent_of(store, date)
    if not parent:
        return []
    source = source_of(store, parent.date)
    withdrawn = set()
    if source:
        options = _listed(Settings().override(source.options))
        withdrawn = _listed(source.settings) - options - _listed(settings)
    names = {name for _, name in withdrawn}
    return [column for column in parent.columns if name_key(column.name) not in names]


def _listed(settings: Settings) -> set[tuple[str, str]]:
    lists = settings.columns.model_dump() | {"id": [settings.columns.id or ""]}
    return {(role, name_key(name)) for role, names in lists.items() for name in names}


def measure_continuity(file: CustomerFile, store: Store, settings: Settings) -> list[Measurement]:
    """Against the snapshot that this one inherits from, and the version that it would replace."""
    date = file.customers.date
    parent, own = parent_of(store, date), own_earlier_version(store, date)
    if not (nearest := parent or own) or not len(file.customers):
        return []
    found = [_same_table(file, nearest, store), _population(file, nearest, store)]
    found += _columns(file, nearest, settings)
    found = [replace(each, only_if_failed=not parent) for each in found]
    if parent and parent.date < date:  # to be smaller than a later snapshot is to have grown since
        found.append(_size(file, parent))
    if own:
        found.append(replace(_size(file, own), only_if_failed=True))
    return [_accepted(each) for each in found] if settings.history.accept_changes else found


def _accepted(measurement: Measurement) -> Measurement:
    """A warning only. Another table is never accepted: it would bury this one's history."""
    check = measurement.check
    return replace(measurement, check=replace(check, blocking=check == SAME_TABLE))


def _same_table(file: CustomerFile, nearest: Segmentation, store: Store) -> Measurement:
    old, new = (
        {name_key(column.name) for column in columns if column.role != "id"}
        for columns in (nearest.columns, file.customers.columns)
    )
    shared = len(old & new)
    return Measurement(
        SAME_TABLE,
        shared / max(min(len(old), len(new)), 1),
        f"{shared} columns shared with {nearest.date}",
        f"{file.name} is different data from the snapshots in {store.root}: it has {shared} of the "
        f"{len(old)} columns of {nearest.date}. Give it a folder of its own with --out.",
    )


def _population(file: CustomerFile, nearest: Segmentation, store: Store) -> Measurement:
    moved = shifts(nearest.histograms, file.customers)
    changed = sum(shift.beyond(UNRECOGNISABLE) for shift in moved)
    share = changed / max(len(moved), 1)
    if share > 0.5 and _may_share_customers(file.customers, Membership.load(store, nearest)):
        share = 0
    return Measurement(
        SAME_PEOPLE,
        share,
        f"{changed} of {len(moved)} columns are unrecognisable since {nearest.date}",
        f"{file.name} is different data from the snapshots in {store.root}: it shares no customers "
        f"with {nearest.date}, and {changed} of {len(moved)} columns hold quite other values. "
        f"Give it a folder of its own with --out. {_ACCEPT}",
    )


def _may_share_customers(customers: Customers, old: Membership) -> bool:
    if not customers.has_ids or old.ids is None:
        return True  # without ids, a rise in every price looks just like other people
    return bool((old.clusters_of(customers.ids) >= 0).any())


def _size(file: CustomerFile, earlier: Segmentation) -> Measurement:
    rows = len(file.customers)
    return Measurement(
        STEADY,
        rows / earlier.rows,
        f"{rows:,} rows against {earlier.rows:,} on {earlier.date}",
        f"{file.name} has {rows:,} rows, down from {earlier.rows:,} on {earlier.date}. "
        f"Check that the export is complete. {_ACCEPT}",
    )


def _columns(
    file: CustomerFile, nearest: Segmentation, settings: Settings
) -> Iterator[Measurement]:
    now = {name_key(column.name): column for column in file.customers.columns}
    listed = {name for _, name in _listed(settings)}
    for old in nearest.columns:
        if old.name not in nearest.encoder.used and old.role != "id":
            continue
        new = now.get(name_key(old.name))
        yield Measurement(
            PRESENT,
            new is not None,
            "present" if new else "missing",
            f'{file.name} lacks the column "{old.name}", which the segments of {nearest.date} '
            f"rest on. Export it again with that column. {_ACCEPT}",
            old.name,
        )
        if new and old.kind and name_key(new.name) not in listed:
            kind = f"a {new.kind}" if new.kind else f"unusable ({new.reason})"
            yield Measurement(
                SAME_KIND,
                new.kind == old.kind,
                kind,
                f'in {file.name}, the column "{old.name}" has changed type: it is {kind}, and was '
                f"a {old.kind} on {nearest.date}. Check the export. {_ACCEPT}",
                old.name,
            )
