"""Which files in a folder are snapshots, and of which date."""

import calendar
import datetime as dt
import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

from upath import UPath

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.storage.stamps import Stamped

Format = Literal["text", "parquet", "workbook"]

_TEXT = (".csv", ".tsv", ".txt")
SUFFIXES: dict[Format, tuple[str, ...]] = {
    "text": (*_TEXT, *(f"{suffix}.gz" for suffix in _TEXT)),
    "parquet": (".parquet", ".pq"),
    "workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
}

_YEAR = r"(?<!\d)((?:19|20)\d\d)"
_DAYS = (
    re.compile(_YEAR + r"[-_.](\d\d)[-_.](\d\d)(?!\d)"),
    re.compile(_YEAR + r"(\d\d)(\d\d)(?:\d{4}|\d{6})?(?!\d)"),  # a time of day may follow
)
# Digits on either side would make it part of another spelling, such as 2026-02-30 or 31-01-2026-12.
_MONTH = re.compile(r"(?<!\d\d[-_.]\d\d[-_.])" + _YEAR + r"[-_](\d\d)(?!\d|[-_.]\d\d)")


@dataclass(frozen=True)
class Folder:
    """The customer files in a folder."""

    dated: dict[dt.date, tuple[Stamped, ...]]  # oldest first
    undated: tuple[UPath, ...]


def format_of(name: str) -> Format | None:
    """What a file of this name holds, or None where it is not a customer file."""
    return next((kind for kind, ends in SUFFIXES.items() if name.lower().endswith(ends)), None)


def date_in_name(name: str) -> dt.date | None:
    """The first date written as 2026-01-31, 20260131 or 2026-01 (the month's last day)."""
    for match in (match for pattern in _DAYS for match in pattern.finditer(name)):
        year, month, day = map(int, match.groups())
        if 1 <= day <= _days_in(year, month):
            return dt.date(year, month, day)
    for match in _MONTH.finditer(name):
        year, month = map(int, match.groups())
        if last := _days_in(year, month):
            return dt.date(year, month, last)
    return None


def date_of(data: object, given: dt.date | str | None, default: dt.date | None = None) -> dt.date:
    """The one given, else the one in a file's name, else `default`, else today."""
    if given:
        try:
            return dt.date.fromisoformat(str(given)[:10])
        except ValueError:
            raise InputError(f'date is "{given}": it must look like 2026-01-31.') from None
    name = UPath(data).name if isinstance(data, str | PurePath | UPath) else ""
    return date_in_name(name) or default or dt.date.today()


def scan_folder(folder: UPath) -> Folder:
    """The customer files by date, from one listing. Hidden and Office's lock files are left out."""
    dated: dict[dt.date, tuple[Stamped, ...]] = {}
    undated = []
    folder.fs.invalidate_cache()  # an object store's listing is otherwise remembered
    try:
        entries = folder.fs.ls(folder.path, detail=True)
    except (FileNotFoundError, NotADirectoryError):
        if folder.is_dir():
            raise  # one of its files vanished meanwhile
        entries = []
    for entry in sorted(entries, key=lambda entry: entry["name"]):
        name = entry["name"].rpartition("/")[2]
        if name.startswith((".", "~$")) or not format_of(name):
            continue
        path = folder / name
        if not (path.is_file() if entry.get("islink") else entry["type"] == "file"):
            continue
        if date := date_in_name(name):
            dated[date] = (*dated.get(date, ()), Stamped.listed(path, entry))
        else:
            undated.append(path)
    return Folder(dict(sorted(dated.items())), tuple(undated))


def _days_in(year: int, month: int) -> int:
    return calendar.monthrange(year, month)[1] if 1 <= month <= 12 else 0
