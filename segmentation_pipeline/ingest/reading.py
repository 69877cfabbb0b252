"""A customer file or frame as a typed table in which each column has a role."""

import datetime as dt
import gzip
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import pandas as pd
import pyarrow as pa
from upath import UPath

from segmentation_pipeline.columns import Column
from segmentation_pipeline.customers import CustomerFile
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.as_written import as_written
from segmentation_pipeline.ingest.formats.columnar import read_frame, read_parquet_file
from segmentation_pipeline.ingest.formats.delimited import read_delimited
from segmentation_pipeline.ingest.formats.raw_table import RawTable
from segmentation_pipeline.ingest.formats.workbook import read_workbook
from segmentation_pipeline.ingest.snapshots import SUFFIXES, format_of
from segmentation_pipeline.ingest.typed_table import type_table
from segmentation_pipeline.settings import Input, Settings
from segmentation_pipeline.storage.files import arrow_file
from segmentation_pipeline.storage.store import locate

Data = Any  # a path, a pandas DataFrame, or any table that Arrow can take, such as polars'


def read_data(
    data: Data, date: dt.date, settings: Settings, known: Sequence[Column] = (), learn: bool = True
) -> CustomerFile:
    if isinstance(data, str | PurePath | UPath):
        return read_customers(locate(str(data)), date, settings, known, learn)
    if not isinstance(data, pd.DataFrame):
        if not hasattr(data, "__arrow_c_stream__"):
            raise InputError(
                f"a {type(data).__name__} cannot be segmented. Give a path, or a pandas, polars or "
                "Arrow table that has been collected."
            )
        data = pa.table(data).to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    return customers_from_frame(data, date, settings, known, learn)


def read_customers(
    path: UPath, date: dt.date, settings: Settings, known: Sequence[Column] = (), learn: bool = True
) -> CustomerFile:
    """Read a CSV, Parquet or Excel file. Columns that are `known` keep their roles."""
    try:
        table = _read_table(path, settings.input)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError):
        raise InputError(
            f"{path.name} cannot be unpacked: it is damaged, cut short or not compressed. "
            "Export or copy it again."
        ) from None
    except OSError as error:
        raise InputError(
            f"cannot read {path}: {error.strerror or error}. Check the path and its permissions."
        ) from None
    file = _typed(table, date, settings, known, learn)
    pa.default_memory_pool().release_unused()  # the text's memory, which later stages need
    return file


def customers_from_frame(
    frame: pd.DataFrame,
    date: dt.date,
    settings: Settings,
    known: Sequence[Column] = (),
    learn: bool = True,
) -> CustomerFile:
    """The same for a frame, whose rows are counted from 1. A named index is a column."""
    return _typed(read_frame(frame), date, settings, known, learn)


def _typed(
    table: RawTable, date: dt.date, settings: Settings, known: Sequence[Column], learn: bool
) -> CustomerFile:
    if not settings.quality.suite:
        return type_table(table, date, settings, known, learn)
    # Typing empties the table that it is given, and the suite needs the cells afterwards.
    file = type_table(replace(table, columns=dict(table.columns)), date, settings, known, learn)
    return replace(file, cells=as_written(table, file.customers, settings.input))


def _read_table(path: UPath, options: Input) -> RawTable:
    name = path.name
    with path.open("rb") as stream:
        match format_of(name):
            case "text":
                return read_delimited(name, stream, options.encoding)
            case "parquet":
                with arrow_file(path) as file:
                    return read_parquet_file(name, file)
            case "workbook":
                return read_workbook(name, stream, options.sheet)
    endings = ", ".join(suffix for suffixes in SUFFIXES.values() for suffix in suffixes)
    raise InputError(f"{name} is not of a type that can be read. Save it as one of: {endings}.")
