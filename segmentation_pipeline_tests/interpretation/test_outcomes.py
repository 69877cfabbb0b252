import numpy as np
import pytest
from pytest import approx
from scipy import stats

from segmentation_pipeline.interpretation.outcomes import (
    headline_level,
    outcome_separation,
    outcomes_by_segment,
)
from segmentation_pipeline_tests.interpretation.tables import customers_of, features, shop


def outcomes(values, ids, x=None):
    x = np.zeros(len(ids)) if x is None else x
    return outcomes_by_segment(customers_of({"x": x, "y": values}, ["y"]), np.array(ids), ["x"], 0)


def test_rates_have_wilson_intervals_and_leave_missing_out():
    table = outcomes(["yes"] * 3 + ["no"] * 7 + [None] * 5 + ["no"] * 10, [1] * 15 + [2] * 10)
    rows = table[table["level"] == "yes"]
    for row, leavers in zip(rows.itertuples(), (3, 0), strict=True):
        expected = stats.binomtest(leavers, 10).proportion_ci(method="wilson")
        assert (row.value, row.ci_low, row.ci_high) == approx((leavers / 10, *expected))
    assert rows["lift"].tolist() == approx([2, 0])


def test_means_have_t_intervals_where_there_are_two_values():
    table = outcomes([3, 5, 10, 2], [1, 1, 1, 2])
    expected = stats.ttest_1samp([3, 5, 10], 0).confidence_interval()
    assert table.loc[0, ["value", "ci_low", "ci_high", "lift"]].tolist() == approx(
        [6, *expected, 1.2]
    )
    assert table.loc[1, ["ci_low", "ci_high"]].isna().all()


def test_segment_auc_is_that_of_the_planted_rates():
    customers, ids = shop(3000)
    row = outcomes_by_segment(customers, ids, features(customers), 0).iloc[0]
    # Segment 5 holds 3/4 of the leavers and 2/11 of the rest.
    assert row["segment_score"] == approx(0.5 + (3 / 4 - 2 / 11) / 2, abs=0.03)


@pytest.mark.parametrize("metric", ["r2", "auc"])
def test_columns_can_predict_what_the_segments_cannot(metric):
    x = np.random.default_rng(0).uniform(0, 3, 600)
    y = x if metric == "r2" else np.array(["a", "b", "c"])[x.astype(int)]
    row = outcomes(y, [1, 2] * 300, x).iloc[0]
    assert row["metric"] == metric and row["all_columns_score"] > 0.95
    assert row["segment_score"] == approx(0 if metric == "r2" else 0.5, abs=0.06)


def test_without_an_outcome_there_is_nothing_to_report():
    customers, ids = customers_of({"x": [1, 2]}), np.array([1, 2])
    assert outcomes_by_segment(customers, ids, ["x"], 0).empty
    assert np.isnan(outcome_separation(customers, ids))


@pytest.mark.parametrize("values", [[1, 0, 0, 1, 1, 0], [4.5, 1, 2, 7, 9, 100]])
def test_separation_of_two_clusters_is_the_squared_correlation(values):
    labels = np.array([0, 0, 0, 1, 1, -1])
    column = values if max(values) > 1 else [str(value) for value in values]
    expected = stats.pearsonr(labels[:5], values[:5]).statistic ** 2
    assert outcome_separation(customers_of({"y": column}, ["y"]), labels) == approx(expected)


def test_the_headline_is_yes_or_else_the_rarer():
    assert headline_level({"FALSE": 0.2, "TRUE": 0.8}) == "TRUE"
    assert headline_level({"Active": 0.8, "Lapsed": 0.2}) == "Lapsed"
