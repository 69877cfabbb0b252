"""Which snapshots need a run, and from which input."""

import datetime as dt
from dataclasses import dataclass, field

from segmentation_pipeline.errors import DamagedFile, InputError
from segmentation_pipeline.history.request import Request
from segmentation_pipeline.ingest.changes import Changes
from segmentation_pipeline.ingest.snapshots import Folder, origin_at
from segmentation_pipeline.ingest.sources.origin import Origin
from segmentation_pipeline.settings import Overrides
from segmentation_pipeline.storage.damage import Damage, find_damage
from segmentation_pipeline.storage.source import Source, source_of, undamaged_source
from segmentation_pipeline.storage.store import Store


@dataclass(frozen=True)
class Wanted:
    """What a command adds to the settings."""

    options: Overrides = field(default_factory=dict)
    since: dt.date | None = None
    until: dt.date | None = None
    restate: bool = False
    refit: bool = False
    accept_changes: bool = False


@dataclass(frozen=True)
class Plan:
    requests: list[Request] = field(default_factory=list)  # for new, changed or restated inputs
    rebuilds: list[Request] = field(default_factory=list)  # to give back what was published
    fills: list[Request] = field(default_factory=list)  # to add what happened next
    up_to_date: dict[dt.date, Origin] = field(default_factory=dict)
    refused: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # the names of files that have no date

    @property
    def in_order(self) -> list[Request]:
        every = [*self.requests, *self.rebuilds, *self.fills]
        return sorted(every, key=lambda request: request.date)


def plan_one(origin: Origin, date: dt.date, replaces: bool, store: Store, refit: bool) -> Plan:
    """An input that the user names is always run, with today's settings."""
    source = published_source(store, date, refit)
    if not replaces and source and source.name != origin.name:
        raise InputError(_would_replace(origin, date, source, store))
    damage = {other: find_damage(store, other) for other in store.snapshots()}
    plan, changes = Plan([Request(date, origin, refit=refit)]), Changes(store)
    for other, found in damage.items():
        if found and other != date:
            _plan_snapshot(plan, other, (), found, store, changes)
    return plan


def plan_folder(
    folder: Folder,
    store: Store,
    restate: bool = False,
    refit: bool = False,
    checked: int = 0,
    changes: Changes | None = None,
) -> Plan:
    """`refit` is for the latest snapshot. Damage is looked for in the last `checked`, or in all."""
    snapshots, changes = store.snapshots(), changes or Changes(store)
    plan = Plan(refused=list(folder.unready), skipped=[each.name for each in folder.undated])
    damage = dict.fromkeys(snapshots) | {d: find_damage(store, d) for d in snapshots[-checked:]}
    for date in sorted({*folder.dated, *snapshots}):
        origins = folder.dated.get(date, ())
        anew = refit and date == max([*folder.dated, *snapshots])
        if origins or restate or anew or damage[date]:
            _plan_snapshot(plan, date, origins, damage.get(date), store, changes, restate, anew)
    changes.save()
    if plan.fills and (latest := max(folder.dated)) in plan.up_to_date:  # its report shows them
        plan.fills.append(Request(latest, plan.up_to_date.pop(latest), "as_published"))
    return plan


def _plan_snapshot(
    plan: Plan,
    date: dt.date,
    origins: tuple[Origin, ...],
    damage: Damage | None,
    store: Store,
    changes: Changes,
    restate: bool = False,
    refit: bool = False,
) -> None:
    """Add one snapshot to `plan`. A fault of its own stops no other."""
    try:
        if damage and damage.model and not refit:
            raise InputError(damage.model)
        source = published_source(store, date, refit)
        if origins:
            origin = only_origin(date, origins, source, store, changes)
        else:
            origin = _own_origin(date, source, damage, changes)
        again = Request(date, origin, "as_published")
        if restate or refit or not source:
            plan.requests.append(
                Request(date, origin, "restate" if restate else "today", {}, refit)
            )
        elif not (store.has_snapshot(date) and changes.is_source(origin, source, date)):
            plan.requests.append(again)
        elif damage:
            plan.rebuilds.append(again)
        elif changes.has_news(origin, source, date):
            plan.fills.append(again)
        else:
            plan.up_to_date[date] = origin
    except InputError as error:
        plan.refused.append(str(error))


def published_source(store: Store, date: dt.date, refit: bool) -> Source | None:
    return (undamaged_source if refit else source_of)(store, date)


def only_origin(
    date: dt.date,
    origins: tuple[Origin, ...],
    source: Source | None,
    store: Store,
    changes: Changes,
) -> Origin:
    origin, *others = origins
    if others:
        names = " and ".join(each.name for each in origins)
        raise InputError(f"{names} have the same date, {date}. Keep one of them in the folder.")
    if source and not (_is_named_alike(origin, source) or changes.is_source(origin, source, date)):
        raise InputError(_would_replace(origin, date, source, store))
    return origin


def _is_named_alike(origin: Origin, source: Source) -> bool:
    """Each export of an order list may have its own date in its name."""
    names = {origin.name, source.name}
    return len({"".join(filter(str.isalpha, n)) for n in names} if source.orders else names) == 1


def _own_origin(
    date: dt.date, source: Source | None, damage: Damage | None, changes: Changes
) -> Origin:
    """What a snapshot was made from, where that lies outside the folder."""
    if source and (origin := still_there(source)) and changes.is_source(origin, source, date):
        return origin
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


def still_there(source: Source) -> Origin | None:
    try:
        return origin_at(source.location)
    except InputError:
        return None


def _would_replace(origin: Origin, date: dt.date, source: Source, store: Store) -> str:
    return (
        f"{store.root} already has a snapshot of {date}, made from {source.name}. To replace it "
        f"with {origin.name}, run that file with --date {date}. To keep both, give another --date, "
        "or another folder with --out."
    )
