"""The number formats that change what a workbook's cell says: percentages and padded codes.

Other formats only round or decorate, and the stored number is the better one.
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|.', re.DOTALL)
_AMOUNT_MARKS = frozenset(".,?/@Ee")


class FormattedCell(NamedTuple):
    row: int  # from 0 at the top of the sheet
    column: int
    code: str


def changes_meaning(code: str) -> bool:
    return "%" in _tokens(code) or _is_padded(code)


def show_as_formatted(
    grid: list[list[Any]], corner: tuple[int, int], cells: Iterable[FormattedCell]
) -> set[int]:
    """Put 2 where `grid` holds 0.02 and shows 2%, and "000042" where it shows that.

    Returns the columns that have percentages.
    """
    percentages = set()
    for row, column, code in cells:
        row, column = row - corner[0], column - corner[1]
        if 0 <= row < len(grid) and 0 <= column < len(grid[row]):
            stored = grid[row][column]
            if type(stored) in (int, float):
                grid[row][column] = _shown(stored, code)
                if "%" in _tokens(code):
                    percentages.add(column)
    return percentages


def _shown(number: float, code: str) -> float | str:
    tokens = _tokens(code)
    if "%" in tokens:
        return float(Decimal(repr(number)).scaleb(2))  # 0.07 * 100 is not 7
    if number < 0 or not float(number).is_integer():
        return number
    digits = list(str(int(number)).zfill(tokens.count("0")))
    first = next(at for at, token in enumerate(tokens) if token in ("0", "#"))
    shown = []
    for at, token in reversed(list(enumerate(tokens))):
        if at == first:
            shown.append("".join(digits))
        elif token in ("0", "#"):
            shown.append(digits.pop() if digits else "")
        else:
            shown.append(token[1:] if token[0] == "\\" else token.strip('"'))
    return "".join(reversed(shown)).strip()


def _is_padded(code: str) -> bool:
    tokens = _tokens(code)
    return tokens.count("0") > 1 and not _AMOUNT_MARKS.intersection(tokens)


@lru_cache(maxsize=256)  # a workbook has few formats, and each is asked about for every cell
def _tokens(code: str) -> tuple[str, ...]:
    """The format for positive numbers, without its colours, locale and spacing."""
    tokens = _TOKEN.findall(code)
    first = tokens[: tokens.index(";")] if ";" in tokens else tokens
    return tuple(token for token in first if token[0] not in "[_*")
