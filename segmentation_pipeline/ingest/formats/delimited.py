"""Text files whose fields are separated by commas, semicolons, tabs, pipes or spaces."""

import csv
import gzip
import io
import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.formats import limits
from segmentation_pipeline.ingest.formats.aligned import read_aligned
from segmentation_pipeline.ingest.formats.escapes import with_doubled_quotes
from segmentation_pipeline.ingest.formats.header import HEAD_ROWS, VALUE, Row, is_row_count, is_rule
from segmentation_pipeline.ingest.formats.header_rows import read_header
from segmentation_pipeline.ingest.formats.raw_table import BadRow, RawTable, headed_table

DELIMITERS = "\t;|,"  # the comma comes last because it also occurs inside numbers
SPLIT_SHARE = 0.3  # a delimiter splits at least this share of the rows, titles notwithstanding
STEADY_SHARE = 0.8  # and the true one splits nearly all of them into equally many fields
MAX_BAD_ROWS = 100_000  # with more, the file is not a table with a few slips
_PIECE = 1 << 20  # characters decoded at a time; under the limit on a line
_FIRST_ROOM = 1 << 30  # no more is set aside before the text has been seen to keep the limits
_STATED = re.compile(r'\ufeff?"?sep=([^\w"\n\x80-\U0010ffff])"?[,;\t ]*\n', re.IGNORECASE)


def read_delimited(name: str, stream: IO[bytes], encoding: str | None) -> RawTable:
    text, lines = _decode(name, stream, encoding)
    csv.field_size_limit(2 * limits.MAX_ROW_BYTES)
    # The cut may split a letter.
    opening = text[: 2 * limits.MAX_ROW_BYTES].to_pybytes().decode(errors="ignore")
    if "\0" in opening[:100]:
        raise InputError(f"{name} is not text. Export it as CSV, or state its --encoding.")
    stated = _STATED.match(opening)  # Excel's way to name the delimiter
    delimiter = stated[1] if stated else _delimiter(opening)
    if not stated and (aligned := read_aligned(name, text, opening, delimiter)):
        return aligned
    delimiter = delimiter or (" " if _is_spaced(opening) else ",")
    head, ends = _head(opening, delimiter)
    if stated:
        head[0] = []
    limits.check_shape(name, 0, max(map(len, head), default=0))
    header = read_header(name, head)
    header = replace(header, names=_fit_to_rows(header.names, head[header.end :]))
    above = header.end
    limits.check_shape(name, lines - above, len(header.names))

    body = text[len(opening[: ends[above - 1]].encode()) :]
    try:
        table, skipped = _parse(name, body, delimiter, len(header.names), above)
    except pa.ArrowInvalid:  # its message quotes the row, so it is not passed on
        _check_quotes(name, text, delimiter)
        raise InputError(
            f"{name} has a row over the limit of {limits.MAX_ROW_BYTES:,} bytes. "
            "Look for a quote that is not closed, or export the file again."
        ) from None
    records = table.num_rows + len(skipped)
    if above + records != lines:
        _check_quotes(name, text, delimiter)
    del text, body

    rows = np.delete(np.arange(records) + above + 1, [bad.row - above - 1 for bad in skipped])
    bad_rows = [bad for bad in skipped if _says_something(" ".join(bad.fields))]
    raw = headed_table(name, header, table.columns, rows)
    return replace(raw, bad_rows=[*bad_rows, *raw.bad_rows], comma_separated=delimiter == ",")


def _says_something(line: str) -> bool:
    return bool(line.strip(" \t\x1a")) and not is_rule(line) and not is_row_count(line)


def _decode(name: str, stream: IO[bytes], encoding: str | None) -> tuple[pa.Buffer, int]:
    """The file as UTF-8 in which every line ends with a line feed, and how many lines it has.

    The memory is Arrow's own: a thread of Arrow's that lets go of Python's at exit aborts the
    process.
    """
    source: Any = gzip.GzipFile(fileobj=stream) if name.lower().endswith(".gz") else stream
    # Room for a UTF-8 file and a closing line feed, so that the usual text is never moved.
    text = pa.allocate_buffer(min(stream.seek(0, 2), _FIRST_ROOM) + 1, resizable=True)
    stream.seek(0)
    signature = source.read(4)
    source.seek(0)
    size, lines, open_line, has_backslash = 0, 0, 0, False
    try:
        reader = io.TextIOWrapper(source, encoding or json.detect_encoding(signature))
        while piece := reader.read(_PIECE).encode():
            limits.check_line(name, lines + 1, open_line + max(piece.find(b"\n"), 0))
            open_line = (0 if b"\n" in piece else open_line) + len(piece) - 1 - piece.rfind(b"\n")
            limits.check_line(name, lines + 1, open_line)
            size = _append(text, size, piece)
            has_backslash = has_backslash or b"\\" in piece
            lines += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
            limits.check_shape(name, lines - HEAD_ROWS, 1)
            limits.check_size(name, size)
            limits.check_expansion(name, stream.tell(), size)
    except LookupError:
        raise InputError(
            f'"{encoding}" is not an encoding. Give --encoding a name such as utf-8 or cp1252.'
        ) from None
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding or 'UTF-8 or UTF-16'} text. State its encoding, such as "
            "--encoding cp1252 for Western European Windows, or save it as CSV UTF-8."
        ) from None
    if open_line:
        size = _append(text, size, b"\n")
    whole = text[:size]
    return with_doubled_quotes(whole) if has_backslash else whole, lines + bool(open_line)


def _append(text: pa.ResizableBuffer, size: int, piece: bytes) -> int:
    """Write `piece` after the first `size` bytes, and return how many are then in use."""
    end = size + len(piece)
    if end > text.size:
        text.resize(max(end, 2 * text.size))
    np.frombuffer(text, np.uint8)[size:end] = np.frombuffer(piece, np.uint8)
    return end


def _head(opening: str, delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the position in `opening` at which each ends."""
    lines = [line + "\n" for line in opening.split("\n", 10 * HEAD_ROWS)[:-1]]
    line_ends = np.cumsum([len(line) for line in lines])
    unmarked = (line.removeprefix("\ufeff") for line in lines)
    reader = csv.reader(unmarked, delimiter=delimiter, skipinitialspace=True)
    rows, ends = [], []
    for row in islice(reader, HEAD_ROWS):
        rows.append(row)
        ends.append(int(line_ends[reader.line_num - 1]))
    return rows, ends


def _delimiter(opening: str) -> str | None:
    """The one that splits the rows steadily and leaves none of its rivals in the header."""
    splits = {}
    for delimiter in DELIMITERS:
        rows = [row for row in _head(opening, delimiter)[0] if "".join(row).strip()]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths and widths.total() >= min(SPLIT_SHARE * len(rows), HEAD_ROWS / 10):
            width, count = widths.most_common(1)[0]
            first = next(row for row in rows if len(row) == width)
            splits[delimiter] = ("".join(first), count >= STEADY_SHARE * widths.total(), width)

    def merit(delimiter: str) -> tuple[bool, bool, int]:
        header, steady, width = splits[delimiter]
        return not any(rival in header for rival in splits if rival != delimiter), steady, width

    return max(splits, key=merit) if splits else None


def _is_spaced(opening: str) -> bool:
    """Whether single spaces split every row alike, with numbers among the fields."""
    rows = [row for row in _head(opening, " ")[0] if row]
    has_numbers = any(VALUE.fullmatch(cell) for row in rows[1:] for cell in row)
    return len(set(map(len, rows))) == 1 and len(rows[0]) > 1 and has_numbers


def _fit_to_rows(header: Row, below: Sequence[Row]) -> list[str]:
    """The header as wide as the rows, where only closing delimiters make the difference."""
    below = [row for row in below if "".join(row).strip()]
    width = Counter(map(len, below)).most_common(1)[0][0] if below else len(header)
    beyond = [*header[width:], *(row[-1] for row in below if len(header) < len(row) == width)]
    if "".join(beyond).strip():
        return list(header)
    return [*header, *[""] * width][:width]


def _parse(
    name: str, body: pa.Buffer, delimiter: str, width: int, rows_above: int
) -> tuple[pa.Table, list[BadRow]]:
    """Every field as text, and the rows that have another number of fields than the header."""
    schema = pa.schema([(str(position), pa.string()) for position in range(width)])
    skipped: list[BadRow] = []

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        reason = f"has {row.actual_columns} fields where the header has {width}"
        fields = next(csv.reader([row.text], delimiter=delimiter), [])
        skipped.append(BadRow(rows_above + row.number, reason, fields))
        return "skip" if len(skipped) <= MAX_BAD_ROWS else "error"

    def read(strictly: bool) -> pa.Table:
        return arrow_csv.read_csv(
            pa.BufferReader(body),
            # Arrow numbers the rows that it skips only when it reads on one thread.
            arrow_csv.ReadOptions(
                column_names=schema.names, use_threads=strictly, block_size=limits.MAX_ROW_BYTES
            ),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=None if strictly else set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=schema, check_utf8=False),
        )

    for strictly in (True, False):
        try:
            return read(strictly) if body.size else schema.empty_table(), skipped
        except pa.ArrowInvalid:
            if len(skipped) > MAX_BAD_ROWS:
                raise InputError(
                    f"row {skipped[0].row:,} of {name} {skipped[0].reason}, and over "
                    f"{MAX_BAD_ROWS:,} more do not fit it. Export it again, with quoted fields."
                ) from None
    raise pa.ArrowInvalid


def _check_quotes(name: str, text: pa.Buffer, delimiter: str) -> None:
    """Refuse a stray quote, which would otherwise swallow the rows after it into one cell."""
    lines = io.TextIOWrapper(pa.BufferReader(text), "utf-8")
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    row = 0
    while True:
        row, line = row + 1, reader.line_num
        try:
            if next(reader, None) is None:
                return
        except csv.Error:
            if reader.line_num > line + 1:
                raise InputError(
                    f'row {row:,} of {name} opens a quote (") that it does not close. '
                    "Close or remove it, or export the file again."
                ) from None
