"""The file, the options and the settings that a snapshot is made from."""

import datetime as dt
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from upath import UPath

from segmentation_pipeline.errors import DamagedFile
from segmentation_pipeline.settings import Overrides, Settings
from segmentation_pipeline.spelling import name_key
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.calendar import Span
from segmentation_pipeline.storage.schemas import FORMAT_VERSION
from segmentation_pipeline.storage.store import Store
from segmentation_pipeline.urls import name_at

WORTH = "worth"  # the section of --value, since a column is the value besides having a role
_REMEDY = "Restore it from a backup, or delete it and run that snapshot's file with its options."


@dataclass(frozen=True)
class Option:
    """An option that outlasts the run it was given for."""

    section: str
    key: str  # under `columns`, the column's name, and `value` is the list that it is put in
    value: int | str | None  # None once an edit of the settings has lifted it
    given_for: dt.date
    overruled: tuple[str, ...]  # what the settings file said at the time

    @property
    def stays_with_file(self) -> bool:
        return self.section == "input" and self.key != "where"

    @property
    def ignores(self) -> bool:
        return (self.section, self.value) == ("columns", "ignore")


@dataclass(frozen=True)
class Source:
    location: str
    stamp: str
    digest: str
    settings: Settings  # with the options laid over them
    options: tuple[Option, ...]
    run: str  # the run that read the file
    purpose: Literal["run", "refit", "rebuild"] = "run"
    revision: int | None = None  # of the ledger, when the file was read
    orders: Span | None = None
    format_version: int = FORMAT_VERSION

    @property
    def name(self) -> str:
        return name_at(self.location)

    @classmethod
    def load(cls, path: UPath, date: dt.date) -> "Source":
        return codec.load_record(path, cls, _REMEDY, lambda old: _from_version_1(old, date))


def source_of(store: Store, date: dt.date) -> Source | None:
    return Source.load(store.source(date), date) if store.source(date).exists() else None


def undamaged_source(store: Store, date: dt.date) -> Source | None:
    """For those who can do without it."""
    with suppress(DamagedFile):
        return source_of(store, date)
    return None


def as_options(given: Overrides, date: dt.date, settings: Settings) -> Iterator[Option]:
    """Options laid out like the settings file, one by one. `settings` are those they overrule."""
    for section in ("input", "orders", "columns", "select"):
        for key, value in given.get(section, {}).items():
            matter, pairs = (
                WORTH if (section, key) == ("columns", "value") else section,
                [(key, value)],
            )
            if matter == "columns":
                pairs = [(name, key) for name in ([value] if key == "id" else value)]
            for pair in pairs:
                yield Option(matter, *pair, date, stated_in(settings, matter, *pair))


def stated_in(settings: Settings, section: str, key: str, value: object) -> tuple[str, ...]:
    """What the settings say on the matter of an option."""
    if section != "columns":
        stated = getattr(getattr(settings, "columns" if section == WORTH else section), key)
        return () if stated is None else (str(stated),)
    other_id = [f"id = {settings.columns.id}"] if value == "id" and settings.columns.id else []
    return (*settings.columns.lists_by_name().get(name_key(key), ()), *other_id)


def _from_version_1(record: dict[str, Any], date: dt.date) -> dict[str, Any]:
    """It kept the options as given. Of the settings that they overruled, only the kinds show."""
    kinds = {key: record["settings"]["columns"][key] for key in ("numeric", "categorical", "dates")}
    overruled = Settings.model_validate({"columns": kinds})
    return record | {"options": tuple(as_options(record["options"], date, overruled))}
