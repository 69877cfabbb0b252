"""Headers of two or three rows: labels under codes, and names under group headings.

A row belongs to the header only if none of its cells could be a value of its column, and several
could not be.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from segmentation_pipeline.ingest.cells import NO_AMOUNT
from segmentation_pipeline.ingest.formats.header import (
    EMAIL,
    MOSTLY_NAMED,
    PERIOD,
    VALUE,
    Row,
    find_header,
    is_rule,
    mostly,
    require_names,
)
from segmentation_pipeline.ingest.formats.stacked_names import (
    is_code,
    is_filler,
    is_qualtrics,
    is_unit,
    joined_names,
    labelled_names,
)
from segmentation_pipeline.spelling import name_key, shape_of, tidy_name

MAX_HEADER_ROWS = 3  # codes, labels and import ids; or headings, subheadings and names
SIGNS = 2  # one odd cell is a slip in a customer's row
SIGNS_ALONE = 3  # where nothing about the row above suggests that more of the header follows
LEVEL_ROWS = 6  # fewer values do not show that a column keeps to a few levels

_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']\s*:.*\}""")


@dataclass(frozen=True)
class Header:
    names: Row
    other_names: Row  # what each column is called where one row is taken for the header
    rows: Sequence[Row]  # as written
    end: int  # how many of the file's rows come before the first customer


class _Cell(Enum):
    """How a cell stands to the values under it."""

    VALUE = auto()
    NAME = auto()  # unlike all of them
    CHOICE = auto()  # the only answer that they give, as under a tick box
    GAP = auto()  # blank, which none of them is
    UNCLEAR = auto()


def read_header(name: str, head: Sequence[Row]) -> Header:
    """The header among a file's first rows, be it one row or several."""
    at = find_header(name, head)
    # Empty rows may part the header's rows from each other.
    places = [place for place, row in enumerate(head) if place <= at or "".join(row).strip()]
    head = [head[place] for place in places]
    width = max(map(len, head[max(0, at - MAX_HEADER_ROWS) : at + MAX_HEADER_ROWS]))
    rows = [[*map(tidy_name, row[:width]), *[""] * (width - len(row))] for row in head]
    # A line that stops short of the last column is a title.
    tops = [top for top in range(max(0, at - MAX_HEADER_ROWS), at) if len(head[top]) == width]
    found = next(filter(None, (_grouped(rows, top, at) for top in [*tops, at])), None)
    if not found:
        if at - 1 in tops and _is_sparse_header(rows, at - 1):
            at -= 1
        require_names(name, head, at)
        found = _labelled(rows, at) or Header(head[at], (), [head[at]], at + 1)
    end = found.end
    while end < len(head) and (is_rule(" ".join(head[end])) or _is_import_ids(rows[end])):
        end += 1
    width = max(map(len, head[found.end - len(found.rows) : found.end]))
    written = [*found.rows, *rows[found.end : end]]
    return Header(found.names[:width], found.other_names[:width], written, places[end - 1] + 1)


def _grouped(rows: Sequence[Row], top: int, at: int) -> Header | None:
    """The rows from `top` on, where each names columns that the others leave unnamed or alike."""
    if not _is_headings(rows[top]):
        return None
    end = top + 1
    while end < min(top + MAX_HEADER_ROWS, len(rows)):
        above, below = rows[top:end], _below(rows, end)
        if not _has_signs(_compare(rows[end], [""] * len(rows[end]), below)):
            break
        before, after = joined_names(above), joined_names([*above, rows[end]])
        if _unclear(after, below) >= _unclear(before, below):
            break
        end += 1
    if end - top < 2 or end < at:
        return None
    below, names = _below(rows, end - 1), joined_names(rows[top:end])
    rest = joined_names(rows[top + 1 : end])
    if _unclear(rest, below) <= _unclear(names, below):
        if top < at:
            return None
        names = rest  # the headings tell no columns apart
    if _unclear(names, below) > (1 - MOSTLY_NAMED) * len(names):
        return None
    return Header(names, rows[at] if at < end else (), rows[top:end], end)


def _is_sparse_header(rows: Sequence[Row], at: int) -> bool:
    """Whether a row with as few names as a title stands directly above a customer."""
    blanks, below = [""] * len(rows[at]), _below(rows, at + 1)
    return (
        _is_headings(rows[at])
        and _has_signs(_compare(rows[at], blanks, below))
        and bool(_compare(rows[at + 1], blanks, below)[_Cell.VALUE])
    )


def _labelled(rows: Sequence[Row], at: int) -> Header | None:
    """A row that names every column, with a label for each in the next."""
    if at + 1 >= len(rows) or rows[at + 1] == rows[at] or _is_import_ids(rows[at + 1]):
        return None
    codes, labels, below = rows[at], rows[at + 1], _below(rows, at + 1)
    vouched = any(map(_is_import_ids, rows[at + 2 : at + 3]))
    if not vouched and not _are_labels(codes, labels, below):
        return None
    names = labelled_names(codes, labels)
    others = [
        code if code != name or is_filler(label) else label
        for name, code, label in zip(names, codes, labels, strict=True)
    ]
    return Header(names, others, [codes, labels], at + 2)


def _are_labels(codes: Row, labels: Row, below: Sequence[Row]) -> bool:
    # Qualtrics translates its labels, so they need not echo its codes.
    cells = _compare(labels, [""] * len(codes) if is_qualtrics(codes) else codes, below)
    pairs = [(code, label) for code, label in zip(codes, labels, strict=True) if label]
    if not _has_signs(cells):
        return False
    if is_qualtrics(codes) or any(is_filler(label) for _, label in pairs):
        return True
    if sum(is_unit(label) for _, label in pairs) >= len(pairs) / 2:
        return False
    if len({label for _, label in pairs}) <= len(pairs) / 2:
        # One word over several columns is a unit where they hold numbers.
        columns = zip(labels, *below, strict=True)
        return bool(cells[_Cell.GAP]) and any(
            label and not mostly(VALUE, [text for text in under if text])
            for label, *under in columns
        )
    if any(is_code(code) or _echoes(label, code) for code, label in pairs):
        return True
    # Descriptions leave no column out, and units leave out the id.
    enough = max(SIGNS_ALONE, MOSTLY_NAMED * len(codes))
    return not cells[_Cell.GAP] and cells[_Cell.NAME] >= enough


def _is_headings(row: Row) -> bool:
    """False for a title, which is one cell, and for a note such as "Exported:" with a date."""
    filled = [cell for cell in row if cell]
    values = [cell for cell in filled if VALUE.fullmatch(cell) and not PERIOD.fullmatch(cell)]
    return len(filled) > 1 and not values and not filled[0].endswith(":")


def _is_import_ids(row: Row) -> bool:
    return mostly(_IMPORT_ID, [cell for cell in row if cell])


def _below(rows: Sequence[Row], at: int) -> list[Row]:
    """The customers under a row. A header that comes again is none."""
    above = rows[max(0, at - 1) : at + 1]
    return [
        row for row in rows[at + 1 :] if any(row) and row not in above and not _is_import_ids(row)
    ]


def _unclear(names: Row, below: Sequence[Row]) -> int:
    """How many columns have no name of their own. Empty ones and a saved index need none."""
    counts = Counter(map(name_key, names))
    is_index = [row[0] for row in below[:2]] == ["0", "1"]
    return sum(
        counts[name_key(name)] > 1 or is_filler(name)
        if name
        else any(row[at] for row in below) and not (at == 0 and is_index)
        for at, name in enumerate(names)
    )


def _has_signs(cells: Counter[_Cell]) -> bool:
    signs = cells[_Cell.NAME] + (cells[_Cell.CHOICE] if cells[_Cell.CHOICE] >= SIGNS else 0)
    return not cells[_Cell.VALUE] and signs > 0 and signs + bool(cells[_Cell.GAP]) >= SIGNS


def _compare(row: Row, above: Row, below: Sequence[Row]) -> Counter[_Cell]:
    """`row` under the names `above`, up to its first value: as a rule, its first cell."""
    cells: Counter[_Cell] = Counter()
    for cell, name, *under in zip(row, above, *below, strict=True):
        cells[_judge(cell, name, under)] += 1
        if cells[_Cell.VALUE]:
            break
    return cells


def _judge(cell: str, name: str, under: Sequence[str]) -> _Cell:
    filled = [text for text in under if text.lower() not in NO_AMOUNT]
    if cell.lower() in NO_AMOUNT:
        return _Cell.GAP if not cell and under and len(filled) == len(under) else _Cell.UNCLEAR
    if not filled:
        return _Cell.UNCLEAR
    if set(filled) == {cell} and not VALUE.fullmatch(cell):
        return _Cell.CHOICE if len(filled) < len(under) else _Cell.UNCLEAR
    if cell in filled or EMAIL.fullmatch(cell):
        return _Cell.VALUE
    if PERIOD.fullmatch(cell) and not any(map(PERIOD.fullmatch, filled)):
        return _Cell.NAME  # a year or a month over its amounts
    if VALUE.fullmatch(cell):
        return _Cell.VALUE if any(map(VALUE.fullmatch, filled)) else _Cell.UNCLEAR
    alike = sum(shape_of(text) == shape_of(cell) for text in filled)
    if alike and re.search(r"\d", cell):
        return _Cell.VALUE
    has_digits = sum(bool(re.search(r"\d", text)) for text in filled) > MOSTLY_NAMED * len(filled)
    has_levels = len(filled) >= max(LEVEL_ROWS, 2 * len(set(filled)))
    if has_digits or has_levels or is_filler(cell):
        return _Cell.NAME
    # Among words that all differ, such as people's names, one more of their form is another.
    is_own_name = bool(name) and not is_code(name) and not _echoes(cell, name)
    is_key = len(filled) == len(under) and alike > len(filled) / 2
    return _Cell.VALUE if is_own_name and is_key else _Cell.UNCLEAR


def _echoes(label: str, code: str) -> bool:
    label, code = (re.sub(r"[\W_]", "", text.casefold()) for text in (label, code))
    return bool(code) and code in label
