"""Files that are either whole or absent, on a local disk or in an object store."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO
from uuid import uuid4

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from segmentation_pipeline.errors import DamagedFile, InputError
from segmentation_pipeline.storage.schemas import CUSTOMER_ID, FORMAT_VERSION, Table

_VERSION_KEY = b"segmentation_pipeline.format_version"
_TABLE_REMEDY = (
    "Restore it from a backup, or run segmentation run without it, which rebuilds a published "
    "table from its snapshot's file."
)


def is_local(path: UPath) -> bool:
    return path.protocol in ("", "file", "local")


def make_room(path: UPath) -> None:
    """Create the folder for the file `path`. A bucket has no folders to create."""
    if is_local(path):
        path.parent.mkdir(parents=True, exist_ok=True)


def move(source: UPath, target: UPath) -> None:
    """Put `source` in place of `target` in one step: a rename on disk, a copy in a bucket."""
    make_room(target)
    if is_local(source):
        source.fs.mv(source.path, target.path)
    else:  # `mv` would list the bucket, and take brackets in a name for a pattern
        source.fs.cp_file(source.path, target.path)
        source.fs.rm_file(source.path)


def remove_folder(folder: UPath) -> None:
    if folder.exists():
        folder.fs.rm(folder.path, recursive=True)


@contextmanager
def replacing(path: UPath) -> Iterator[IO[bytes]]:
    """A file to write that takes the name `path` only once it is complete."""
    make_room(path)
    partial = path.with_name(f".{uuid4().hex}.partial")  # BI tools skip names with a leading dot
    try:
        with partial.open("wb") as file:
            yield file
        move(partial, path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def write_bytes(path: UPath, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def write_parquet(path: UPath, table: pa.Table, plain: bool = False) -> None:
    """With `plain`, coded and large text is read back as ordinary text."""
    metadata = (table.schema.metadata or {}) | {_VERSION_KEY: str(FORMAT_VERSION)}
    # A dictionary of ids or measurements is built, overflows and is thrown away: skip it.
    repetitive = [
        field.name
        for field in table.schema
        if field.name != CUSTOMER_ID.name and not pa.types.is_floating(field.type)
    ]
    options = {"use_dictionary": repetitive, "store_schema": not plain}
    table = table.replace_schema_metadata(metadata)
    with replacing(path) as file, pq.ParquetWriter(file, table.schema, **options) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(metadata)


def rewrite_frame(path: UPath, frame: pd.DataFrame, table: Table) -> None:
    """For a stored table, which may be older than some of today's columns."""
    fields = tuple(field for field in table.fields if field.name in frame)
    write_parquet(path, conform(frame, replace(table, fields=fields)))


def write_frame(path: UPath, frame: pd.DataFrame, table: Table) -> None:
    """As `conform` would have it, without spelling out each row's text in memory."""
    write_parquet(path, conform(frame, table, keep_text=True), plain=True)


@contextmanager
def arrow_file(path: UPath) -> Iterator[pa.NativeFile]:
    """A file for Arrow to read. On a disk it is Arrow's own, which its threads read without us."""
    with pa.OSFile(path.path) if is_local(path) else pa.PythonFile(path.open("rb"), "r") as file:
        yield file


def read_parquet(path: UPath, columns: list[str] | None = None) -> pa.Table:
    try:
        with arrow_file(path) as file:
            parquet = pq.ParquetFile(file, pre_buffer=False)
            require_known_version(int((parquet.metadata.metadata or {}).get(_VERSION_KEY, 1)), path)
            # A thread of Arrow's that lets go of a Python file at exit aborts the process.
            return parquet.read(columns, use_threads=is_local(path))
    except (pa.ArrowInvalid, OSError) as error:
        missing = isinstance(error, FileNotFoundError)
        if getattr(error, "errno", None) and not missing:  # the machine's fault, not the file's
            raise
        raise DamagedFile.at(path, not missing, _TABLE_REMEDY) from error


def require_known_version(version: int, path: UPath) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade segmentation-pipeline, or choose another folder with --out."
        )


def conform(frame: pd.DataFrame, table: Table, keep_text: bool = False) -> pa.Table:
    """`frame` with the column order and types of `table`. NaN becomes null."""
    if frame.empty and not table.takes_input_columns:
        return table.schema.empty_table()
    types = {field.name: field.type for field in table.fields}
    arrays = {}
    for name in frame.columns if table.takes_input_columns else table.names:
        array = pa.array(frame[name], from_pandas=True)
        is_text = pa.types.is_dictionary(array.type) or pa.types.is_large_string(array.type)
        wanted = types.get(name, pa.string() if is_text else array.type)
        holds = getattr(array.type, "value_type", array.type)
        is_kept = keep_text and wanted == pa.string() and holds in (wanted, pa.large_string())
        arrays[name] = array if is_kept else array.cast(wanted)
    return pa.table(arrays)
