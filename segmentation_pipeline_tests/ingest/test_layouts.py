"""Headers of several rows, aligned columns and escapes, down to the cells as written."""

import csv
import io

import pandas as pd
import pytest

from segmentation_pipeline.ingest.cells import as_text
from segmentation_pipeline.ingest.formats.delimited import delimited_pieces
from segmentation_pipeline.ingest.formats.workbook import read_workbook

LEVELS = ["gut", "mittel", "schlecht"]
ANSWERS = [[f"R_{n:03}", str(n % 5 + 1), LEVELS[n % 3], LEVELS[n % 2]] for n in range(20)]


def from_text(text):
    return next(delimited_pieces("a.csv", io.BytesIO(text.encode()), None))


def from_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return from_text(text.getvalue())


def from_sheet(rows):
    book = io.BytesIO()
    pd.DataFrame(rows).to_excel(book, header=False, index=False, engine="openpyxl")
    return read_workbook("a.xlsx", book, None)


def cells(table):
    columns = [as_text(column).to_pylist() for column in table.columns.values()]
    return [list(row) for row in zip(*columns, strict=True)]


CODES = ["ResponseId", "Progress", "Q1", "tempo"]
LABELS = ["Antwort-ID", "Fortschritt", "Wie ist der Preis?", "Wie ist das Tempo?"]
IMPORT_IDS = [f'{{"ImportId":"{code}"}}' for code in CODES]
HEADERS = {
    "three rows": ([CODES, LABELS, IMPORT_IDS], [*CODES[:2], *LABELS[2:]]),
    "two rows": ([CODES, LABELS], [*CODES[:2], *LABELS[2:]]),
    "codes": (
        [["id", "V1", "V2", "V3"], ["编号", "价格", "质量", "质量"]],
        ["id", "价格", "质量 (V2)", "质量 (V3)"],
    ),
    "descriptions": (
        [["id", "stars", "price", "speed"], ["Our key", "Stars given", "How dear", "How fast"]],
        ["id", "stars", "price", "speed"],
    ),
    "a grid": (
        [["Nr", "Alter", "Wie war", ""], ["", "Antwort", "Preis", "Tempo"]],
        ["Nr", "Alter", "Wie war - Preis", "Wie war - Tempo"],
    ),
    "fillers alone": (
        [["Nr", "Stars", "Price", "Speed"], ["", "Open-Ended Response", "Response", "Response"]],
        ["Nr", "Stars", "Price", "Speed"],
    ),
    "unknown fillers": (
        [["Nr", "Věk", "Cena", "Tempo"], ["", "Odpověď", "Odpověď", "Odpověď"]],
        ["Nr", "Věk", "Cena", "Tempo"],
    ),
    "years": (
        [["Nr", "Note", "", ""], ["", "2023", "2024", "2025"]],
        ["Nr", "Note - 2023", "Note - 2024", "Note - 2025"],
    ),
    "three levels": (
        [["Nr", "Shop", "", ""], ["", "Web", "", "Store"], ["", "stars", "price", "price"]],
        ["Nr", "Shop - Web - stars", "Shop - Web - price", "Shop - Store - price"],
    ),
    "needless headings": (
        [["Who", "", "What", ""], ["id", "stars", "price", "speed"]],
        ["id", "stars", "price", "speed"],
    ),
}


@pytest.mark.parametrize("title", [[], [["Survey", "", "", ""]]])
@pytest.mark.parametrize("read", [from_csv, from_sheet])
@pytest.mark.parametrize("layout", HEADERS)
def test_header_rows_name_the_columns_and_are_no_customers(layout, read, title):
    header, names = HEADERS[layout]
    table = read([*title, *header, *ANSWERS])
    assert list(table.columns) == names
    assert cells(table) == ANSWERS
    assert table.rows[0] == len(title) + len(header) + 1
    assert not table.bad_rows


def test_a_column_keeps_its_other_name():
    assert from_csv([CODES, LABELS, *ANSWERS]).aliases["Wie ist der Preis?"] == "Q1"
    grid = from_csv([["Nr", "Wie war", "", ""], ["", "Note", "Preis", "Tempo"], *ANSWERS])
    assert grid.aliases["Nr"] == "column_1"
    assert grid.aliases["Wie war - Preis"] == "Preis"


def test_empty_rows_may_part_the_header():
    table = from_csv([CODES, [], LABELS, [" "], IMPORT_IDS, [], *ANSWERS])
    assert (cells(table), table.rows[0]) == (ANSWERS, 7)


def test_tick_boxes_are_named_by_the_answer_that_they_hold():
    ticks = [[str(100 + n), "Web" * (n % 2), "Shop" * (n % 3 > 0)] for n in range(12)]
    table = from_csv([["Nr", "Where?", ""], ["", "Web", "Shop"], *ticks])
    assert list(table.columns) == ["Nr", "Where? - Web", "Where? - Shop"]
    assert cells(table) == ticks


def test_two_exports_in_one_file_lose_only_the_second_header():
    header = [CODES, LABELS, IMPORT_IDS]
    table = from_csv([*header, *ANSWERS[:10], *header, *ANSWERS[10:]])
    assert cells(table) == ANSWERS
    assert [bad.reason for bad in table.bad_rows] == ["repeats the header"] * 3


@pytest.mark.parametrize("names", [["id", "Q1", "Q2", "Q3"], ["id", "Q1", "", ""]])
@pytest.mark.parametrize(
    "first",
    [["R_999", "refused", "super", "odd"], ["", "3", "super", "odd"], ["guest", "", "gut", "odd"]],
)
def test_an_odd_first_customer_is_kept(names, first):
    assert cells(from_csv([names, first, *ANSWERS])) == [first, *ANSWERS]


def test_a_first_customer_without_digits_is_kept():
    rows = [["Ann", "refused", "skipped"], *([name, "1", "2"] for name in ["Bo", "Cy", "Di", "Ed"])]
    assert cells(from_csv([["name", "Q1", "Q2"], *rows])) == rows


def test_units_under_codes_are_not_names():
    table = from_csv([["id", "x1", "x2"], ["", "kg", "years"], *(["A", n, n] for n in range(9))])
    assert list(table.columns) == ["id", "x1", "x2"]
    assert [bad.reason for bad in table.bad_rows] == ["holds units, not a customer"]


NAMES = ["customer id", "home town", "last seen", "total spend"]
TOWNS = ["New York", "Köln", "", "Rio de Janeiro", "東京"]
ROWS = [
    [f"C{n}", TOWNS[n % 5], f"2026-01-{n % 28 + 1:02} 10:30", f"{n**3},50" if n % 7 else ""]
    for n in range(1, 261)
]


def lined_up(pad, gap, size=len, rule=False):
    widths = [max(map(size, column)) for column in zip(NAMES, *ROWS, strict=True)]
    rows = [NAMES, *([["-" * width for width in widths]] if rule else []), *ROWS]
    padded = [[pad(c, w + len(c) - size(c)) for c, w in zip(r, widths, strict=True)] for r in rows]
    return "".join(gap.join(row).rstrip() + "\n" for row in padded)


ALIGNED = {
    "left": lined_up(str.ljust, "  "),
    "right": lined_up(str.rjust, "  "),
    "tight left": lined_up(str.ljust, " "),
    "tight right": lined_up(str.rjust, " "),
    "bytes": lined_up(str.ljust, "  ", lambda text: len(text.encode())),
    "screen cells": lined_up(str.ljust, "  ", lambda text: len(text) + 2 * (text == "東京")),
    "title": "Customers of the north, January\n\n" + lined_up(str.ljust, "  "),
    "ruled": lined_up(str.ljust, " ", rule=True) + "\n(260 rows affected)\n",
    "psql": lined_up(str.ljust, " | ").replace("\n", "\n-----+-----\n", 1) + "(260 rows)\n",
    "markdown": lined_up(str.ljust, " | ", rule=True),
}


@pytest.mark.parametrize("layout", ALIGNED)
def test_aligned_columns_are_read(layout):
    table = from_text(ALIGNED[layout])
    assert list(table.columns) == NAMES
    assert cells(table) == ROWS
    assert not table.bad_rows


def test_a_value_too_wide_for_its_column_is_not_cut():
    rows = [[f"C{n}", "Llanfairpwllgwyngyll" if n == 70 else "Rome", str(n)] for n in range(99)]
    text = "".join(f"{a:<5} {b:<8} {c:>6}\n" for a, b, c in [["id", "town", "spend"], *rows])
    assert cells(from_text(text)) == rows


def test_single_spaces_are_a_delimiter():
    table = from_text('"id" "town" "spend"\n"A" "New York" 5\n"B17" "Rome" 1200.5\n')
    assert cells(table) == [["A", "New York", "5"], ["B17", "Rome", "1200.5"]]


@pytest.mark.parametrize("line", ["sep=;", '"sep=;"', "SEP=;;"])
def test_a_stated_delimiter_is_used(line):
    table = from_text(f"{line}\nid;a,b,c\nA;1,2,3\nB;4,5,6\n")
    assert (list(table.columns), table.rows.tolist()) == (["id", "a,b,c"], [3, 4])


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (r'"a 5\" disk, used"', 'a 5" disk, used'),
        (r'"\"a\",\"b\""', '"a","b"'),
        (r'"say \"C:\\\""', 'say "C:\\"'),
        ('"one \\"a\\"\ntwo"', 'one "a"\ntwo'),
        ('"C:\\data\\"', "C:\\data\\"),
        (r'"\\host\a ""b"" \"', '\\\\host\\a "b" \\'),
        (r'"{""a"": ""x\""y""}"', r'{"a": "x\"y"}'),
    ],
)
def test_backslashes_escape_quotes_only_where_the_file_shows_it(written, value):
    table = from_text(f'id,note,path,tier\n1,{written},D:\\x,"a"\n2,b,\\N,""\n')
    assert cells(table) == [["1", value, "D:\\x", "a"], ["2", "b", "\\N", ""]]
