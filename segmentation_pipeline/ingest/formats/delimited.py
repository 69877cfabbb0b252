"""Text files whose fields are separated by commas, semicolons, tabs, pipes or spaces."""

import csv
import gzip
import io
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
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
PIECE_BYTES = 1 << 25
_PART = 1 << 20  # characters decoded at a time; under the limit on a line
_STATED = re.compile(r'\ufeff?"?sep=([^\w"\n\x80-\U0010ffff])"?[,;\t ]*\n', re.IGNORECASE)


def delimited_pieces(name: str, stream: IO[bytes], encoding: str | None) -> Iterator[RawTable]:
    texts = _decode(name, stream, encoding)
    text, lines = next(texts)
    csv.field_size_limit(2 * limits.MAX_ROW_BYTES)
    # The cut may split a letter.
    opening = text[: 2 * limits.MAX_ROW_BYTES].to_pybytes().decode(errors="ignore")
    if "\0" in opening[:100]:
        raise InputError(f"{name} is not text. Export it as CSV, or state its --encoding.")
    stated = _STATED.match(opening)  # Excel's way to name the delimiter
    delimiter = stated[1] if stated else _delimiter(opening)
    if not stated and (aligned := read_aligned(name, text, opening, delimiter)):
        if rest := [more for more, _ in texts]:  # where its columns lie depends on every row
            whole = pa.BufferOutputStream()
            whole.writelines([text, *rest])
            aligned = read_aligned(name, whole.getvalue(), opening, delimiter)
        if not aligned:
            raise InputError(f"only the top of {name} is aligned in columns. Export it as CSV.")
        yield aligned
        return
    delimiter = delimiter or (" " if _is_spaced(opening) else ",")
    head, ends = _head(opening, delimiter)
    if stated:
        head[0] = []
    limits.check_shape(name, 0, max(map(len, head), default=0))
    header = read_header(name, head)
    header = replace(header, names=_fit_to_rows(header.names, head[header.end :]))
    body = text[len(opening[: ends[header.end - 1]].encode()) :]
    above, size, slips = header.end, 0, 0
    for text, count in chain([(body, lines - above)], texts):
        limits.check_lines(name, above + count)
        table, skipped = _parse(name, text, delimiter, len(header.names), above, slips)
        records, size = table.num_rows + len(skipped), size + text.size
        if records != count:
            _check_quotes(name, text, delimiter, above)
        rows = np.delete(np.arange(records) + above + 1, [bad.row - above - 1 for bad in skipped])
        bad_rows = [bad for bad in skipped if _says_something(" ".join(bad.fields))]
        raw = headed_table(name, header, table.columns, rows)
        bad_rows += raw.bad_rows
        yield replace(raw, bad_rows=bad_rows, comma_separated=delimiter == ",", bytes_in_all=size)
        above, slips = above + records, slips + len(skipped)


def _says_something(line: str) -> bool:
    return bool(line.strip(" \t\x1a")) and not is_rule(line) and not is_row_count(line)


def _decode(name: str, stream: IO[bytes], encoding: str | None) -> Iterator[tuple[pa.Buffer, int]]:
    """The file as pieces of UTF-8 that end with a row, and how many line feeds each has.

    The memory is Arrow's own: a thread of Arrow's that lets go of Python's at exit aborts the
    process.
    """
    source: Any = gzip.GzipFile(fileobj=stream) if name.lower().endswith(".gz") else stream
    signature = source.read(4)
    source.seek(0)
    held: list[bytes] = []
    size, lines, open_line, quotes = 0, 0, 0, 0
    try:
        reader = io.TextIOWrapper(source, encoding or json.detect_encoding(signature))
        while part := reader.read(_PART).encode():
            limits.check_line(name, lines + 1, open_line + max(part.find(b"\n"), 0))
            open_line = (0 if b"\n" in part else open_line) + len(part) - 1 - part.rfind(b"\n")
            limits.check_line(name, lines + 1, open_line)
            size, lines = size + len(part), lines + _count(part, "\n")
            limits.check_expansion(name, stream.tell(), size)
            if len(held) * _PART >= PIECE_BYTES and (end := _row_end(part, quotes, len(held))):
                yield _as_text([*held, part[:end]])
                held, part, quotes = [], part[end:], 0
            held.append(part)
            quotes += _count(part, '"')
    except LookupError:
        raise InputError(
            f'"{encoding}" is not an encoding. Give --encoding a name such as utf-8 or cp1252.'
        ) from None
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding or 'UTF-8 or UTF-16'} text. State its encoding, such as "
            "--encoding cp1252 for Western European Windows, or save it as CSV UTF-8."
        ) from None
    yield _as_text([*held, b"\n" * bool(open_line)])


def _count(part: bytes, mark: str) -> int:
    is_there = mark.encode() in part
    return int(np.count_nonzero(np.frombuffer(part, np.uint8) == ord(mark))) if is_there else 0


def _row_end(part: bytes, quotes_before: int, parts_before: int) -> int:
    """After the first line feed outside quotes; 0 where there is none.

    No row is long enough to hold off the end for long, so then a quote is a stray, as in 12" pizza.
    """
    cells = np.frombuffer(part, np.uint8)
    feeds = np.flatnonzero(cells == ord("\n"))
    quotes = quotes_before + np.searchsorted(np.flatnonzero(cells == ord('"')), feeds)
    is_stray = parts_before * _PART > PIECE_BYTES + limits.MAX_ROW_BYTES
    ends = feeds[quotes % 2 == is_stray]
    return int(ends[0]) + 1 if len(ends) else 0


def _as_text(parts: list[bytes]) -> tuple[pa.Buffer, int]:
    text = pa.allocate_buffer(sum(map(len, parts)))
    pa.FixedSizeBufferWriter(text).writelines(parts)
    has_backslash = any(b"\\" in part for part in parts)
    lines = sum(_count(part, "\n") for part in parts)
    return with_doubled_quotes(text) if has_backslash else text, lines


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
    name: str, body: pa.Buffer, delimiter: str, width: int, rows_above: int, slips: int
) -> tuple[pa.Table, list[BadRow]]:
    """Every field as text, and the rows that have another number of fields than the header."""
    schema = pa.schema([(str(position), pa.string()) for position in range(width)])
    skipped: list[BadRow] = []

    has_quotes = bool((np.frombuffer(body, np.uint8) == ord('"')).any())

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        reason = f"has {row.actual_columns} fields where the header has {width}"
        fields = next(csv.reader([row.text], delimiter=delimiter), [])
        skipped.append(BadRow(rows_above + row.number, reason, fields))
        return "skip" if slips + len(skipped) <= MAX_BAD_ROWS else "error"

    def read(strictly: bool) -> pa.Table:
        return arrow_csv.read_csv(
            pa.BufferReader(body),
            # Arrow numbers the rows that it skips only when it reads on one thread.
            arrow_csv.ReadOptions(
                column_names=schema.names, use_threads=strictly, block_size=limits.MAX_ROW_BYTES
            ),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=has_quotes,  # looking for those slows it down
                ignore_empty_lines=False,
                invalid_row_handler=None if strictly else set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=schema, check_utf8=False),
        )

    for strictly in (True, False):
        try:
            return read(strictly) if body.size else schema.empty_table(), skipped
        except pa.ArrowInvalid:  # its message quotes the row, so it is not passed on
            if slips + len(skipped) > MAX_BAD_ROWS:
                raise InputError(
                    f"row {skipped[0].row:,} of {name} {skipped[0].reason}, and over "
                    f"{MAX_BAD_ROWS:,} more do not fit it. Export it again, with quoted fields."
                ) from None
    _check_quotes(name, body, delimiter, rows_above)
    raise InputError(
        f"{name} has a row over the limit of {limits.MAX_ROW_BYTES:,} bytes. "
        "Look for a quote that is not closed, or export the file again."
    )


def _check_quotes(name: str, text: pa.Buffer, delimiter: str, row: int) -> None:
    """Refuse a stray quote, which would otherwise swallow the rows after it into one cell."""
    lines = io.TextIOWrapper(pa.BufferReader(text), "utf-8")
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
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
