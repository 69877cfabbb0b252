"""A year of generated snapshots in which a segment appears, one splits and two merge."""

import re
from itertools import pairwise
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from segmentation_pipeline_tests.running import segmentation, table

pytestmark = pytest.mark.long

DATES = [str(day.date()) for day in pd.date_range("2026-01-31", periods=12, freq="ME")]
EVENTS = {4: "appear", 7: "split", 10: "merge"}
MONTH_OF = {event: DATES[month - 1] for month, event in EVENTS.items()}


@pytest.fixture(scope="module")
def year(tmp_path_factory):
    folder = tmp_path_factory.mktemp("year")
    events = [f"--{event}={month}" for month, event in EVENTS.items()]
    segmentation("generate", folder / "raw", "--rows", 900, "--snapshots", 12, *events)
    segmentation("run", folder / "raw", "--out", folder / "out")
    return folder


@pytest.fixture(scope="module")
def followed(year):
    """Each customer's planted and published segment in each month."""
    truth = pd.concat(
        pd.read_csv(year / "raw" / "truth" / f"customers_{date}.csv").assign(snapshot_date=date)
        for date in DATES
    )
    return truth.merge(table(year / "out", "assignments"))


def test_it_refits_for_each_event_and_in_no_quiet_month(year):
    decisions = table(year / "out", "summary").set_index("snapshot_date").decision.to_dict()
    expected = dict.fromkeys(DATES, "kept") | dict.fromkeys(MONTH_OF.values(), "refit")
    assert decisions == expected | {DATES[0]: "first"}


def test_every_planted_event_is_in_the_lineage_and_nothing_else(year):
    links = table(year / "out", "lineage").query("event != 'continued'")
    assert list(zip(links.snapshot_date, links.event, strict=True)) == [
        *[(DATES[0], "new")] * 4,
        (MONTH_OF["appear"], "new"),
        (MONTH_OF["split"], "split"),
        (MONTH_OF["merge"], "merged"),
    ]
    assert links.segment_id[:6].tolist() == [1, 2, 3, 4, 5, 6]


def test_the_segments_follow_the_planted_ones_every_month(followed):
    for _, month in followed.groupby("snapshot_date"):
        assert adjusted_rand_score(month.true_segment, month.segment_id) > 0.95


def test_unchanged_customers_keep_their_id(followed):
    customers = followed.groupby("customer_id")
    unchanged = (customers.size() == len(DATES)) & (customers.true_segment.nunique() == 1)
    assert (customers.segment_id.nunique()[unchanged] == 1).mean() >= 0.95


def test_a_continuing_segment_keeps_its_name_and_colour(year):
    segments = table(year / "out", "segments")
    assert (segments.groupby("segment_id")[["segment_name", "colour"]].nunique() == 1).all(
        axis=None
    )
    assert not segments.duplicated(["snapshot_date", "colour"]).any()


def test_migrations_add_up_to_both_snapshots(year):
    moves, segments = table(year / "out", "migrations"), table(year / "out", "segments")
    sizes = {
        d: rows.set_index("segment_id").customers for d, rows in segments.groupby("snapshot_date")
    }
    for before, date in pairwise(DATES):
        month = moves[moves.snapshot_date == date]
        assert month.groupby("from_segment_id").customers.sum().to_dict() == sizes[before].to_dict()
        assert month.groupby("to_segment_id").customers.sum().to_dict() == sizes[date].to_dict()


def test_only_a_refit_blames_the_model(year):
    blamed = table(year / "out", "migrations").query("cause == 'model_changed'")
    assert MONTH_OF["split"] in set(blamed.snapshot_date) <= set(MONTH_OF.values())


def test_drift_is_quiet_in_the_quiet_months(year):
    drifted = table(year / "out", "drift").query("drifted")
    assert set() < set(drifted.snapshot_date) <= set(MONTH_OF.values())


def test_the_documented_queries_run_and_answer(year):
    page = (Path(__file__).parents[2] / "docs" / "queries.md").read_text()
    setup, *queries = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    with duckdb.connect() as connection:
        connection.execute(setup.replace("data/output", str(year / "out")))
        current, history, matrix, *others = (connection.execute(q).df() for q in queries)
    assert (len(current), current.customers.sum()) == (5, 900)
    assert history.snapshot_date.is_monotonic_increasing and len(history) > 1
    assert matrix.drop(columns="from_segment").sum(axis=None) > 900
    assert all(len(answer) for answer in others)
