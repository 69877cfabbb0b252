"""Which cells of a sheet have a number format that changes their meaning.

Calamine reads the values of every kind of workbook, and does not pass on their formats.
"""

import io
import posixpath
import re
import struct
from collections.abc import Iterator
from typing import IO
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from segmentation_pipeline.ingest.formats.number_formats import FormattedCell, changes_meaning

DAMAGE = (ElementTree.ParseError, struct.error, KeyError, IndexError, ValueError)

_BUILT_IN = {9: "0%", 10: "0.00%"}
_PIECE = 1 << 22
_XML_TAG = re.compile(rb"<(?:\w+:)?(row|c)(?=[\s/>])([^>]*)>")
_XML_PLACE = re.compile(rb"""\br=["']([A-Z]*)(\d+)""")
_XML_STYLE = re.compile(rb"""\bs=["'](\d+)""")
# Record types of the binary workbook.
_ROW, _FORMAT, _STYLE, _SHEET, _CELL_STYLES, _END_OF_CELL_STYLES = 0, 44, 47, 156, 617, 618
_NUMBER_CELLS = (2, 5, 9)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_ODS_ROWS, _ODS_COLUMNS = 1 << 20, 1 << 14  # a sheet's size, past which repeats mean nothing


def formatted_cells(stream: IO[bytes], title: str) -> Iterator[FormattedCell]:
    stream.seek(0)
    if stream.read(2) != b"PK" or not is_zipfile(stream):
        yield from _xls_cells(stream, title)
        return
    with ZipFile(stream) as archive:
        if "content.xml" in archive.namelist():
            yield from _ods_cells(archive, title)
        elif part := sheet_parts(archive).get(title):
            yield from (_xlsb_cells if part.endswith(".bin") else _xlsx_cells)(archive, part)


def sheet_parts(archive: ZipFile) -> dict[str, str]:
    """The member of an Excel archive that holds each sheet, by the sheet's title."""
    book = _member(archive, "workbook.xml") or _member(archive, "workbook.bin")
    links = book and _member(archive, f"{posixpath.basename(book)}.rels")
    if not book or not links:
        return {}
    folder = posixpath.dirname(book)
    targets = {
        link.get("Id"): posixpath.normpath(posixpath.join(folder, link.attrib["Target"]))
        for link in ElementTree.fromstring(archive.read(links))
    }
    ids = {}
    if book.endswith(".bin"):
        for kind, record in _records(archive, book):
            if kind == _SHEET:
                link, end = _wide_text(record, 8)
                ids[_wide_text(record, end)[0]] = link
    else:
        for sheet in ElementTree.fromstring(archive.read(book)).iterfind(".//{*}sheet"):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), "")
            ids[sheet.attrib["name"]] = link
    return {title: targets[link].lstrip("/") for title, link in ids.items() if link in targets}


def _member(archive: ZipFile, name: str) -> str | None:
    found = [path for path in archive.namelist() if posixpath.basename(path).lower() == name]
    return min(found, key=len, default=None)


def _telling(formats: dict[int, str], styles: list[int]) -> dict[int, str]:
    """The format of each style that changes a cell's meaning, by the style's position."""
    codes = _BUILT_IN | formats
    return {at: codes[key] for at, key in enumerate(styles) if changes_meaning(codes.get(key, ""))}


def _xlsx_cells(archive: ZipFile, part: str) -> Iterator[FormattedCell]:
    if not (member := _member(archive, "styles.xml")):
        return
    root = ElementTree.fromstring(archive.read(member))
    codes = _telling(
        {
            int(found.attrib["numFmtId"]): found.get("formatCode", "")
            for found in root.iterfind("{*}numFmts/{*}numFmt")
        },
        [int(style.get("numFmtId", 0)) for style in root.iterfind("{*}cellXfs/{*}xf")],
    )
    row = column = -1
    for tag, attributes in _xml_tags(archive, part) if codes else ():
        place = _XML_PLACE.search(attributes)  # optional: without it, each follows the last
        if tag == b"row":
            row, column = int(place[2]) - 1 if place else row + 1, -1
            continue
        if place:
            row, column = int(place[2]) - 1, column_number(place[1]) - 1
        else:
            column += 1
        style = _XML_STYLE.search(attributes)
        if code := codes.get(int(style[1]) if style else 0):
            yield FormattedCell(row, column, code)


def column_number(letters: bytes) -> int:
    """1 for A and 27 for AA."""
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("@")
    return number


def _xml_tags(archive: ZipFile, part: str) -> Iterator[tuple[bytes, bytes]]:
    with archive.open(part) as xml:
        rest = b""
        while piece := xml.read(_PIECE):
            whole, bracket, rest = (rest + piece).rpartition(b">")
            yield from _XML_TAG.findall(whole + bracket)


def _xlsb_cells(archive: ZipFile, part: str) -> Iterator[FormattedCell]:
    member = _member(archive, "styles.bin")
    formats, styles, of_cells = {}, [], False
    for kind, record in _records(archive, member) if member else ():
        if kind == _FORMAT:
            formats[struct.unpack_from("<H", record)[0]] = _wide_text(record, 2)[0]
        elif kind in (_CELL_STYLES, _END_OF_CELL_STYLES):
            of_cells = kind == _CELL_STYLES
        elif kind == _STYLE and of_cells:
            styles.append(struct.unpack_from("<H", record, 2)[0])
    codes, row = _telling(formats, styles), 0
    for kind, record in _records(archive, part) if codes else ():
        if kind == _ROW:
            row = struct.unpack_from("<I", record)[0]
        elif kind in _NUMBER_CELLS:
            column, style = struct.unpack_from("<II", record)
            if code := codes.get(style & 0xFFFFFF):
                yield FormattedCell(row, column, code)


def _records(archive: ZipFile, part: str) -> Iterator[tuple[int, bytes]]:
    stream = io.BytesIO(archive.read(part))
    while (kind := _varint(stream)) is not None:
        yield kind, stream.read(_varint(stream) or 0)


def _varint(stream: IO[bytes]) -> int | None:
    number = 0
    for shift in (0, 7, 14, 21):
        if not (byte := stream.read(1)):
            return None
        number |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            break
    return number


def _wide_text(record: bytes, start: int) -> tuple[str, int]:
    """The text at `start`, and where it ends."""
    end = start + 4 + 2 * max(struct.unpack_from("<i", record, start)[0], 0)
    return record[start + 4 : end].decode("utf-16-le"), end


def _xls_cells(stream: IO[bytes], title: str) -> Iterator[FormattedCell]:
    import xlrd

    stream.seek(0)
    try:
        book = xlrd.open_workbook(
            file_contents=stream.read(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
        formats = {key: found.format_str or "" for key, found in book.format_map.items()}
        if not (codes := _telling(formats, [style.format_key for style in book.xf_list])):
            return
        sheet = book.sheet_by_name(title)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError) as error:
        raise ValueError from error
    for row in range(sheet.nrows):
        for column in range(sheet.row_len(row)):
            if code := codes.get(sheet.cell_xf_index(row, column)):
                yield FormattedCell(row, column, code)


def _ods_cells(archive: ZipFile, title: str) -> Iterator[FormattedCell]:
    row, is_wanted = 0, False
    with archive.open("content.xml") as xml:
        for event, element in ElementTree.iterparse(xml, ("start", "end")):
            if element.tag == f"{_TABLE}table":
                if is_wanted:
                    return
                row, is_wanted = 0, element.get(f"{_TABLE}name") == title
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                end = row + int(element.get(f"{_TABLE}number-rows-repeated", 1))
                for column, code in _ods_row(element) if is_wanted else ():
                    for at in range(row, min(end, _ODS_ROWS)):
                        yield FormattedCell(at, column, code)
                row = end
                element.clear()


def _ods_row(row: ElementTree.Element) -> Iterator[tuple[int, str]]:
    """A cell holds the text that it shows, so the format is read off that."""
    column = 0
    for cell in row:
        end = column + int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        kind, code = cell.get(f"{_OFFICE}value-type"), ""
        if kind == "percentage":
            code = "0%"
        elif kind == "float":
            shown = "".join(text for line in cell.iterfind("{*}p") for text in line.itertext())
            digits, stored = re.sub(r"[^0-9]", "", shown), cell.get(f"{_OFFICE}value", "")
            is_whole = digits.lstrip("0") == stored.removesuffix(".0").lstrip("0")
            # 0.00 is an amount, and 1,234 too. A code has a leading zero, a prefix or a dash.
            if is_whole and re.match(r"0[0-9]|[A-Za-z]+-?[0-9]|[0-9]+-[0-9]", shown):
                code = "".join("0" if letter.isdigit() else f"\\{letter}" for letter in shown)
        if code:
            yield from ((at, code) for at in range(column, min(end, _ODS_COLUMNS)))
        column = end
