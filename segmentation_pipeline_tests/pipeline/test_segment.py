"""`segment` is the command's pipeline, in memory."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

from segmentation_pipeline import InputError, segment
from segmentation_pipeline.storage.schemas import TABLES
from segmentation_pipeline_tests.months import FEBRUARY, JANUARY, months, save
from segmentation_pipeline_tests.running import segmentation

QUICK = {"sweep": {"algorithms": ["kmeans"], "k_max": 4}}


@pytest.fixture(scope="module")
def rows():
    """With a repeated row and a blank id, on an index of its own."""
    january = months()[JANUARY]
    january.loc[5, "customer_id"] = None
    return pd.concat([january, january[7:8]]).set_axis(range(1401, 1000, -1))


@pytest.fixture(scope="module")
def result(rows):
    return segment(rows, date=JANUARY)


def test_every_table_and_the_report_equal_the_commands(rows, result, tmp_path):
    rows.to_parquet(file := tmp_path / f"crm_{JANUARY}.parquet", index=False)
    segmentation("run", file, "--out", tmp_path / "out")
    for name in TABLES:
        part = tmp_path / "out" / name / f"snapshot_date={JANUARY}" / "data.parquet"
        found = getattr(result, name).reset_index(drop=True)
        assert_frame_equal(found, pd.read_parquet(part, partitioning=None), check_exact=True)
    published = tmp_path / "out" / "reports" / JANUARY / "report.html"
    assert result.report(tmp_path / "mine.html").read_bytes() == published.read_bytes()


@pytest.mark.parametrize("name", ["assignments", "customers", "embeddings", "model_labels"])
def test_tables_about_customers_carry_the_frames_index(name, rows, result):
    table = getattr(result, name)
    assert table.index.nunique() == 399
    assert table.customer_id.tolist() == rows.customer_id[table.index].tolist()


def test_predict_gives_the_columns_of_assignments_on_the_other_index(rows, result):
    some = rows.iloc[[300, 20, 100]]
    assert_frame_equal(result.predict(some), result.assignments.loc[some.index], check_dtype=False)


def test_polars_arrow_and_a_path_give_the_same_segments(tmp_path):
    table = months()[FEBRUARY]
    given = [pl.from_pandas(table), pa.Table.from_pandas(table), save(tmp_path, FEBRUARY, table)]
    expected = segment(table, settings=QUICK).assignments
    for data in given:
        assert_frame_equal(segment(data, settings=QUICK).assignments, expected)


def test_settings_may_be_a_file_and_faults_are_input_errors(rows, tmp_path):
    (file := tmp_path / "mine.toml").write_text('[select]\nk = 2\n[sweep]\nalgorithms = ["kmeans"]')
    assert len(segment(rows, settings=file).segments) == 2
    with pytest.raises(InputError, match='Did you mean "select"'):
        segment(rows, settings={"selct": {}})
    with pytest.raises(InputError, match="more than once"):
        segment(rows.assign(customer_id=[f"C{n // 2}" for n in range(len(rows))]))
    with pytest.raises(InputError, match="collected"):
        segment(pl.from_pandas(rows).lazy())


def test_a_notebook_shows_the_segments_and_users_text_stays_text(rows):
    found = segment(rows, settings=QUICK | {"names": {"1": "<b>Mine</b>"}})
    assert "<b>Mine</b>" in repr(found) and "399 customers in 3 segments" in repr(found)
    assert "&lt;b&gt;Mine" in found._repr_html_() and "<b>Mine" not in found._repr_html_()


def test_the_notebook_page_runs_without_dagster_and_costly_tables_wait(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    first, *rest = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    for name, date in (("customers.csv", JANUARY), ("new_customers.csv", FEBRUARY)):
        months()[date].to_csv(tmp_path / name, index=False)
    lazy = "import os, sys; assert 'shap' not in sys.modules and len(os.listdir()) == 2"
    code = "\n".join([first, lazy, *rest, "assert 'dagster' not in sys.modules"])
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert (tmp_path / "report.html").exists()
