"""Which snapshots need a run, and from which file."""

import datetime as dt
from dataclasses import dataclass, field

from upath import UPath

from segmentation_pipeline.errors import DamagedFile, InputError
from segmentation_pipeline.ingest.snapshots import Folder, date_of, scan_folder
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage.damage import Damage, find_damage
from segmentation_pipeline.storage.source import Request, Source, source_of
from segmentation_pipeline.storage.stamps import Digests, Stamped
from segmentation_pipeline.storage.store import Store, locate


@dataclass(frozen=True)
class Plan:
    requests: list[Request] = field(default_factory=list)  # for new, changed or restated files
    rebuilds: list[Request] = field(default_factory=list)  # to give back what was published
    up_to_date: list[dt.date] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)

    @property
    def in_order(self) -> list[Request]:
        return sorted([*self.requests, *self.rebuilds], key=lambda request: request.date)


def plan_file(file: UPath, date: dt.date | None, store: Store, refit: bool) -> Plan:
    """A file that the user names is always run, with today's settings."""
    day = date_of(file, date)
    source = _source(store, day, refit)
    if not date and source and source.name != file.name:
        raise InputError(_would_replace(file, day, source, store))
    damage = {other: find_damage(store, other) for other in store.snapshots()}
    plan, digests = Plan([Request(day, file, refit=refit)]), Digests(store)
    for other, found in damage.items():
        if found and other != day:
            _plan_snapshot(plan, other, (), found, store, digests)
    return plan


def plan_folder(
    folder: Folder, store: Store, restate: bool = False, refit: bool = False, checked: int = 0
) -> Plan:
    """`refit` is for the latest snapshot. Damage is looked for in the last `checked`, or in all."""
    snapshots, plan, digests = store.snapshots(), Plan(), Digests(store)
    damage = dict.fromkeys(snapshots) | {d: find_damage(store, d) for d in snapshots[-checked:]}
    for date in sorted({*folder.dated, *snapshots}):
        files = folder.dated.get(date, ())
        anew = refit and date == max([*folder.dated, *snapshots])
        if files or restate or anew or damage[date]:
            _plan_snapshot(plan, date, files, damage.get(date), store, digests, restate, anew)
    digests.save()
    return plan


def _plan_snapshot(
    plan: Plan,
    date: dt.date,
    files: tuple[Stamped, ...],
    damage: Damage | None,
    store: Store,
    digests: Digests,
    restate: bool = False,
    refit: bool = False,
) -> None:
    """Add one snapshot to `plan`. A fault of its own stops no other."""
    try:
        if damage and damage.model and not refit:
            raise InputError(damage.model)
        source = _source(store, date, refit)
        if files:
            file = _only_file(date, files, source, store, digests)
        else:
            file = _own_file(date, source, damage, digests)
        if restate or refit or not source:
            plan.requests.append(
                Request(date, file.path, "restate" if restate else "today", {}, refit)
            )
        elif not (store.has_snapshot(date) and digests.is_source(file, source)):
            plan.requests.append(Request(date, file.path, "as_published"))
        elif damage:
            plan.rebuilds.append(Request(date, file.path, "as_published"))
        else:
            plan.up_to_date.append(date)
    except InputError as error:
        plan.refused.append(str(error))


def file_for(date: dt.date, settings: Settings, store: Store, refit: bool) -> UPath:
    """For a partition launched from Dagster's UI, which gives only a date."""
    source = _source(store, date, refit)
    if source and (file := locate(source.location)).exists():
        return file
    folder = locate(settings.input.path)
    if not (files := scan_folder(folder).dated.get(date)):
        gone = f", and {source.location} is gone" if source else ""
        raise InputError(f"{folder} has no file dated {date}{gone}. Put the file there.")
    return _only_file(date, files, source, store, Digests(store)).path


def _source(store: Store, date: dt.date, refit: bool) -> Source | None:
    try:
        return source_of(store, date)
    except DamagedFile:
        if refit:
            return None
        raise


def _only_file(
    date: dt.date, files: tuple[Stamped, ...], source: Source | None, store: Store, digests: Digests
) -> Stamped:
    if len(files) > 1:
        names = " and ".join(file.path.name for file in files)
        raise InputError(f"{names} have the same date, {date}. Keep one of them in the folder.")
    if source and source.name != files[0].path.name and not digests.is_source(files[0], source):
        raise InputError(_would_replace(files[0].path, date, source, store))
    return files[0]


def _own_file(
    date: dt.date, source: Source | None, damage: Damage | None, digests: Digests
) -> Stamped:
    """The file that a snapshot was made from, where that lies outside the folder."""
    if source and (path := locate(source.location)).is_file():
        file = Stamped.of(path)
        if digests.is_source(file, source):
            return file
    cause = f"{source.location} is gone or has changed" if source else "its file is not known"
    remedy = f"run that snapshot's file with --date {date}."
    if not damage:
        raise InputError(f"{date} cannot be run again, since {cause}. To redo it, {remedy}")
    lost = damage.tables[0]
    raise DamagedFile.at(
        lost,
        lost.exists(),
        f"It cannot be rebuilt, since {cause}. Restore it from a backup, or {remedy}",
    )


def _would_replace(file: UPath, date: dt.date, source: Source, store: Store) -> str:
    return (
        f"{store.root} already has a snapshot of {date}, made from {source.name}. To replace it "
        f"with {file.name}, run that file with --date {date}. To keep both, give another --date, "
        "or another folder with --out."
    )
