"""Parquet's types and workbooks' number formats, down to the cells."""

import datetime as dt
import io
import zipfile
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from segmentation_pipeline.columns import Column, Reading, Reason
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.cells import as_text, is_plain, simplify
from segmentation_pipeline.ingest.formats import delimited
from segmentation_pipeline.ingest.formats.columnar import parquet_pieces
from segmentation_pipeline.ingest.formats.workbook import read_workbook
from segmentation_pipeline_tests.ingest.tables import read as read_file


def through_parquet(column, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table({"row": range(len(column)), "a": column}), sink, **options)
    return next(parquet_pieces("a.parquet", pa.BufferReader(sink.getvalue()))).columns["a"]


def saved(book):
    stream = io.BytesIO()
    book.save(stream)
    return stream


@pytest.mark.parametrize("store_schema", [True, False])
def test_int96_dates_keep_their_year(store_schema):
    times = [dt.datetime(9999, 12, 31, 23, 59), dt.datetime(1, 1, 1), dt.datetime(1969, 5, 6, 7)]
    read = through_parquet(times, use_deprecated_int96_timestamps=True, store_schema=store_schema)
    assert read.to_pylist() == [time.date() for time in times]


def test_long_decimal_ids_stay_whole():
    ids = [2**53 + 1, 10**28 + 1, 0, 100]
    read = through_parquet(pa.array(map(Decimal, ids), pa.decimal128(38, 9)))
    assert as_text(read).to_pylist() == list(map(str, ids))


def test_lists_of_words_become_json_and_other_lists_are_left():
    lists = [["a", 'é "b"'], [], None, [None, "a"]]
    texts = ['["a", "é \\"b\\""]', "[]", None, '["a"]']
    assert through_parquet(lists * 50).to_pylist() == texts * 50
    assert simplify(pa.chunked_array([lists])[1:]).to_pylist() == texts[1:]
    assert not is_plain(through_parquet([[1], [2, 3]]))


def test_a_list_that_repeats_a_huge_word_is_refused():
    words = pa.DictionaryArray.from_arrays([0] * 10_000, ["a" * 500_000])
    with pytest.raises(InputError, match="times its size"):
        through_parquet(pa.ListArray.from_arrays(range(10_001), words), store_schema=False)


def test_the_threaded_reader_is_given_no_memory_of_pythons(monkeypatch):
    monkeypatch.delattr(pa, "py_buffer")
    table = next(delimited.delimited_pieces("a.csv", io.BytesIO(b'id,a\n1,"x \\"y\\""\n'), None))
    assert table.columns["a"].to_pylist() == ['x "y"']


@pytest.mark.parametrize(
    ("stored", "code", "shown"),
    [
        (42, "000000", "000042"),
        (1234567, "00000", "1234567"),
        (42, '"C-"0000', "C-0042"),
        (1234567, r"00000\-0000", "00123-4567"),
        (0.07, "0%", "7"),
        (-0.0234, "0.0%;[Red]-0.0%", "-2.34"),
        (7, '0"%"', "7"),
        (1234.567, "#,##0.00", "1234.567"),
    ],
)
def test_a_cell_means_what_it_shows(stored, code, shown):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Data")
    sheet["B3"], sheet["C3"], sheet["B4"], sheet["C4"] = "plain", "styled", 5, stored
    sheet["C4"].number_format = code
    table = read_workbook("a.xlsx", saved(book), None)
    assert [as_text(cells).to_pylist() for cells in table.columns.values()] == [["5"], [shown]]


def test_an_opendocument_cell_means_what_it_shows():
    def cell(kind, value, shown):
        stored = f' office:value="{value}"' if value else ""
        text = f"<text:p>{shown}</text:p>"
        return f'<table:table-cell office:value-type="{kind}"{stored}>{text}</table:table-cell>'

    rows = [
        "".join(cell("string", None, name) for name in ("id", "rate", "spend")),
        cell("float", 42, "000042") + cell("percentage", 0.02, "2 %") + cell("float", 0.5, "0,50"),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    table = read_workbook("a.ods", stream, None)
    assert [cells[0].as_py() for cells in table.columns.values()] == ["000042", 2, 0.5]


@pytest.mark.parametrize("cells", [{}, {"A1": 1.5, "A2": 2.5}, {"A1": "a", "XFD9999": "b"}])
def test_a_refusal_names_the_sheet(cells):
    book = openpyxl.Workbook()
    book.active.title = "März"
    for place, value in cells.items():
        book.active[place] = value
    with pytest.raises(InputError, match=r'a\.xlsx \(sheet "März"\)'):
        read_workbook("a.xlsx", saved(book), None)


def test_a_history_that_took_percentages_as_fractions_goes_on_so(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "share"], ["A", 0.02], ["B", 0.07], ["C", 0.5]):
        book.active.append(row)
        book.active.cell(book.active.max_row, 2).number_format = "0%"
    book.save(file := tmp_path / "a.xlsx")
    known = [Column("share", "numeric", "number", Reason.NUMBERS, reading=Reading(fractions=True))]
    for _ in range(2):
        customers = read_file(file, known=known).customers
        assert customers.values.share.tolist() == [0.02, 0.07, 0.5]
        known = customers.columns
