"""Moving a finished snapshot from its staging folder to where BI tools read it.

All that can fail comes first. Then a journal lists the renames, and from that moment the snapshot
counts as published: whoever finds the journal carries it out.
"""

import datetime as dt
import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass

from filelock import FileLock
from upath import UPath

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.files import make_room, move, remove_folder, write_bytes
from segmentation_pipeline.storage.ledger import Ledger
from segmentation_pipeline.storage.schemas import LINEAGE, MIGRATIONS, SUMMARY, TABLES
from segmentation_pipeline.storage.stamps import Stamped
from segmentation_pipeline.storage.store import Store

BUCKET_SECONDS = 60  # no lock spans machines, so a journal younger than this may still be in hand


@dataclass(frozen=True)
class _Journal:
    """Paths are relative, since the folder may have been moved or copied since."""

    staged: str
    revision: int  # of the ledger that it follows
    removals: list[str]
    moves: list[str]  # the ledger is the first, and a snapshot's `summary` the last


def publish(staged: Store, store: Store, date: dt.date, revision: int) -> None:
    """Only if the ledger is still at `revision`. `summary` never marks a mixture complete."""
    following = store.neighbours(date)[1]
    refreshed = [staged.table(t.name, following) for t in (MIGRATIONS, LINEAGE) if following]
    files = [staged.ledger, *_snapshot_files(staged, date), *refreshed]
    moves = [_within(file, staged) for file in files if file.exists()]
    summary = _within(store.table(SUMMARY.name, date), store)
    # A new report may have fewer charts than the old.
    report = _in_folder(store.report(date).parent) if staged.report(date).exists() else []
    removals = [summary, *(n for n in (_within(f, store) for f in report) if n not in moves)]
    journal = _Journal(_within(staged.root, store), revision, removals, [*moves, summary])
    if not _commit(journal, store):
        raise InputError(
            f"the history in {store.root} has changed since the ids for {date} were decided. "
            "Run it again, or materialize segmentation and the assets after it."
        )


def replace_files(staged: Store, store: Store, revision: int) -> None:
    """Each file under `staged` takes the place of the one at its path: all of them, or none."""
    files = {_within(file, staged) for file in staged.root.glob("**/*.*") if file.is_file()}
    moves = sorted(
        files,
        key=lambda name: (
            name != _within(staged.ledger, staged),
            not name.startswith("models"),
            name,
        ),
    )
    if not _commit(_Journal(_within(staged.root, store), revision, [], moves), store):
        raise InputError(f"the history in {store.root} has changed meanwhile. Run this again.")


def _commit(journal: _Journal, store: Store) -> bool:
    with _lock(store):
        return _claim(journal, store) and _carry_out(journal, store)


def _claim(journal: _Journal, store: Store) -> bool:
    """Of two machines that write a bucket's journal at once, S3 lets one succeed."""
    content = json.dumps(asdict(journal)).encode()
    if store.journal.exists():
        return False
    try:
        if store.is_local:
            write_bytes(store.journal, content)
        else:
            store.root.fs.pipe_file(store.journal.path, content, mode="create")
    except FileExistsError:
        return False
    return True


def finish_interrupted(store: Store, *, wait: bool = True) -> None:
    """Complete a publication that was killed, and `wait` for one that may be under way."""
    store.root.fs.invalidate_cache()
    if not store.journal.exists():
        return
    store.require_writable()
    with _lock(store):
        while not store.is_local and _is_recent(store.journal):
            if not wait:
                return
            time.sleep(1)
        if store.journal.exists():
            remedy = "Delete it, and run again."
            _carry_out(codec.load_record(store.journal, _Journal, remedy), store)


def published_date(store: Store, wanted: dt.date | str | None) -> dt.date:
    """The published snapshot that was asked for, or the latest."""
    finish_interrupted(store)
    dates = {str(date): date for date in store.snapshots()}
    if not dates:
        raise InputError(f"{store.root} has no published snapshot. Run one first, or check --out.")
    if wanted and str(wanted) not in dates:
        raise InputError(f"{store.root} has no snapshot of {wanted}. It has {', '.join(dates)}.")
    return dates[str(wanted)] if wanted else max(dates.values())


def _is_recent(journal: UPath) -> bool:
    with suppress(FileNotFoundError):
        written = Stamped.listed(journal, journal.fs.info(journal.path)).modified
        return abs(time.time() - written) < BUCKET_SECONDS
    return False


def folder_lock(store: Store) -> FileLock:
    """Held by the one run, draft or erasure that is at work on the folder."""
    return FileLock(store.local_folder / ".locks" / "turn", is_singleton=True)


def _lock(store: Store) -> FileLock:
    return FileLock(store.local_folder / ".locks" / "publishing")


def _carry_out(journal: _Journal, store: Store) -> bool:
    staged = store.root / journal.staged
    if Store(staged).ledger.exists() and not _follows(journal, Store(staged), store):
        store.journal.unlink()
        return False
    if store.is_local:  # out of the work area, which users may delete, before anything changes
        safe = store.root / ".publishing"
        if not safe.exists() and staged.exists():
            move(staged, safe)
        staged = safe
    if (staged / journal.moves[-1]).exists():  # else all is done, or the work area was deleted
        for name in journal.removals:
            (store.root / name).unlink(missing_ok=True)
        for name in journal.moves:
            if (staged / name).exists():
                move(staged / name, store.root / name)
    remove_folder(staged)
    store.journal.unlink()
    return True


def _follows(journal: _Journal, staged: Store, store: Store) -> bool:
    """In a bucket a move is a copy first, so the ledger may be in both places."""
    copied = store.ledger.exists() and store.ledger.read_bytes() == staged.ledger.read_bytes()
    return (copied and not store.is_local) or Ledger.load(store).revision == journal.revision


def keep_replaced(store: Store, date: dt.date) -> None:
    """Copy the version about to be replaced to `replaced/DATE/N/`, laid out like the output."""
    if not store.is_complete(date):
        return
    versions = (Store(store.replaced(date) / str(number)) for number in range(1, 10**6))
    kept = next(version for version in versions if not version.is_complete(date))
    remove_folder(kept.root)  # what a killed copy left
    for file in [*_snapshot_files(store, date), store.table(SUMMARY.name, date)]:
        if file.exists():
            target = kept.root / _within(file, store)
            partial = target.with_name(".partial")
            make_room(target)
            file.fs.cp_file(file.path, partial.path)
            move(partial, target)


def discard(store: Store, date: dt.date) -> None:
    """For a draft."""
    for file in [store.table(SUMMARY.name, date), *_snapshot_files(store, date)]:
        file.unlink(missing_ok=True)


def _snapshot_files(store: Store, date: dt.date) -> Iterator[UPath]:
    """All but `summary`. The model is first, so that scoring never meets an older one."""
    yield store.model(date)
    yield from (store.table(name, date) for name in TABLES if name != SUMMARY.name)
    yield from _in_folder(store.report(date).parent)
    yield store.source(date)


def _within(file: UPath, store: Store) -> str:
    return "/".join(file.parts[len(store.root.parts) :])


def _in_folder(folder: UPath) -> list[UPath]:
    return sorted(folder.glob("[!.]*"), key=str)
