"""What a released version stored opens in this one, with its ids and names."""

import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from segmentation_pipeline import score
from segmentation_pipeline_tests.history.operating import files_holding
from segmentation_pipeline_tests.months import FEBRUARY, JANUARY, MARCH
from segmentation_pipeline_tests.running import segmentation, table

APRIL = "2026-04-30"
NAMES = {1: "Basic plan", 2: "Regulars", 3: "Family plan", 4: "Student plan"}


@pytest.fixture(autouse=True)
def released(request, tmp_path, monkeypatch):
    history = Path(__file__).with_name("version_1") / getattr(request, "param", "months")
    shutil.copytree(history, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def names(date):
    return table("out", "segments", date).set_index("segment_id").segment_name.to_dict()


@pytest.mark.parametrize("date", [JANUARY, MARCH])
def test_its_models_score_as_they_published(date):
    scored = score(f"raw/crm_{date}.csv", model=date)
    published = table("out", "assignments", date).drop(columns="snapshot_date")
    pd.testing.assert_frame_equal(scored, published, check_dtype=False)


def test_a_month_is_added_without_a_refit():
    shutil.move(f"crm_{APRIL}.csv", "raw")
    assert f"Up to date: {JANUARY}" in segmentation("run").out
    assert table("out", "summary", APRIL).decision[0] == "kept"
    assert names(APRIL) == names(MARCH) == NAMES
    assert set(table("out", "migrations", APRIL).cause) == {"stayed", "joined", "left"}
    assert "referrer" not in table("out", "customers")
    advised = duckdb.sql("SELECT refit_advised FROM 'out/summary/*/data.parquet'").fetchall()
    assert advised == [(False,)] * 4
    cuts = duckdb.sql("SELECT name FROM 'out/alternatives/*/data.parquet' WHERE published").df()
    assert cuts.name.tolist() == table("out", "segments").segment_name.tolist()


def test_restating_changes_no_assignment_and_still_ignores():
    before = table("out", "assignments")
    segmentation("run", "--restate")
    pd.testing.assert_frame_equal(table("out", "assignments"), before)
    assert "referrer" not in table("out", "customers")


def test_rows_that_are_ambiguous_alone_are_read_as_they_were():
    rows = pd.read_csv(f"raw/crm_{MARCH}.csv", sep=";", dtype=str)
    some = rows[rows.income.str.count(r"\.") == 1][:3]
    published = table("out", "assignments", MARCH).loc[some.index]
    assert score(some, date=MARCH).confidence.tolist() == published.confidence.tolist()


def segment_ids(date):
    return table("out", "assignments", date).segment_id.tolist()


@pytest.mark.parametrize("released", ["personal"], indirect=True)
def test_a_model_on_personal_details_is_refitted_once_and_restating_removes_them():
    rows = pd.read_csv(shutil.copy(f"raw/crm_{JANUARY}.csv", f"raw/crm_{MARCH}.csv"))
    assert score(f"raw/crm_{FEBRUARY}.csv").segment_id.tolist() == segment_ids(FEBRUARY)
    told = segmentation("run").out
    assert "a personal detail that is no longer stored" in told
    assert '"x1" is no longer stored, but 2 snapshots' in told
    assert segment_ids(MARCH) == segment_ids(FEBRUARY)
    assert table("out", "customers", MARCH).born.between(20, 80).all()

    assert files_holding(Path("out"), str(rows.x1[0]))
    assert "no longer stored, but" not in segmentation("run", "--restate").out
    for value in (rows.x1.min(), rows.x1[0], rows.born[0]):
        assert files_holding(Path("out"), str(value)) == []
    assert segment_ids(JANUARY) == segment_ids(MARCH)


@pytest.mark.parametrize("released", ["readings"], indirect=True)
def test_a_history_keeps_its_readings_until_it_is_refitted():
    shutil.copy(f"raw/crm_{JANUARY}.csv", file := f"raw/crm_{FEBRUARY}.csv")
    segmentation("run")
    assert table("out", "summary", FEBRUARY).decision[0] == "kept"
    for name in ("customers", "assignments"):
        old, new = (table("out", name, date).iloc[:, :-1] for date in (JANUARY, FEBRUARY))
        pd.testing.assert_frame_equal(old, new)

    # A new segment makes it refit by itself.
    rows = pd.read_csv(file)
    more = rows[:40].assign(customer_id=range(40), spend=rows.spend[:40] / 9 + 300, visits=60)
    more = more.assign(**rows.iloc[0, 3:])
    pd.concat([rows, more]).to_csv(file := f"raw/crm_{MARCH}.csv", index=False)
    segmentation("run")
    assert table("out", "summary", MARCH).decision[0] == "refit"
    assert set(segment_ids(MARCH)) > set(segment_ids(FEBRUARY))
    assert score(file).segment_id.tolist() == segment_ids(MARCH)
    roles = table("out", "columns", MARCH).set_index("column").role
    assert roles[["gender", "price", "tags: tea"]].tolist() == [
        "descriptor",
        "numeric",
        "categorical",
    ]
    customers = table("out", "customers", MARCH)
    assert customers.rating.max() == 5 and set(customers.plan) == {"Basic", "Plus"}
    assert "gender" not in table("out", "segments", MARCH).to_csv().lower()


def test_a_version_that_it_replaced_is_purged_too():
    for name in [path.name for path in Path("out").iterdir()]:
        for folder in Path("out", name).glob(f"*{MARCH}"):
            kept = Path("out", "replaced", MARCH, "1", *folder.parts[1:])
            shutil.copytree(folder, kept, dirs_exist_ok=True)
    assert files_holding(Path("out", "replaced"), "Student")
    segmentation("run", f"raw/crm_{MARCH}.csv", "--ignore", "plan", "--accept-changes")
    assert files_holding(Path("out", "replaced"), "Student") == []
    assert len(table(f"out/replaced/{MARCH}/1", "assignments")) == len(segment_ids(MARCH))
