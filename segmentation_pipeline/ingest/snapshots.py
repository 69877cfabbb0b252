"""Which files in a folder are snapshots, and of which date."""

import calendar
import datetime as dt
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePath

from upath import UPath

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.sources.database import Database
from segmentation_pipeline.ingest.sources.files import Files, family_of, listing, parts_under
from segmentation_pipeline.ingest.sources.origin import Origin
from segmentation_pipeline.storage.store import locate
from segmentation_pipeline.urls import is_database, name_at, without_password

_YEAR = r"(?<!\d)((?:19|20)\d\d)"
_DAYS = (
    re.compile(_YEAR + r"[-_.](\d\d)[-_.](\d\d)(?!\d)"),
    re.compile(_YEAR + r"(\d\d)(\d\d)(?:\d{4}|\d{6})?(?!\d)"),  # a time of day may follow
)
# Digits on either side would make it part of another spelling, such as 2026-02-30 or 31-01-2026-12.
_MONTH = re.compile(r"(?<!\d\d[-_.]\d\d[-_.])" + _YEAR + r"[-_](\d\d)(?!\d|[-_.]\d\d)")


@dataclass(frozen=True)
class Folder:
    """The tables in a folder, each a file or the parts of one."""

    dated: dict[dt.date, tuple[Origin, ...]]  # oldest first
    undated: tuple[Origin, ...]
    unready: tuple[str, ...] = ()  # why a folder of parts cannot be read


def origin_at(location: str | PurePath | UPath) -> Origin:
    if is_database(location):
        return Database(without_password(str(location)))
    return Files.at(locate(str(location)))


def date_in_name(name: str) -> dt.date | None:
    """The first date written as 2026-01-31, 20260131 or 2026-01 (the month's last day)."""
    name = family_of(name) or name  # a part's number is none
    for match in (match for pattern in _DAYS for match in pattern.finditer(name)):
        year, month, day = map(int, match.groups())
        if 1 <= day <= _days_in(year, month):
            return dt.date(year, month, day)
    for match in _MONTH.finditer(name):
        year, month = map(int, match.groups())
        if last := _days_in(year, month):
            return dt.date(year, month, last)
    return None


def stated_date(data: object, given: dt.date | str | None) -> dt.date | None:
    """The one given, else the one in a file's name."""
    if given:
        try:
            return dt.date.fromisoformat(str(given)[:10])
        except ValueError:
            raise InputError(f'date is "{given}": it must look like 2026-01-31.') from None
    is_path = isinstance(data, str | PurePath | UPath | Files) and not is_database(data)
    return date_in_name(name_at(str(data))) if is_path else None


def scan_folder(folder: UPath) -> Folder:
    """A dated subfolder is one snapshot, and so are parts that differ only in their number."""
    found, families, unready = listing(folder), defaultdict(list), []
    for file in found.files:
        families[family_of(file.path.name) or file.path.name].append(file)
    tables = [
        Files(folder / name if files[1:] else files[0].path, tuple(files))
        for name, files in families.items()
    ]
    for sub in found.folders:
        try:
            parts = parts_under(sub) if (date := date_in_name(sub.name)) else []
        except InputError as error:
            unready.append(str(error))
            continue
        if parts and all(date_in_name(part.path.name) in (None, date) for part in parts):
            tables.append(Files(sub, tuple(parts)))
    dated: dict[dt.date, tuple[Origin, ...]] = {}
    for table in tables:
        if date := date_in_name(table.name):
            dated[date] = (*dated.get(date, ()), table)
    undated = tuple(table for table in tables if not date_in_name(table.name))
    return Folder(dict(sorted(dated.items())), undated, tuple(unready))


def single_origin(location: str) -> Origin | None:
    """What is at `location`, unless that is a folder of snapshots."""
    if is_database(location):
        return origin_at(location)
    path = locate(location)
    if not path.is_dir():
        return _whole_file(path) if path.exists() or "*" in path.name else None
    found = listing(path)
    names = [file.path.name for file in found.files]
    if any(map(date_in_name, [*names, *(sub.name for sub in found.folders)])):
        return None
    has_parts = any(map(family_of, names)) or any("=" in sub.name for sub in found.folders)
    return Files.at(path) if has_parts or (names and date_in_name(path.name)) else None


def _whole_file(path: UPath) -> Origin:
    family = family_of(path.name)
    names = [file.path.name for file in listing(path.parent).files] if family else []
    if (parts := sum(family_of(name) == family for name in names)) > 1:
        raise InputError(
            f"{path.name} is one of {parts} parts of a table. Run their folder, {path.parent}."
        )
    return Files.at(path)


def _days_in(year: int, month: int) -> int:
    return calendar.monthrange(year, month)[1] if 1 <= month <= 12 else 0
