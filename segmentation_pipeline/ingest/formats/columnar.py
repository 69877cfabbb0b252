"""Parquet files and pandas frames, whose columns come with types."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.cells import Cells, from_objects, is_text_list, simplify
from segmentation_pipeline.ingest.formats import limits
from segmentation_pipeline.ingest.formats.raw_table import RawTable, raw_table

FRAME_NAME = "the table"
PIECE_ROWS = 1_000_000
REPETITIVE_BYTES = 4  # text stored in fewer bytes a row is a dictionary, and is kept as one
DICTIONARY_SHARE = 0.5  # so is text stored mostly in its dictionary, which could expand without end


def parquet_pieces(name: str, stream: pa.NativeFile) -> Iterator[RawTable]:
    try:
        file, size = _open_within_limits(name, stream)
        total, start, groups, rows = file.metadata.num_rows, 0, [], 0
        for at in range(file.num_row_groups):
            groups.append(at)
            rows += file.metadata.row_group(at).num_rows
            if rows >= PIECE_ROWS and at + 1 < file.num_row_groups:
                yield _piece(name, file, groups, start, stream, size)
                start, groups, rows = start + rows, [], 0
        yield _piece(name, file, groups, total - rows, stream, size)
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, ValueError):
        raise InputError(
            f"{name} cannot be read as Parquet: it is damaged, cut short or of another type. "
            "Export or copy it again."
        ) from None


def _piece(
    name: str, file: pq.ParquetFile, groups: list[int], start: int, stream: pa.NativeFile, size: int
) -> RawTable:
    metadata = file.metadata
    chunks = [metadata.row_group(g).column(c) for g in groups for c in range(metadata.num_columns)]
    values = sum(chunk.num_values for chunk in chunks)
    limits.check_shape(name, values // max(metadata.num_columns, 1), metadata.num_columns)
    limits.check_size(name, sum(chunk.total_uncompressed_size for chunk in chunks))
    # A thread of Arrow's that lets go of a Python file at exit aborts the process.
    table = file.read_row_groups(groups, use_threads=not isinstance(stream, pa.PythonFile))
    _check_lists(name, table, stream.size())
    # pandas stores an evenly spaced index, such as ids 1 to n, as three numbers.
    for index in (file.schema_arrow.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"] not in (None, *table.column_names):
            steps = range(index["start"], index["stop"], index["step"])
            if len(steps) == metadata.num_rows:
                ids = index["start"] + index["step"] * np.arange(start, start + table.num_rows)
                table = table.add_column(0, str(index["name"]), pa.array(ids))
    return replace(
        arrow_piece(name, table, start), rows_in_all=metadata.num_rows, bytes_in_all=size
    )


def arrow_piece(name: str, table: pa.Table, rows_before: int) -> RawTable:
    columns = [simplify(cells) for cells in table.columns]
    for cells in columns:
        cells.validate(full=True)  # Parquet readers do not check that text is UTF-8
    return raw_table(name, table.column_names, columns, np.arange(len(table)) + rows_before + 1)


def read_frame(frame: pd.DataFrame) -> RawTable:
    limits.check_shape(FRAME_NAME, 0, frame.shape[1])
    named = [(str(name), frame.iloc[:, at]) for at, name in enumerate(frame.columns)]
    for level, name in reversed(list(enumerate(frame.index.names))):
        index = frame.index.get_level_values(level)
        is_position = name is None and pd.api.types.is_numeric_dtype(index)
        if not is_position and name not in frame.columns and len(index):
            named.insert(0, ("index" if name is None else str(name), pd.Series(index)))
    columns = [cells_of(series) for _, series in named]
    return raw_table(FRAME_NAME, [name for name, _ in named], columns, np.arange(len(frame)) + 1)


def _open_within_limits(name: str, stream: pa.NativeFile) -> tuple[pq.ParquetFile, int]:
    metadata = pq.read_metadata(stream)
    limits.check_shape(name, 0, metadata.num_columns)
    limits.check_lines(name, metadata.num_rows)
    sizes = np.zeros(metadata.num_columns)
    encoded: Counter[str] = Counter()
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for at in range(metadata.num_columns):
            chunk = group.column(at)
            sizes[at] += chunk.total_uncompressed_size
            if chunk.has_dictionary_page:
                stored = chunk.data_page_offset - chunk.dictionary_page_offset
                share = stored / max(chunk.total_compressed_size, 1)
                encoded[chunk.path_in_schema] += int(share * chunk.total_uncompressed_size)
    leaves = [metadata.schema.column(at) for at in range(metadata.num_columns)]
    texts = {
        leaf.path: size
        for leaf, size in zip(leaves, sizes, strict=True)
        if leaf.physical_type == "BYTE_ARRAY"
    }
    # Only text can be large in a few rows; numbers are bounded by the count of cells.
    limits.check_expansion(name, stream.size(), int(sum(texts.values())))
    repetitive = [
        path
        for path, size in texts.items()
        if size < REPETITIVE_BYTES * metadata.num_rows or encoded[path] > size * DICTIONARY_SHARE
    ]
    file = pq.ParquetFile(
        stream,
        metadata=metadata,
        read_dictionary=repetitive,
        pre_buffer=False,
        coerce_int96_timestamp_unit="ms",  # nanoseconds wrap round outside the years 1677 to 2262
    )
    return file, int(sizes.sum())


def _check_lists(name: str, table: pa.Table, stored: int) -> None:
    """Lists are written out as text, in which each use of a dictionary's word takes its room."""
    size = 0
    for cells in filter(is_text_list, table.columns):
        for words in pc.list_flatten(cells).chunks:
            if pa.types.is_dictionary(words.type):
                size += pc.sum(pc.binary_length(words.dictionary).take(words.indices)).as_py() or 0
    limits.check_expansion(name, stored, size)
    limits.check_size(name, size)


def cells_of(series: pd.Series) -> Cells:
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    try:
        array = pa.array(series, from_pandas=True)
        if not isinstance(array.type, pa.ExtensionType):
            return simplify(
                array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
            )
    except (pa.ArrowException, OverflowError, TypeError):
        pass  # cells of several types, which Arrow has no column for
    return from_objects(series.astype(object).where(series.notna(), None).tolist())
