"""What a released version stored opens in this one, with its ids and names."""

import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from segmentation_pipeline import score
from segmentation_pipeline_tests.months import JANUARY, MARCH
from segmentation_pipeline_tests.running import segmentation, table

APRIL = "2026-04-30"
NAMES = {1: "Basic plan", 2: "Regulars", 3: "Family plan", 4: "Student plan"}


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("version_1"), tmp_path, dirs_exist_ok=True)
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
