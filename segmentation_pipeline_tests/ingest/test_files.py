import datetime as dt
import gzip
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal
from upath import UPath

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.reading import read_customers
from segmentation_pipeline.settings import Settings
from segmentation_pipeline_tests.ingest.tables import DATE, people, read, roles, typed

PEOPLE = people(40)
CLEAN = PEOPLE.to_csv(index=False)
HEADER, BODY = CLEAN.split("\n", 1)
TWINS = {
    "it's [1] *.CSV": CLEAN,
    "semicolons.csv": PEOPLE.to_csv(index=False, sep=";", decimal=","),
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "pipes.txt": CLEAN.replace(",", "|"),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "returns.csv": CLEAN.replace("\n", "\r"),
    "packed.csv.GZ": gzip.compress(CLEAN.encode()),
    "title.csv": "Customers, January\nExported:,2026-01-31\n\n" + CLEAN,
    "gaps.csv": f"{HEADER}\n\n,,,,,\n  \n{BODY}\n\n",
    "empty_columns.csv": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "closing_commas.csv": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "padded.csv": CLEAN.replace(",", " , ").rstrip(),
    "saved_index.csv": PEOPLE.to_csv(),
    "total.csv": CLEAN + "Total,9999.5,160,,,\n",
    "units.csv": f"{HEADER}\n,EUR,,,years,\n{BODY}",
    "header_again.csv": CLEAN + HEADER,
}


def assert_is_people(file):
    assert list(file.customers.ids) == list(PEOPLE.customer_id)
    assert_frame_equal(file.customers.values, typed(PEOPLE).values)


@pytest.mark.parametrize("name", TWINS)
def test_a_file_equals_its_clean_twin(tmp_path, name):
    assert_is_people(read(tmp_path / name, TWINS[name]))


def test_a_file_in_another_file_system_is_read():
    path = UPath("memory://ingest/customers.parquet")
    path.write_bytes(PEOPLE.to_parquet())
    assert_is_people(read_customers(path, DATE, Settings()))


def test_a_code_page_is_refused_until_it_is_stated(tmp_path):
    with pytest.raises(InputError, match="--encoding"):
        read(tmp_path / "a.csv", CLEAN.encode("cp1252"))
    assert_is_people(read(tmp_path / "a.csv", input={"encoding": "cp1252"}))


def test_ragged_rows_are_set_aside_under_their_spreadsheet_numbers(tmp_path):
    text = 'Title\nid,plan,spend\nA1,"a\nb",1\n\nA2,b,2,ann@x.org\nA3,a,3\nA4,b\nA5,b,5\n'
    file = read(tmp_path / "a.csv", text)
    assert list(file.rows) == [3, 6, 8]
    assert file.malformed.to_numpy().tolist() == [
        [5, "A2", "has 4 fields where the header has 3"],
        [7, "A4", "has 2 fields where the header has 3"],
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", BODY, "no header"),
        ("a.csv", "red,big\nblue,big\nred,small\n", "no header"),
        ("a.csv", 'id,plan\n1,a\n2,"b\n3,c\n4,d\n', "row 3 of a.csv opens a quote"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:200], "cannot be unpacked"),
        ("a.parquet", CLEAN, "cannot be read as Parquet"),
        ("a.xlsx", CLEAN, "cannot be read as a workbook"),
        ("a.pdf", CLEAN, "Save it as"),
        ("a.csv", None, "does not exist"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, content)


def test_a_header_alone_is_no_customers(tmp_path):
    assert len(read(tmp_path / "a.csv", HEADER).customers) == 0


def test_repeated_names_are_numbered_and_years_are_names(tmp_path):
    file = read(tmp_path / "a.csv", "id,spend,Spend,spend_2,2025\nA,1,2,3,4\nB,5,6,7,8\n")
    assert list(file.customers.values) == ["spend", "Spend_3", "spend_2", "2025"]


def test_a_workbook_is_read_from_the_sheet_with_the_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.XLSX", engine="openpyxl") as book:
        pd.DataFrame({"Notes": ["Confidential"]}).to_excel(book, sheet_name="About")
        PEOPLE.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    file = read(tmp_path / "a.XLSX")
    assert_is_people(file)
    assert file.rows[0] == 4
    with pytest.raises(InputError, match='Did you mean "Data"'):
        read(tmp_path / "a.XLSX", input={"sheet": "Dta"})


def test_like_sheets_need_a_choice_and_cells_keep_their_types(tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Feb")):
        sheet.append(["id", "spend", "joined"])
        sheet.append([17.0, 1.234, dt.datetime(2026, 1, 2, 15)])
        sheet.append([18, "n/a", dt.date(2026, 1, 30)])
        sheet.append([19, 987, None])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="--sheet"):
        read(tmp_path / "a.xlsx")
    customers = read(tmp_path / "a.xlsx", input={"sheet": "feb"}).customers
    assert list(customers.ids) == ["17", "18", "19"]
    assert customers.values.fillna(0).to_dict("list") == {
        "spend": [1.234, 0, 987],
        "joined": [29, 1, 0],
    }


def test_parquet_types_are_used_or_ignored(tmp_path):
    late = dt.datetime(2026, 1, 29, 23, tzinfo=dt.UTC)
    columns = {
        "id": [17.0, 18.0],
        "active": [True, False],
        "spend": [Decimal("1.234"), Decimal("2.5")],
        "seen": pa.array([late, late - dt.timedelta(1)], pa.timestamp("ns", "Asia/Tokyo")),
        "plan": pa.array(["b", "a"]).dictionary_encode(),
        "scores": [[1], []],
        "record": [{"a": "x"}, {"a": "y"}],
        "photo": [b"\xff", b"\x00"],
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    customers = read(tmp_path / "a.parquet").customers
    assert list(customers.ids) == ["17", "18"]
    assert customers.values.to_dict("list") == {
        "active": ["true", "false"],
        "spend": [1.234, 2.5],
        "seen": [1, 2],
        "plan": ["b", "a"],
    }
    assert roles(customers)["scores"] == "ignored"


def test_a_pandas_index_is_an_id_only_when_named_as_one(tmp_path):
    frame = PEOPLE.drop(columns="customer_id")
    frame.set_axis(pd.RangeIndex(5, 45, name="user_id")).to_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet").customers.ids[0] == "5"
    frame[frame.age > 30].to_parquet(tmp_path / "b.parquet")
    assert roles(read(tmp_path / "b.parquet").customers)["__index_level_0__"] == "ignored"
