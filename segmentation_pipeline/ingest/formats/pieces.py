"""Files of any format as pieces of one table, and pieces joined up again."""

import gzip
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from upath import UPath

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.cells import Cells, as_text, is_number
from segmentation_pipeline.ingest.formats import limits
from segmentation_pipeline.ingest.formats.columnar import parquet_pieces
from segmentation_pipeline.ingest.formats.delimited import delimited_pieces
from segmentation_pipeline.ingest.formats.raw_table import RawTable
from segmentation_pipeline.ingest.formats.workbook import read_workbook
from segmentation_pipeline.ingest.sources.files import SUFFIXES, format_of
from segmentation_pipeline.settings import Input
from segmentation_pipeline.storage.files import arrow_file

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_EMPTY_GZIP = 20  # bytes


def file_pieces(path: UPath, stated: Input) -> Iterator[RawTable]:
    name = path.name
    try:
        with path.open("rb") as stream:
            match format_of(name):
                case "text":
                    yield from delimited_pieces(name, stream, stated.encoding)
                case "parquet":
                    with arrow_file(path) as file:
                        yield from parquet_pieces(name, file)
                case "workbook":
                    yield read_workbook(name, stream, stated.sheet)
                case _:
                    endings = ", ".join(end for ends in SUFFIXES.values() for end in ends)
                    raise InputError(
                        f"{name} is not of a type that can be read. Save it as one of: {endings}."
                    )
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError):
        raise InputError(
            f"{name} cannot be unpacked: it is damaged, cut short or not compressed. "
            "Export or copy it again."
        ) from None
    except OSError as error:
        raise InputError(
            f"cannot read {path}: {error.strerror or error}. Check the path and its permissions."
        ) from None


def part_pieces(whole: UPath, parts: Sequence[UPath], stated: Input) -> Iterator[RawTable]:
    """Rows are numbered on from one part to the next."""
    filled = [p for p in parts if p.stat().st_size > _EMPTY_GZIP * p.name.endswith(".gz")]
    first, above, last = None, 0, 0
    for part in filled or parts[:1]:
        for piece in file_pieces(part, stated):
            piece = _with_folder_columns(piece, part.parts[len(whole.parts) : -1])
            first = first or (part.name, piece.header)
            if odd := sorted({*first[1]} ^ {*piece.header}):
                has = (first[0], part.name) if odd[0] in first[1] else (part.name, first[0])
                raise InputError(
                    f"the parts of {whole.name} are not of one table: {has[0]} has a column that "
                    f"{has[1]} lacks. Unload one table to a folder, with a header in each part."
                )
            bad_rows = [replace(bad, row=bad.row + above) for bad in piece.bad_rows]
            piece = replace(piece, name=whole.name, rows=piece.rows + above, bad_rows=bad_rows)
            last = max(last, *piece.rows[-1:], 0, *(bad.row for bad in bad_rows))
            yield piece
        above = last


def _with_folder_columns(piece: RawTable, folders: Sequence[str]) -> RawTable:
    """A folder such as `country=UK` stands for a column."""
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders)
    added = {
        name: pa.chunked_array([pa.repeat("" if value == _NO_VALUE else value, len(piece.rows))])
        for name, value in pairs
        if name not in piece.header
    }
    return replace(piece, columns=piece.columns | added, header=[*piece.header, *added])


def joined(pieces: Iterable[RawTable]) -> RawTable:
    """As one table, which is refused as soon as it is known to be too large to hold."""
    held, rows = [], 0
    for piece in pieces:
        rows += len(piece.rows)
        limits.check_shape(piece.name, max(rows, piece.rows_in_all), len(piece.header))
        limits.check_size(piece.name, piece.bytes_in_all)
        held.append(piece)
    if len(held) == 1:
        return held[0]
    names = [name for name in held[0].header if any(name in each.columns for each in held)]
    return replace(
        held[0],
        columns={name: _column(name, held) for name in names},
        rows=np.concatenate([each.rows for each in held]),
        bad_rows=[bad for each in held for bad in each.bad_rows],
    )


def _column(name: str, pieces: Sequence[RawTable]) -> Cells:
    """Pieces may differ in type, as where one holds only whole numbers, or only gaps."""
    nothing = [pa.chunked_array([pa.nulls(len(piece.rows))]) for piece in pieces]
    parts = [piece.columns.get(name, none) for piece, none in zip(pieces, nothing, strict=True)]
    filled = [cells for cells in parts if cells.null_count < len(cells)] or parts[:1]
    kind = filled[0].type
    if any(cells.type != kind for cells in filled):
        kind = pa.float64() if all(map(is_number, filled)) else pa.large_string()

    def alike(cells: Cells) -> list[pa.Array]:
        if cells.null_count == len(cells):
            return [pa.nulls(len(cells), kind)]
        if cells.type != kind:
            cells = cells.cast(kind, safe=False) if kind == pa.float64() else as_text(cells)
        return cells.chunks

    return pa.chunked_array([chunk for cells in parts for chunk in alike(cells)], kind)
