"""Moving a finished snapshot from its staging folder to where BI tools read it."""

import datetime as dt
from collections.abc import Iterator

from upath import UPath

from segmentation_pipeline.storage.files import make_room, move
from segmentation_pipeline.storage.schemas import LINEAGE, MIGRATIONS, SUMMARY, TABLES
from segmentation_pipeline.storage.store import Store


def publish(staged: Store, store: Store, date: dt.date) -> None:
    """Replace the snapshot so that, wherever this stops, `summary` never marks a mixture complete.

    Everything that needs space comes before the first change; the rest is renames.
    """
    if store.is_complete(date):
        _keep_replaced(store, date)
    store.table(SUMMARY.name, date).unlink(missing_ok=True)

    if staged.report(date).exists():  # a new report may have fewer charts than the old
        for chart in _in_folder(store.report(date).parent):
            if not (staged.report(date).parent / chart.name).exists():
                chart.unlink()
    following = store.neighbours(date)[1]
    refreshed = [staged.table(t.name, following) for t in (MIGRATIONS, LINEAGE) if following]
    # The model goes first: it records the ids handed out, and a repair starts from it.
    for file in [*_snapshot_files(staged, date), *refreshed, staged.table(SUMMARY.name, date)]:
        if file.exists():
            move(file, _counterpart(file, staged, store))


def _snapshot_files(store: Store, date: dt.date) -> Iterator[UPath]:
    """All but `summary`."""
    yield store.model(date)
    yield from (store.table(name, date) for name in TABLES if name != SUMMARY.name)
    yield from _in_folder(store.report(date).parent)
    yield store.source(date)


def _counterpart(file: UPath, origin: Store, target: Store) -> UPath:
    """Where `target` keeps what `origin` keeps as `file`."""
    return target.root.joinpath(*file.parts[len(origin.root.parts) :])


def _in_folder(folder: UPath) -> list[UPath]:
    return sorted(folder.glob("[!.]*"), key=str)


def _keep_replaced(store: Store, date: dt.date) -> None:
    """Copy the version being replaced to `replaced/DATE/N/`, laid out like the output folder."""
    versions = (Store(store.replaced(date) / str(number)) for number in range(1, 10**6))
    kept = next(version for version in versions if not version.is_complete(date))
    for file in [*_snapshot_files(store, date), store.table(SUMMARY.name, date)]:
        if file.exists():
            target = _counterpart(file, store, kept)
            partial = target.with_name(".partial")
            make_room(target)
            file.fs.cp_file(file.path, partial.path)
            move(partial, target)
