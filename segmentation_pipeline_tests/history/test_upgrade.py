"""What a released version stored opens in this one, with its ids and names."""

import shutil
from pathlib import Path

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
