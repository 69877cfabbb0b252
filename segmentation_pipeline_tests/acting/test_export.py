import sqlite3
from contextlib import closing

import openpyxl
import pandas as pd
import pytest

from segmentation_pipeline_tests.history.operating import file_of, files_holding, ids
from segmentation_pipeline_tests.months import FEBRUARY, JANUARY, months, options
from segmentation_pipeline_tests.orders import lists
from segmentation_pipeline_tests.running import segmentation

READERS = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}


@pytest.mark.parametrize("ending", READERS)
def test_a_list_has_details_that_are_never_stored(ending, crm, command):
    wanted = "--segment", 1, "--segment", 3, "--where", "churned = 'no'", "--date", JANUARY
    command(
        "export",
        "--to",
        to := crm / f"list.{ending}",
        "--with",
        "email",
        "--with",
        "Phone",
        "--with",
        "Note",
        *wanted,
    )
    source, listed = pd.read_csv(file_of(crm, JANUARY)), READERS[ending](to)
    expected = source[ids(crm, JANUARY).isin([1, 3]).to_numpy() & (source.churned == "no")]
    columns = ["customer_id", "Email", "Phone"]
    assert listed[columns].to_numpy().tolist() == expected[columns].to_numpy().tolist()
    assert set(listed.Note) == {"'=1+1" if ending == "csv" else "=1+1"}
    if ending == "xlsx":
        assert openpyxl.load_workbook(to).active["G2"].data_type == "s"
    assert files_holding(crm / "out", "example.test") == []


def test_a_changed_source_is_refused_wherever_it_is_needed(crm, command):
    file, to = file_of(crm, FEBRUARY), crm / "list.csv"
    file.write_text(file.read_text())
    command("export", "--to", to, "--where", "Email LIKE 'p001%' AND confidence > 0")
    assert set(pd.read_csv(to).customer_id.str[:8]) == {"C0000001"}
    file.write_text(file.read_text().replace("p00", "q00"))
    to.unlink()
    assert "has changed since" in command("export", "--to", to, "--with", "Email", expect=2).err
    assert not to.exists()
    command("export", "--to", to, "--where", "age > 0 OR age IS NULL")
    assert pd.read_csv(to).segment_id.tolist() == ids(crm, FEBRUARY).tolist()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--to", "a.csv", "--segment", 9], "no segment 9. It has 1, 2, 3"),
        (["--to", "a.csv", "--with", "Emial"], 'Did you mean "Email"'),
        (["--to", "a.csv", "--date", "2026-05-01"], "no snapshot of 2026-05-01"),
        (["--to", "a.pdf"], "must end in"),
        (["--to", f"raw/crm_{FEBRUARY}.csv"], "would overwrite"),
        (["--to", "out/segments/a.csv"], "among the published"),
    ],
)
def test_a_wrong_request_is_named(arguments, cause, crm, command, monkeypatch):
    monkeypatch.chdir(crm)
    assert cause in command("export", *arguments, expect=2).err


def test_numbered_rows_are_joined_by_their_number(tmp_path):
    rows = months()[JANUARY]
    rows = rows.assign(email=rows.pop("customer_id") + "@example.test")
    rows.to_csv(file := tmp_path / "a.csv", index=False)
    segmentation("run", file, "--where", "age > 40", *options(tmp_path))
    segmentation("export", "--to", tmp_path / "b.csv", "--with", "email", *options(tmp_path))
    assert pd.read_csv(tmp_path / "b.csv").email.tolist() == rows.email[rows.age > 40].tolist()


def test_from_orders_a_detail_is_that_of_the_latest_order(tmp_path):
    lines = lists.orders().dropna()
    lines = lines.assign(email=lines.customer_id + "." + lines.order_date + "@example.test")
    places = lists.options(tmp_path)
    segmentation("run", lists.save(lines, tmp_path / "a.csv"), "--date", "2026-05-31", *places)
    segmentation(
        "export", "--to", tmp_path / "b.csv", "--with", "email", "--with", "orders", *places
    )
    latest = lines[lines.order_date <= "2026-05-31"].groupby("customer_id").email.last()
    assert pd.read_csv(tmp_path / "b.csv").email.tolist() == latest.tolist()


def test_a_database_is_compared_with_what_was_published(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db", isolation_level=None)) as database:
        months()[JANUARY].assign(email=lambda t: t.customer_id + "@a.test").to_sql(
            "crm", database, index=False
        )
        segmentation("run", f"sqlite:///{tmp_path}/a.db", "--table", "crm", *options(tmp_path))
        export = "export", "--to", tmp_path / "b.csv", "--with", "email", *options(tmp_path)
        segmentation(*export)
        assert pd.read_csv(tmp_path / "b.csv").email[0] == "C00000001@a.test"
        database.execute("UPDATE crm SET age = 99 WHERE customer_id = 'C00000007'")
        assert "has changed since" in segmentation(*export, expect=2).err
