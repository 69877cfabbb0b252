"""A row gets the same segment from `score` as from a run that keeps the model, in any file."""

import shutil
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segmentation_pipeline import InputError, score
from segmentation_pipeline_tests.history.operating import run, summary
from segmentation_pipeline_tests.months import FEBRUARY, JANUARY, months, save
from segmentation_pipeline_tests.running import segmentation, table

JUNE, ROWS = "2026-06-30", 300


def export(date):
    """Three cohorts, as text in which many a cell means something else when it stands alone."""
    random = np.random.default_rng(0)
    cohort = random.integers(3, size=ROWS)

    def days_before(day, days):
        return (pd.Timestamp(day) - pd.to_timedelta(days, unit="D")).strftime("%m/%d/%Y")

    income = np.array([4e4, 3e5, 2e6])[cohort] * random.lognormal(0, 0.1, ROWS)
    rows = pd.DataFrame(
        {
            "customer_id": [f"{number:04}" for number in range(ROWS)],
            "signup_date": days_before(JANUARY, 40 + 120 * cohort + random.integers(25, size=ROWS)),
            "last_order": days_before(date, 5 + 60 * cohort + random.integers(20, size=ROWS)),
            "income": [f"{value:,.0f}".replace(",", ".") for value in income],
            "ratio": [
                f"{value:.3f}".replace(".", ",") for value in cohort + random.random(ROWS) / 2
            ],
            "load": [f"{value} kg" for value in 10 + 30 * cohort + random.integers(9, size=ROWS)],
            "market": np.array(["NA", "EU", "APAC"])[cohort],
        }
    )
    rows.loc[3, "income"], rows.loc[4, "load"], rows.loc[5, "market"] = "ask", "", ""
    if date == JUNE:
        rows.loc[6, "income"] = "4e4"
    return rows


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """January alone in `before`, and with June, which keeps its model, in `out`."""
    folder = tmp_path_factory.mktemp("agreement")
    run(folder, save(folder, JANUARY, export(JANUARY)))
    shutil.copytree(folder / "out", folder / "before")
    run(folder, save(folder, JUNE, export(JUNE)))
    assert summary(folder, JUNE).decision == "kept"
    assert set(table(folder / "out", "migrations").cause) == {"stayed"}
    return folder


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    rows=st.lists(st.integers(0, ROWS - 1), min_size=1, max_size=30, unique=True),
    separator=st.sampled_from([",", ";", "\t", None]),
)
@pytest.mark.filterwarnings("ignore:.*(unlike what the model|unreadable)")
def test_any_rows_score_as_the_run_placed_them(history, rows, separator):
    some = export(JUNE).iloc[rows]
    if separator:
        some.to_csv(file := history / "some.csv", sep=separator, index=False)
    scored = score(file if separator else some, history / "before", date=JUNE)
    expected = table(history / "out", "assignments", JUNE).iloc[rows]
    for column in ("segment_id", "runner_up_segment_id", "is_outlier"):
        assert scored[column].tolist() == expected[column].tolist()
    np.testing.assert_allclose(scored.confidence, expected.confidence, atol=1e-5)


def test_a_file_that_is_plainly_saved_another_way_is_read_that_way(history):
    rows, swap = export(JUNE), str.maketrans(".,", ",.")
    other = rows.assign(
        income=rows.income.str.translate(swap),
        ratio=rows.ratio.str.translate(swap),
        last_order=pd.to_datetime(rows.last_order).dt.strftime("%d/%m/%Y"),
    )
    scored = (score(each, history / "before", date=JUNE) for each in (rows, other))
    pd.testing.assert_frame_equal(*scored)
    with pytest.raises(InputError, match=r'"ratio".*--decimal'):
        score(rows[:2].assign(ratio=["0.5", "1.250"]), history / "before", date=JUNE)


def test_a_frames_index_is_kept_and_rows_set_aside_stay_empty(folder):
    rows = months()[FEBRUARY]
    expected = score(rows, folder / "out").segment_id
    some = rows[rows.age > rows.age.median()].sample(frac=1, random_state=0)
    some.iloc[2, 0] = None
    with pytest.warns(UserWarning, match="1 rows were set aside"):
        some["segment"] = score(some, folder / "out").segment_id
    assert some.segment.isna().tolist() == some.customer_id.isna().tolist()
    assert (some.segment.dropna() == expected[some.segment.dropna().index]).all()


@pytest.mark.parametrize("factor", [100, 0.01])
def test_a_column_in_another_unit_is_named(factor, folder):
    rows = months()[FEBRUARY]
    with warnings.catch_warnings(action="error", category=UserWarning):
        score(rows, folder / "out")
        score(rows.nlargest(40, "basket_value"), folder / "out")
    file = save(folder, FEBRUARY, rows.assign(basket_value=rows.basket_value * factor))
    told = segmentation("score", file, "--to", folder / "s.csv", "--out", folder / "out").err
    assert told.count("warning") == 1 and '"basket_value" is unlike' in told


def test_dates_that_turn_out_not_to_age_as_their_name_suggests_are_relearnt(tmp_path):
    for date in (JANUARY, JUNE):
        rows = export(date)[["customer_id", "last_order", "load"]]
        run(tmp_path, save(tmp_path, date, rows.rename(columns={"last_order": "first_seen"})))
    assert "do not age as the model assumed" in summary(tmp_path, JUNE).decision_reason
    moves = table(tmp_path / "out", "lineage", JUNE)
    assert summary(tmp_path, JUNE).k == summary(tmp_path, JANUARY).k == len(moves)
