"""The checks that stop a broken or foreign file from rewriting a folder's segments."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from segmentation_pipeline.columns import PERSONAL, Reason
from segmentation_pipeline.customers import CustomerFile
from segmentation_pipeline.history.baselines import baselines
from segmentation_pipeline.history.ids import Pairing, pair_ids
from segmentation_pipeline.history.matching import Membership
from segmentation_pipeline.history.relatives import Relatives
from segmentation_pipeline.ingest.explaining import explain
from segmentation_pipeline.prediction.drift import shifts
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.quality.checks import Check, Finding, Measurement, validate
from segmentation_pipeline.quality.cleaning import Triage
from segmentation_pipeline.quality.column_checks import COLUMN_CHECKS, check_columns
from segmentation_pipeline.quality.file_checks import FILE_CHECKS, measure_file
from segmentation_pipeline.quality.user_suite import SUITE, check_suite
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.spelling import name_key
from segmentation_pipeline.storage.calendar import lost_orders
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
SAME_IDS = Check(
    "ids_can_be_followed", "Ids that are written another way match one to one.", True, at_most=0
)
ORDERS_KEPT = Check("orders_are_kept", "An order list still has its old orders.", True, at_most=0)
HISTORY_CHECKS = (SAME_TABLE, ORDERS_KEPT, SAME_PEOPLE, SAME_IDS, STEADY, PRESENT, SAME_KIND)

CHECKS = (*FILE_CHECKS, *HISTORY_CHECKS, *COLUMN_CHECKS, SUITE)


def check_file(
    file: CustomerFile, rows: Triage, kin: Relatives, store: Store, settings: Settings
) -> tuple[Finding, ...]:
    """The result of every check: of the file alone, against the history, and the user's own."""
    parent, then = kin.parent, kin.parent.source if kin.parent else None
    is_alike = not then or then.settings.input.condition == settings.input.condition
    before = baselines(parent.segmentation, store) if parent and is_alike else {}
    findings = (
        *validate(measure_file(file, rows)),
        *validate(measure_against_history(file, kin, store, settings)),
        *(() if file.orders else check_columns(file, before)),  # built columns grow by nature
        *(check_suite(file, settings.quality.suite) if settings.quality.suite else ()),
    )
    return accept_changes(findings) if settings.history.accept_changes else findings


def measure_against_history(
    file: CustomerFile, kin: Relatives, store: Store, settings: Settings
) -> list[Measurement]:
    """Against the snapshot that this one inherits from, and the version that it would replace."""
    file = replace(file, customers=file.customers.as_inherited())
    own, parent = (each.segmentation if each else None for each in (kin.own, kin.parent))
    if not (nearest := parent or own) or not len(file.customers):
        return []
    pairing = None
    if file.customers.has_ids and nearest.has_ids:
        earlier = Membership.load(store, nearest, or_unknown=not parent).ids
        pairing = None if earlier is None else pair_ids(earlier, file.customers.ids)
    found = [_same_table(file, nearest, store), *_orders(file, kin)]
    found += [_population(file, nearest, pairing, store)]
    found += [_ids(file, nearest, pairing)] if pairing else []
    found += _columns(file, nearest, settings)
    found = [replace(each, only_if_failed=not parent) for each in found]
    if parent and parent.date < file.customers.date:  # a later snapshot may have grown since
        found.append(_size(file, parent))
    if own:
        own_only = [c for c in own.encoder.used if c not in nearest.encoder.used]
        again = [
            _size(file, own),
            *(m for m in _columns(file, own, settings) if m.column in own_only),
        ]
        found += [replace(each, only_if_failed=True) for each in again]
    return found


def accept_changes(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """As warnings only. Another table is never accepted: it would bury this one's history."""
    acceptable = {check.name for check in HISTORY_CHECKS if check != SAME_TABLE}
    return tuple(
        replace(each, blocking=False) if not each.passed and each.check in acceptable else each
        for each in findings
    )


def _same_table(file: CustomerFile, nearest: Segmentation, store: Store) -> Measurement:
    old, new = (
        {name_key(column.name) for column in columns if column.role != "id" and not column.tag_of}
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


def _orders(file: CustomerFile, kin: Relatives) -> Iterator[Measurement]:
    spans = [
        (each.source.orders, each.segmentation.date) for each in kin.nearest_first if each.source
    ]
    spans = [(span, date) for span, date in spans if span]
    if file.orders and spans:
        calendar = file.orders.calendar
        loss = next(filter(None, (s and calendar.loss_since(s, date) for s, date in spans)), None)
        observed, message = f"orders since {calendar.days[0]}", lost_orders(file.name, loss or "")
        yield Measurement(ORDERS_KEPT, bool(loss), observed, message)


def _population(
    file: CustomerFile, nearest: Segmentation, pairing: Pairing | None, store: Store
) -> Measurement:
    moved = shifts(nearest.histograms, file.customers)
    changed = sum(shift.beyond(UNRECOGNISABLE) for shift in moved)
    share = changed / max(len(moved), 1)
    # Without ids, a rise in every price looks just like other people.
    if not pairing or (pairing.earlier >= 0).any() or file.customers.left_out or nearest.left_out:
        share = 0
    elif file.orders:  # whoever has once ordered stays in the list
        share = 1
    return Measurement(
        SAME_PEOPLE,
        share,
        f"{changed} of {len(moved)} columns are unrecognisable since {nearest.date}",
        f"{file.name} is different data from the snapshots in {store.root}: it shares no customers "
        f"with {nearest.date}, and {changed} of {len(moved)} columns hold quite other values. "
        f"Give it a folder of its own with --out. {_ACCEPT}",
    )


def _ids(file: CustomerFile, nearest: Segmentation, pairing: Pairing) -> Measurement:
    twins = pairing.ambiguous
    rows = file.rows[file.customers.ids.isin(twins).to_numpy()][:2] if twins else ()
    where = f" (see {' and '.join(f'row {row}' for row in rows)})" if len(rows) else ""
    return Measurement(
        SAME_IDS,
        bool(twins),
        f"{(pairing.earlier >= 0).sum():,} customers were there on {nearest.date}",
        f"{file.name} writes its ids another way than the file of {nearest.date} (letter case, "
        f"leading zeros or .0), and two of them cannot be told apart in both{where}. Export "
        f"the ids as they were. {_ACCEPT}",
    )


def _size(file: CustomerFile, earlier: Segmentation) -> Measurement:
    rows, then = len(file.customers) + file.customers.left_out, earlier.rows + earlier.left_out
    return Measurement(
        STEADY,
        rows / then,
        f"{rows:,} rows against {then:,} on {earlier.date}",
        f"{file.name} has {rows:,} rows, down from {then:,} on {earlier.date}. "
        f"Check that the export is complete. {_ACCEPT}",
    )


def _columns(
    file: CustomerFile, nearest: Segmentation, settings: Settings
) -> Iterator[Measurement]:
    now = {name_key(column.name): column for column in file.customers.columns}
    listed = settings.columns.lists_by_name()
    for old in nearest.columns:
        if old.name not in nearest.encoder.used and old.role != "id":
            continue
        if old.reason == Reason.SHARE and nearest.date > file.customers.date:
            continue
        whole = now.get(name_key(old.tag_of or old.name))
        retyped = old.tag_of and whole and name_key(whole.name) in listed
        if retyped or (whole and whole.role == "ignored" and whole.reason == Reason.GIVEN):
            continue
        new = now.get(name_key(old.name))
        yield Measurement(
            PRESENT,
            new is not None,
            "present" if new else "missing",
            f'{file.name} lacks the column "{old.tag_of or old.name}", which the segments of '
            f"{nearest.date} rest on. Export it again with that column. {_ACCEPT}",
            old.name,
        )
        spared = new and (new.reason in PERSONAL or new.is_age or name_key(new.name) in listed)
        if new and old.kind and not spared:
            kind = f"a {new.kind}" if new.kind else f"unusable ({explain(new)})"
            yield Measurement(
                SAME_KIND,
                new.kind == old.kind,
                kind,
                f'in {file.name}, the column "{old.name}" has changed type: it is {kind}, and was '
                f"a {old.kind} on {nearest.date}. Check the export. {_ACCEPT}",
                old.name,
            )
