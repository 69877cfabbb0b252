"""Which snapshots need a run, and from which file."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from upath import UPath

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.snapshots import date_in_name, scan_folder
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage.source import Source, source_of
from segmentation_pipeline.storage.store import Store, locate


@dataclass(frozen=True)
class Request:
    date: dt.date
    file: UPath
    as_published: bool = False  # with the settings that this snapshot already has
    options: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    requests: list[Request] = field(default_factory=list)  # oldest first
    up_to_date: list[dt.date] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    undated: tuple[UPath, ...] = ()


def plan_file(file: UPath, date: dt.date | None, store: Store) -> Plan:
    """A file that the user names is always run, with today's settings."""
    day = date or date_in_name(file.name) or dt.date.today()
    source = source_of(store, day)
    if not date and source and source.name != file.name:
        raise InputError(_would_replace(file, day, source, store))
    return Plan([Request(day, file)])


def plan_folder(folder: UPath, store: Store, restate: bool = False) -> Plan:
    found, complete = scan_folder(folder), set(store.published())
    plan = Plan(undated=found.undated)
    for date, files in found.dated.items():
        source = source_of(store, date)
        try:
            file = _only_file(date, files, source, store)
        except InputError as error:
            plan.refused.append(str(error))
            continue
        if not restate and date in complete and source and source.matches(file):
            plan.up_to_date.append(date)
        else:
            plan.requests.append(Request(date, file, as_published=bool(source) and not restate))
    plan.requests.extend(_half_published(store, complete | set(found.dated)))
    plan.requests.sort(key=lambda request: request.date)
    return plan


def request_for(date: dt.date, settings: Settings, store: Store) -> Request:
    """For a partition launched from Dagster's UI, which gives only a date."""
    source = source_of(store, date)
    if source and (file := locate(source.location)).exists():
        return Request(date, file, options=source.options)
    folder = locate(settings.input.path)
    if not (files := scan_folder(folder).dated.get(date)):
        gone = f", and {source.location} is gone" if source else ""
        raise InputError(f"{folder} has no file dated {date}{gone}. Put the file there.")
    options = source.options if source else {}
    return Request(date, _only_file(date, files, source, store), options=options)


def _only_file(
    date: dt.date, files: tuple[UPath, ...], source: Source | None, store: Store
) -> UPath:
    if len(files) > 1:
        names = " and ".join(file.name for file in files)
        raise InputError(f"{names} have the same date, {date}. Keep one of them in the folder.")
    if source and source.name != files[0].name and not source.matches(files[0]):
        raise InputError(_would_replace(files[0], date, source, store))
    return files[0]


def _would_replace(file: UPath, date: dt.date, source: Source, store: Store) -> str:
    return (
        f"{store.root} already has a snapshot of {date}, made from {source.name}. To replace it "
        f"with {file.name}, run that file with --date {date}. To keep both, give another --date, "
        "or another folder with --out."
    )


def _half_published(store: Store, handled: set[dt.date]) -> Iterator[Request]:
    """Snapshots that were stopped while publishing and whose file lies outside the folder."""
    for date in set(store.modelled()) - handled:
        if (source := source_of(store, date)) and (file := locate(source.location)).exists():
            yield Request(date, file, as_published=True)
