"""Which of a file's first rows names the columns, and what those names are."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.cells import NO_AMOUNT
from segmentation_pipeline.spelling import UNNAMED, tidy_name

Row = Sequence[str]

HEAD_ROWS = 200  # past any title, with enough data below it to show the table's width
MOSTLY_NAMED = 0.75  # a header may leave a few columns unnamed; a title leaves most of them

VALUE = re.compile(r"[-+($€£\s]*\.?\d[\d\s.,:/TZ+-]*(?:[eE][-+]?\d+)?[%)€\s]*")
PERIOD = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d){0,2}")
EMAIL = re.compile(r"\S+@\S+\.\w+")
_RULE = re.compile(r"[-=+:|\s\u2500-\u257f]+")
_ROW_COUNT = re.compile(r"[(\[]\d+ ?[^\W\d_][^()\[\]]*[)\]]|\d+ rows? (selected|in set).*")


def find_header(name: str, head: Sequence[Row]) -> int:
    """The position of the header among `head`, below any title, notes and empty rows."""
    filled = {at: [i for i, cell in enumerate(row) if cell.strip()] for at, row in enumerate(head)}
    filled = {
        at: places for at, places in filled.items() if places and not is_rule(" ".join(head[at]))
    }
    if not filled:
        raise InputError(f"{name} is empty. It needs a header row, then one row per customer.")
    several = [places for places in filled.values() if len(places) > 1] or list(filled.values())
    usual = median_high(map(len, several))
    end = median_high(places[-1] for places in several)
    return next(
        at
        for at, places in filled.items()
        if len(places) >= usual
        or len(places) >= max(3, MOSTLY_NAMED * usual)
        or (len(places) >= usual / 2 and places[-1] >= end and _is_above_values(head, at))
    )


def require_names(name: str, head: Sequence[Row], at: int) -> None:
    if _is_data(head[at], [row for row in head[at + 1 :] if "".join(row).strip()]):
        raise InputError(
            f"{name} has no header: row {at + 1} holds values, not a name for each column. "
            "Add a first row that names every column."
        )


def is_rule(line: str) -> bool:
    """A line of dashes, as database consoles draw under a header."""
    return bool(_RULE.fullmatch(line)) and bool(re.search(r"---|===|───", line))


def is_row_count(line: str) -> bool:
    """What those consoles print under a table, such as "(600 rows)"."""
    return bool(_ROW_COUNT.fullmatch(line.strip()))


def column_names(header: Row) -> list[str]:
    """The names without padding, with blank and repeated ones numbered."""
    written = [tidy_name(cell) for cell in header]
    reserved = {name.casefold() for name in written}
    names: dict[str, str] = {}
    for position, given in enumerate(written, 1):
        name, copy = given, 2 if given else position
        while not name or name.casefold() in (names if name == given else reserved):
            name, copy = f"{given or UNNAMED}_{copy}", copy + 1
        reserved.add(name.casefold())
        names[name.casefold()] = name
    return list(names.values())


def _is_above_values(head: Sequence[Row], at: int) -> bool:
    """False for a row of group headings, under which the names proper follow."""
    return any(VALUE.fullmatch(cell) for row in head[at + 1 : at + 2] for cell in row)


def _is_data(first: Row, below: Sequence[Row]) -> bool:
    """Whether the would-be header looks like the rows under it."""
    values, recurring = [], 0
    below = [row for row in below if list(row) != list(first)]
    for position, cell in enumerate(cell.strip() for cell in first):
        if cell.lower() in NO_AMOUNT:
            continue
        under = [row[position].strip() for row in below if position < len(row)]
        under = [text for text in under if text.lower() not in NO_AMOUNT]
        if EMAIL.fullmatch(cell):
            return True
        if PERIOD.fullmatch(cell) and not mostly(PERIOD, under):
            continue  # a year or a month over its amounts
        if VALUE.fullmatch(cell):
            values.append(cell)
        elif mostly(VALUE, under):
            return False
        recurring += cell in under
    return (bool(values) and not _counts_up(values)) or recurring >= max(2, len(first) / 2)


def mostly(pattern: re.Pattern[str], texts: Sequence[str]) -> bool:
    return sum(bool(pattern.fullmatch(text)) for text in texts) > len(texts) / 2


def _counts_up(values: Sequence[str]) -> bool:
    """Columns that are numbered 0, 1, 2, as pandas does, are named all the same."""
    return (
        len(values) > 1
        and values[0] in ("0", "1")
        and all(after == str(int(before) + 1) for before, after in pairwise(values))
    )
