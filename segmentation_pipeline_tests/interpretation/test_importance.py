import numpy as np
import pytest
from pytest import approx

from segmentation_pipeline.interpretation.importance import (
    importances,
    rank_by_forest,
    rank_by_variance,
    scaled_means,
)
from segmentation_pipeline_tests.interpretation.tables import customers_of, features, shop

WORKED = customers_of({"spend": [0, 20, 60, 100, 9999], "app": ["no", "no", "yes", "no", "yes"]})
LABELS = np.array([0, 0, 1, 1, -1])


def test_scaled_means_leave_noise_out_and_show_the_yes_level():
    table = scaled_means(WORKED, LABELS, ["spend", "app"])
    assert table["value"].tolist() == approx([0.1, 0.8, 0, 0.5])
    assert table["level"].dropna().tolist() == ["yes", "yes"]


def test_variance_is_that_of_the_scaled_means():
    table = rank_by_variance(WORKED, LABELS, ["app", "spend"], 0)
    assert table["column"].tolist() == ["spend", "app"]
    assert table["importance"].tolist() == approx([0.35**2, 0.25**2])


@pytest.mark.parametrize("rank", [rank_by_variance, rank_by_forest])
def test_nothing_matters_where_all_is_noise(rank):
    assert rank(WORKED, np.full(5, -1), ["spend", "app"], 0)["importance"].tolist() == [0, 0]


def test_the_quick_forest_finds_the_planted_columns():
    customers, ids = shop()
    table = rank_by_forest(customers, ids, features(customers), 0)
    assert set(table["column"][:2]) == {"plan", "spend"}
    assert table["importance"].sum() == approx(1)


def test_shap_names_the_column_behind_each_segment():
    customers, ids = shop()
    table = importances(customers, ids, features(customers), 0)
    first = table[(table["method"] == "shap") & (table["rank"] == 1)].set_index("segment_id")
    assert first.loc[[2, 9], "column"].tolist() == ["plan", "spend"]
    # A sure forest moves a probability from a third to 1 for members, and to 0 for the others.
    total = table.loc[table["segment_id"] == 2, "importance"].sum()
    assert total == approx((2 / 3 + 1 / 3) / 2, abs=0.1)
    assert first["validation_score"].min() > 0.98


def test_random_segments_score_as_chance():
    customers, _ = shop()
    ids = np.random.default_rng(1).choice([1, 2], len(customers), p=[0.85, 0.15])
    scores = importances(customers, ids, features(customers), 0)["validation_score"].dropna()
    assert scores.iloc[0] == approx(0.5, abs=0.07)
