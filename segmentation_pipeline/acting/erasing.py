"""Taking customers out of an output folder, for good."""

import datetime as dt
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from uuid import uuid4

import numpy as np
import pandas as pd
import pyarrow as pa
from upath import UPath

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.forgotten import Forgotten, plain_form
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.files import (
    read_parquet,
    remove_folder,
    rewrite_frame,
    write_parquet,
)
from segmentation_pipeline.storage.ledger import Ledger
from segmentation_pipeline.storage.publishing import finish_interrupted, folder_lock, replace_files
from segmentation_pipeline.storage.schemas import ASSIGNMENTS, CUSTOMER_ID, REJECTED_ROWS, TABLES
from segmentation_pipeline.storage.store import Store

ID = CUSTOMER_ID.name
_WITH_IDS = [name for name, table in TABLES.items() if ID in table.names]


@dataclass(frozen=True)
class Erasure:
    new: int  # customers
    snapshots: int  # replaced versions and drafts among them


def erase(store: Store, ids: Sequence[str], purge_records: Callable[[list[str]], None]) -> Erasure:
    """All of them or, if one is unknown, none. `purge_records` clears the run history."""
    if not store.root.exists():
        raise InputError(f"{store.root} does not exist. Check --out.")
    with folder_lock(store):
        finish_interrupted(store)
        versions, ledger, before = list(_versions(store)), Ledger.load(store), Forgotten.load(store)
        wanted = list(dict.fromkeys(each.strip() for each in ids))
        new = [
            each
            for each, known in zip(wanted, before.covers(pd.Series(wanted)), strict=True)
            if not known
        ]
        forgotten = _with(before, new, versions, store)
        purge_records(wanted)
        _clear_leftovers(store)
        staged = Store(store.work / f"erasure-{uuid4().hex}")
        changed = sum(_stage(version, date, forgotten, store, staged) for version, date in versions)
        codec.save(staged.forgotten, forgotten)
        replace(ledger, revision=ledger.revision + 1).save(staged)
        replace_files(staged, store, ledger.revision)
    return Erasure(len(new), changed)


def _versions(store: Store) -> Iterator[tuple[Store, dt.date]]:
    """Also what a killed copy or draft has left. Row numbers are nobody's ids."""
    replaced = [Store(path) for path in (store.root / "replaced").glob("*/*")]
    for version in (store, *replaced, store.drafts):
        files = (
            file for name in _WITH_IDS for file in (version.root / name).glob("*/data.parquet")
        )
        for date in sorted({dt.date.fromisoformat(file.parent.name[-10:]) for file in files}):
            has_roles = version.table("columns", date).exists()
            if not has_roles or "id" in version.read("columns", date, ["role"])[0].to_pylist():
                yield version, date


def _with(
    before: Forgotten, new: list[str], versions: list[tuple[Store, dt.date]], store: Store
) -> Forgotten:
    if not versions:
        raise InputError(
            f"{store.root} has no customer ids: its rows are numbered, and a number is another "
            "person in another file. Take the customer out of the file, and use a new folder."
            if store.snapshots()
            else f"{store.root} has no published snapshot. Check --out."
        )
    plain = dict(zip(new, plain_form(pa.array(new, pa.string())).to_pylist(), strict=True))
    alike, seen, shared = Forgotten().adding(new, ()), set[str](), set[str]()
    for version, date in versions if new else ():
        files = [version.table(name, date) for name in (ASSIGNMENTS.name, REJECTED_ROWS.name)]
        written = [read_parquet(file, [ID])[0] for file in files if file.exists()]
        found = {text for ids in written for text in ids.filter(alike.covers(ids)).to_pylist()}
        forms = pd.Series(plain_form(pa.array(list(found), pa.string())).to_pylist())
        seen, shared = seen | found, shared | {*forms[forms.duplicated()]}
    forms_seen = set(plain_form(pa.array(list(seen), pa.string())).to_pylist()) - shared
    if unknown := [each for each in new if each not in seen and plain[each] not in forms_seen]:
        raise InputError(f'{store.root} has no customer "{unknown[0]}". Nobody has been erased.')
    exactly = [each for each in new if plain[each] in shared]
    return before.adding({*new} - {*exactly}, exactly)


def _clear_leftovers(store: Store) -> None:
    """The work area, and the half-written files of killed runs."""
    for folder in (store.work, store.root / ".publishing"):
        remove_folder(folder)
    for name in (*_WITH_IDS, "replaced", "drafts"):
        for file in list((store.root / name).glob("**/.*partial")):
            file.unlink()


def _stage(
    version: Store, date: dt.date, forgotten: Forgotten, store: Store, staged: Store
) -> bool:
    target = Store(staged.root.joinpath(*version.root.parts[len(store.root.parts) :]))
    removed: dict[str, pd.DataFrame] = {}
    for name in (name for name in _WITH_IDS if version.table(name, date).exists()):
        table = version.read(name, date)
        if (theirs := forgotten.covers(table[ID])).any():
            write_parquet(target.table(name, date), table.filter(~theirs))
            removed[name] = table.filter(theirs).to_pandas()
    if removed and version.is_complete(date):
        _recount(version, date, removed, target.table)
    return bool(removed)


def _recount(
    version: Store, date: dt.date, removed: dict[str, pd.DataFrame], path: Callable[..., UPath]
) -> None:
    """So that sizes and worth still add up. The other statistics stay as they were measured."""
    gone = removed.get(ASSIGNMENTS.name, pd.DataFrame({"segment_id": []}))
    summary = version.read("summary", date).to_pandas()
    segments = version.read("segments", date).to_pandas()
    rejected = len(removed.get(REJECTED_ROWS.name, ()))

    def by_segment(amounts: np.ndarray) -> pd.Series:
        sums = pd.Series(amounts).groupby(gone["segment_id"].to_numpy()).sum()
        return segments["segment_id"].map(sums).fillna(0)

    segments["customers"] -= by_segment(np.ones(len(gone))).astype(int)
    segments["share"] = segments["customers"] / segments["customers"].sum()
    if (value := summary.get("value_column", [None])[0]) in removed.get("customers", ()):
        segments["value_total"] -= by_segment(removed["customers"][value].to_numpy())
        segments["value_share"] = segments["value_total"] / segments["value_total"].sum()
    summary["rows_segmented"] -= len(gone)
    summary["rows_rejected"] -= rejected
    summary["rows_filtered"] = (
        summary["rows_in"] - summary["rows_segmented"] - summary["rows_rejected"]
    )
    for name, frame in (("segments", segments), ("summary", summary)):
        rewrite_frame(path(name, date), frame, TABLES[name])
