"""Excel and OpenDocument workbooks."""

import re
import zipfile
from dataclasses import replace
from typing import IO, Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from segmentation_pipeline.errors import InputError, suggest
from segmentation_pipeline.ingest.cells import from_objects, object_text
from segmentation_pipeline.ingest.formats import limits
from segmentation_pipeline.ingest.formats.cell_formats import (
    DAMAGE,
    column_number,
    formatted_cells,
    sheet_parts,
)
from segmentation_pipeline.ingest.formats.header import HEAD_ROWS
from segmentation_pipeline.ingest.formats.header_rows import read_header
from segmentation_pipeline.ingest.formats.number_formats import show_as_formatted
from segmentation_pipeline.ingest.formats.raw_table import RawTable, headed_table
from segmentation_pipeline.spelling import name_key

RIVAL_SHARE = 0.5  # a sheet with this share of the largest one's cells could be the table too
SMALL_AREA = 5_000_000  # cells that fit in memory however few of them are filled
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
_PIECE = 1 << 22


def read_workbook(name: str, stream: IO[bytes], sheet: str | None) -> RawTable:
    try:
        if zipfile.is_zipfile(stream):
            _check_archive(name, stream)
        stream.seek(0)
        chosen = _choose_sheet(name, CalamineWorkbook.from_filelike(stream), sheet)
        name = _with_sheet(name, chosen.name)
        limits.check_shape(name, chosen.height, chosen.width)
        grid = chosen.to_python()
        cells = formatted_cells(stream, chosen.name) if grid else ()
        percent = show_as_formatted(grid, chosen.start, cells)
    except (CalamineError, *DAMAGE):
        raise InputError(
            f"{name} cannot be read as a workbook: it is damaged, protected by a password or "
            "of another type. Save it again as .xlsx or .csv."
        ) from None
    header = read_header(name, [[object_text(cell) for cell in row] for row in grid[:HEAD_ROWS]])
    body = grid[header.end :]
    columns = [from_objects([row[at] for row in body]) for at in range(len(header.names))]
    rows = np.arange(len(body)) + chosen.start[0] + header.end + 1
    table = headed_table(name, header, columns, rows)
    return replace(
        table, percentages=frozenset(table.header[at] for at in percent if at < len(table.header))
    )


def _with_sheet(name: str, title: str) -> str:
    """What messages call the table, since the fault may be that the wrong sheet was read."""
    return f'{name} (sheet "{title}")'


def _choose_sheet(name: str, book: CalamineWorkbook, wanted: str | None) -> Any:
    """The sheet that was asked for, else the one that plainly holds the most."""
    found = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        titles = {name_key(sheet.name): sheet.name for sheet in found}
        if name_key(wanted) not in titles:
            raise InputError(f'{name} has no sheet "{wanted}". {suggest(wanted, titles.values())}')
        return book.get_sheet_by_name(titles[name_key(wanted)], load_merged_cells=False)
    visible = [sheet for sheet in found if sheet.visible == SheetVisibleEnum.Visible] or found
    sheets = [book.get_sheet_by_name(sheet.name, load_merged_cells=False) for sheet in visible]
    if not sheets:
        raise InputError(f"{name} has no worksheet. Save the customers on one.")
    if len(sheets) == 1:
        return sheets[0]
    sizes = [_filled_cells(sheet) for sheet in sheets]
    rivals = [s for s, size in zip(sheets, sizes, strict=True) if size > RIVAL_SHARE * max(sizes)]
    if len(rivals) > 1:
        titles_shown = ", ".join(f'"{sheet.name}"' for sheet in rivals)
        raise InputError(
            f"{name} has tables of like size on the sheets {titles_shown}. "
            "Name the one with the customers with --sheet."
        )
    return sheets[int(np.argmax(sizes))]


def _filled_cells(sheet: Any) -> float:
    """An estimate from the first rows, so that a far-flung note does not pass for a table."""
    head = sheet.to_python(nrows=HEAD_ROWS)
    return sum(cell != "" for row in head for cell in row) * sheet.height / max(len(head), 1)


def _check_archive(name: str, stream: IO[bytes]) -> None:
    with zipfile.ZipFile(stream) as archive:
        parts = archive.infolist()
        expanded = sum(part.file_size for part in parts)
        limits.check_expansion(name, sum(part.compress_size for part in parts), expanded)
        limits.check_size(name, expanded, limits.MAX_WORKBOOK_BYTES)
        titles = {part: title for title, part in sheet_parts(archive).items()}
        for part in parts:
            if "worksheets/" in part.filename and part.filename.endswith(".xml"):
                with archive.open(part) as xml:
                    title = titles.get(part.filename)
                    _check_area(_with_sheet(name, title) if title else name, xml, part.file_size)


def _check_area(name: str, xml: IO[bytes], size: int) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away can cost gigabytes."""
    letters, rows = {b"A"}, 0
    while piece := xml.read(_PIECE):
        if cells := _FILLED_CELL.findall(piece):
            letters.update(column for column, _ in cells)
            rows = max(rows, int(cells[-1][1]))
    last = max(letters, key=lambda column: (len(column), column))
    columns = column_number(last)
    if rows * columns > max(SMALL_AREA, size):
        raise InputError(
            f"{name} is nearly empty but reaches column {last.decode()} and row "
            f"{rows:,}, over the limit of {SMALL_AREA:,} such cells. "
            "Delete the stray cells outside the table."
        )
