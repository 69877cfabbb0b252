"""Where the parts of a column's dates stand, so that SQL can read them as we did."""

import re
from collections.abc import Collection, Iterable

from segmentation_pipeline.columns import Order

SERIAL, SECONDS, MILLISECONDS = "serial", "seconds", "milliseconds"
_COUNTS = {4: SERIAL, 5: SERIAL, 9: SECONDS, 10: SECONDS, 13: MILLISECONDS}  # by their digits


def date_layouts(
    texts: Iterable[str], order: Order | None, months: Collection[str]
) -> tuple[str, ...]:
    """Such as `D/MM/YYYY` or `DD-BBB-YY`, where B is a month's name and _ any other letter."""
    one_of_each = {re.sub(r"\d", "9", text): text for text in map(str.lower, texts)}
    return tuple(sorted({_layout(text, order, months) for text in one_of_each.values()}))


def _layout(text: str, order: Order | None, months: Collection[str]) -> str:
    if count := re.fullmatch(r"(\d+)(\.\d*)?", text):
        return _COUNTS.get(len(count[1]), "YYYYMMDD")
    if re.match(r"\d{8}", text):
        return "YYYYMMDD"
    pieces = re.findall(r"\d+|[a-z]+|.", text)
    numbers = [piece for piece in pieces if piece.isdigit()]
    if any(piece in months for piece in pieces):
        parts = "Y" if len(numbers[0]) == 4 else "DY"
    elif len(numbers[0]) == 4:
        parts = "YMD"
    else:
        parts = "MY" if len(numbers) == 2 else "MDY" if order == "mdy" else "DMY"
    layout = ""
    for piece in pieces:
        if piece.isdigit():
            layout, parts = layout + parts[0] * len(piece), parts[1:]
        elif piece.isascii() and piece.isalpha():
            layout += ("B" if piece in months else "_") * len(piece)
        else:
            layout += piece
        if not parts:
            break
    return layout
