"""A file's rows and columns before any is given a meaning, the same for every format."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow.compute as pc

from segmentation_pipeline.ingest.cells import (
    NO_AMOUNT,
    Cells,
    as_text,
    is_blank,
    is_plain,
    is_text,
    longest,
    take,
)
from segmentation_pipeline.ingest.formats import limits
from segmentation_pipeline.ingest.formats.header import Row, column_names
from segmentation_pipeline.ingest.formats.header_rows import Header
from segmentation_pipeline.spelling import name_key, tidy_name

UNIT_ROWS = 5  # enough rows under a word to see that its column holds numbers
FOOTER_ROWS = 5  # totals and notes sit in the last few rows
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|totaal)\s*:?", re.IGNORECASE)


@dataclass(frozen=True)
class BadRow:
    row: int
    reason: str
    fields: Sequence[str] = ()  # only to find the id in; they are never stored


@dataclass(frozen=True)
class RawTable:
    name: str
    columns: dict[str, Cells]
    rows: np.ndarray  # each row's number in the file
    header: Sequence[str]  # the name at each position in the file, dropped columns included
    bad_rows: Sequence[BadRow] = ()
    comma_separated: bool = False
    percentages: frozenset[str] = frozenset()  # the columns that a workbook shows as such
    # Another name that a column goes by, such as a question's code above its label.
    aliases: Mapping[str, str] = field(default_factory=dict)
    # Where it is a piece of a file, as much as is known of the whole.
    rows_in_all: int = 0
    bytes_in_all: int = 0


def raw_table(
    name: str, header: Sequence[str], columns: Sequence[Cells], rows: np.ndarray
) -> RawTable:
    """The table without its empty rows and its columns that have neither a name nor a value."""
    names = column_names(header)
    kept = {
        column: cells
        for column, written, cells in zip(names, header, columns, strict=True)
        if written.strip() or not is_blank(cells).all()
    }
    for column, cells in kept.items():
        limits.check_cell(name, column, longest(cells))
    table = RawTable(name, kept, rows, names)
    return _without(table, _empty_rows(table))


def headed_table(name: str, header: Header, columns: Sequence[Cells], rows: np.ndarray) -> RawTable:
    """The table under a header that was found among the rows of a text file or a sheet."""
    table = raw_table(name, header.names, columns, rows)
    others = zip(table.header, column_names(header.other_names), strict=False)
    aliases = {
        column: other for column, other in others if column in table.columns and other != column
    }
    return _without_furniture(replace(table, aliases=aliases), header.rows)


def _without_furniture(table: RawTable, header: Sequence[Row]) -> RawTable:
    """Set aside what a report adds to its rows: units, the header again, a total, a note."""
    again = [at for row in header for at in _repeats(table, row)]
    reasons = dict.fromkeys(again, "repeats the header")
    reasons |= _units(table) | _footer(table)
    bad = [BadRow(int(table.rows[at]), reason) for at, reason in reasons.items()]
    table = _without(table, np.array(list(reasons), dtype=int))
    return replace(table, bad_rows=[*table.bad_rows, *bad])


def _without(table: RawTable, positions: np.ndarray) -> RawTable:
    if not len(positions):
        return table
    keep = np.ones(len(table.rows), dtype=bool)
    keep[positions] = False
    left = int(keep.sum())
    only_the_end = keep[:left].all()  # the usual case, and it needs no copy
    columns = {
        name: cells[:left] if only_the_end else cells.filter(keep)
        for name, cells in table.columns.items()
    }
    return replace(table, columns=columns, rows=table.rows[keep])


def _empty_rows(table: RawTable) -> np.ndarray:
    empty = np.arange(len(table.rows))
    for cells in table.columns.values():
        if len(empty):
            empty = empty[is_blank(cells if len(empty) == len(cells) else take(cells, empty))]
    return empty


def _repeats(table: RawTable, row: Row) -> list[int]:
    texts = [
        (tidy_name(written), table.columns[name])
        for name, written in zip(table.header, row, strict=False)
        if name in table.columns and is_text(table.columns[name])
    ]
    texts.sort(key=lambda text: not text[0])  # blanks last: they single out no row
    if len(texts) < 2 or not texts[0][0] or not len(table.rows):
        return []
    found = np.flatnonzero(pc.ends_with(texts[0][1], texts[0][0]).fill_null(False).to_numpy())
    # A row of tick boxes' names is a customer's too, but for the blank where the id would be.
    for name, cells in [*texts[:3], *(text for text in texts[3:] if not text[0])]:
        written = as_text(take(cells, found)).to_pylist()
        found = found[np.array([name_key(text) == name_key(name) for text in written], dtype=bool)]
    return found.tolist()


def _units(table: RawTable) -> dict[int, str]:
    """A first row with no digit in it, whose only words stand above numbers."""
    tops = [as_text(cells[:UNIT_ROWS]).to_pylist() for cells in table.columns.values()]
    words = [top for top in tops if top and top[0].lower() not in NO_AMOUNT]
    if len(table.rows) < UNIT_ROWS or not (words or any(top[0] == "-" for top in tops)):
        return {}
    for first, *below in words:
        numbers = sum(bool(re.fullmatch(r"-?[\d.,]+", text)) for text in below)
        if re.search(r"[0-9]", first) or numbers < len(below) / 2:
            return {}
    return {0: "holds units, not a customer"}


def _footer(table: RawTable) -> dict[int, str]:
    start = max(0, len(table.rows) - FOOTER_ROWS)
    plain = [cells for cells in table.columns.values() if is_plain(cells)]
    last = list(zip(*(as_text(cells[start:]).to_pylist() for cells in plain), strict=True))
    reasons = {}
    for at, row in reversed(list(enumerate(last, start))):
        filled = [cell for cell in row if cell]
        words = [cell for cell in filled[1:] if re.search(r"[^\W\d_]{2}", cell)]
        if _TOTAL.fullmatch(filled[0]) and not words:
            reasons[at] = "is a total, not a customer"
        elif len(row) > 2 and filled == [row[0]] and len(row[0].split()) > 2:
            reasons[at] = "is a note under the table, not a customer"
        else:
            break
    return reasons
