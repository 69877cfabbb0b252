"""`segments.xlsx`: the report's main tables, for those who work in spreadsheets."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

import numpy as np

from segmentation_pipeline.interpretation.phrases import shorten

TEXT_WIDTH = 2_000  # well within what a cell holds
LINE_HEIGHT = 15  # points
FORMATS = {"count": "#,##0", "share": "0.0%", "score": "0.00", "number": "#,##0.00", "plain": "0"}
HEADING = {"bold": True, "bg_color": "#1c2430", "font_color": "#ffffff"}
ABOVE, BELOW = "#d9ccf1", "#e4dfd5"


@dataclass(frozen=True)
class Entry:
    value: str | float | None
    kind: str = "count"  # one of `FORMATS`, for a number
    fill: str | None = None


@dataclass(frozen=True)
class Sheet:
    name: str
    title: str
    notes: Sequence[str]
    widths: Sequence[int]  # of each column, in characters
    headings: Sequence[str]
    rows: Sequence[Sequence[Entry]] = field(default_factory=list)


def workbook(sheets: Sequence[Sheet], date: dt.date) -> bytes:
    """Equal sheets give equal bytes."""
    from xlsxwriter import Workbook

    file = BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": dt.datetime.combine(date, dt.time())})
        for sheet in sheets:
            _Writer(book, sheet).write()
    return file.getvalue()


class _Writer:
    def __init__(self, book: Any, sheet: Sheet) -> None:
        self._book, self._sheet, self._page = book, sheet, book.add_worksheet(sheet.name)
        self._styles: dict[tuple[object, ...], Any] = {}

    def write(self) -> None:
        sheet, page = self._sheet, self._page
        for at, width in enumerate(sheet.widths):
            page.set_column(at, at, width)
        self._text(0, 0, sheet.title, bold=True, font_size=14)
        for line, note in enumerate(sheet.notes, 1):
            self._text(line, 0, note, font_color="#5b6675")
        top = len(sheet.notes) + 2
        for at, heading in enumerate(sheet.headings):
            self._text(top, at, heading, **HEADING, text_wrap=True, valign="top")
        self._fit(top, sheet.headings)
        for line, row in enumerate(sheet.rows, top + 1):
            for at, cell in enumerate(row):
                self._cell(line, at, cell)
            self._fit(line, [cell.value for cell in row])
        page.freeze_panes(top + 1, 0)
        page.autofilter(top, 0, top + len(sheet.rows), len(sheet.headings) - 1)
        page.hide_gridlines(2)
        page.set_landscape()
        page.fit_to_pages(1, 0)
        page.repeat_rows(top)

    def _cell(self, line: int, at: int, cell: Entry) -> None:
        style: dict[str, Any] = {"valign": "top", "bottom": 1, "bottom_color": "#dfe3e8"}
        style |= {"bg_color": cell.fill} if cell.fill else {}
        if isinstance(cell.value, str):
            self._text(line, at, cell.value, text_wrap=True, **style)
        elif cell.value is not None and np.isfinite(cell.value):
            numeric = self._style(num_format=FORMATS[cell.kind], **style)
            self._page.write_number(line, at, cell.value, numeric)
        else:
            self._page.write_blank(line, at, None, self._style(**style))

    def _text(self, line: int, at: int, text: str, **style: Any) -> None:
        """Never a formula or a link, even once the cell is edited."""
        text = shorten(text, TEXT_WIDTH)
        text += " " * text.endswith("</r>")  # XlsxWriter would take it for its own markup
        self._page.write_string(line, at, text, self._style(quote_prefix=True, **style))

    def _fit(self, line: int, values: Sequence[object]) -> None:
        """Not every spreadsheet makes room for wrapped text by itself."""
        lines = max(
            -(-len(value[:TEXT_WIDTH]) // (width - 2)) if isinstance(value, str) else 1
            for value, width in zip(values, self._sheet.widths, strict=True)
        )
        if lines > 1:
            self._page.set_row(line, LINE_HEIGHT * lines)

    def _style(self, **style: Any) -> Any:
        key = tuple(sorted(style.items()))
        if key not in self._styles:
            self._styles[key] = self._book.add_format(style)
        return self._styles[key]
