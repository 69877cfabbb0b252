"""A file, or the parts in which a warehouse has unloaded one table."""

import datetime as dt
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from upath import UPath

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.settings import Input
from segmentation_pipeline.storage.stamps import Stamped, digest_of

if TYPE_CHECKING:
    from segmentation_pipeline.ingest.formats.raw_table import RawTable

Format = Literal["text", "parquet", "workbook"]

_TEXT = (".csv", ".tsv", ".txt")
SUFFIXES: dict[Format, tuple[str, ...]] = {
    "text": (*_TEXT, *(f"{suffix}.gz" for suffix in _TEXT)),
    "parquet": (".parquet", ".pq"),
    "workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
}
# What numbers a part: Spark's part-00003-…, BigQuery's 000000000003, Snowflake's _0_1_3,
# Redshift's 0003_part_00, Dask's part.3 and DuckDB's data_3.
_PART = re.compile(
    r"(?<![a-z\d])part[-_.]\d+(?:-[\w-]+|(?=\.))|(?<!\d)0{4}\d{8}(?!\d)|_0_\d+_\d+(?=\.)"
    r"|\d{4}_part_\d\d|(?<=^data_)\d{1,3}(?:_\d+_\d+)?(?=\.)",
    re.IGNORECASE,
)
_TABLE_LOGS = ("_delta_log", ".hoodie")


def format_of(name: str) -> Format | None:
    """What a file of this name holds, or None where it is not a customer file."""
    return next((kind for kind, ends in SUFFIXES.items() if name.lower().endswith(ends)), None)


def family_of(name: str) -> str | None:
    """The name that a part shares with the others, with * for its number."""
    family, found = _PART.subn("*", name, count=1)
    return family if found else None


@dataclass(frozen=True)
class Files:
    path: UPath  # a file, a folder of parts, or their family within a folder
    parts: tuple[Stamped, ...]

    @classmethod
    def at(cls, path: UPath) -> "Files":
        if path.is_dir():
            parts = parts_under(path)
        elif "*" in path.name and not path.exists():
            parts = [f for f in listing(path.parent).files if family_of(f.path.name) == path.name]
        else:
            parts = [Stamped.of(path)]
        if not parts:
            raise InputError(f"{path} holds no CSV, Parquet or Excel file. Check the path.")
        return cls(path, tuple(parts))

    def __str__(self) -> str:
        return str(self.path)

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def is_one_file(self) -> bool:
        return self.parts[0].path == self.path

    @property
    def stamp(self) -> str:
        return self._of_all([part.stamp for part in self.parts])

    @property
    def modified(self) -> float:
        return max(part.modified for part in self.parts)

    def digest(self) -> str:
        return self._of_all([digest_of(part.path) for part in self.parts])

    def pieces(self, stated: Input, date: dt.date) -> Iterator["RawTable"]:
        from segmentation_pipeline.ingest.formats.pieces import file_pieces, part_pieces

        if self.is_one_file:
            return file_pieces(self.path, stated)
        return part_pieces(self.path, [part.path for part in self.parts], stated)

    def _of_all(self, each: list[str]) -> str:
        return each[0] if self.is_one_file else hashlib.sha256(repr(each).encode()).hexdigest()


@dataclass(frozen=True)
class Listing:
    files: list[Stamped]
    folders: list[UPath]
    hidden: set[str]


def listing(folder: UPath) -> Listing:
    """From one request. Hidden files, Office's locks and markers such as _SUCCESS are no data."""
    folder.fs.invalidate_cache()  # an object store's listing is otherwise remembered
    try:
        entries = folder.fs.ls(folder.path, detail=True)
    except (FileNotFoundError, NotADirectoryError):
        if folder.is_dir():
            raise  # one of its files vanished meanwhile
        entries = []
    found = Listing([], [], set())
    for entry in sorted(entries, key=lambda entry: entry["name"]):
        name = entry["name"].rstrip("/").rpartition("/")[2]
        path = folder / name
        if entry["name"].rstrip("/") == folder.path.rstrip("/"):
            continue
        is_folder = path.is_dir() if entry.get("islink") else entry["type"] == "directory"
        if name.startswith((".", "~$")) or (is_folder and name.startswith("_")):
            found.hidden.add(name)
        elif is_folder:
            found.folders.append(path)
        elif format_of(name) and (not entry.get("islink") or path.is_file()):
            found.files.append(Stamped.listed(path, entry))
    return found


def parts_under(folder: UPath) -> list[Stamped]:
    """Also those in subfolders such as `country=UK`."""
    found = listing(folder)
    if "_temporary" in found.hidden:
        raise InputError(f"{folder} is still being written: it has _temporary. Run it afterwards.")
    if not found.hidden.isdisjoint(_TABLE_LOGS):
        raise InputError(
            f"{folder} is a Delta or Hudi table, whose files also hold rows that were deleted or "
            "replaced. Unload it as plain Parquet."
        )
    numbered = [file for file in found.files if family_of(file.path.name)]
    deeper = [part for sub in found.folders if "=" in sub.name for part in parts_under(sub)]
    return [*(numbered or found.files), *deeper]
