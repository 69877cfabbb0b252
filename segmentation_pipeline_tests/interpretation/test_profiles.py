import numpy as np
from pytest import approx

from segmentation_pipeline.interpretation.groups import draw_sample
from segmentation_pipeline.interpretation.profiles import profile_segments
from segmentation_pipeline_tests.interpretation.tables import customers_of


def test_a_mean_leaves_missing_values_out():
    customers = customers_of({"spend": [10, 30, np.nan, 80, np.nan]})
    table = profile_segments(customers, np.array([4, 4, 4, 7, 9]))
    assert table["value"].tolist() == approx([20, 80, np.nan], nan_ok=True)
    assert table["overall"].tolist() == [40] * 3
    assert table["lift"].tolist() == approx([0.5, 2, np.nan], nan_ok=True)


def test_lift_is_null_where_the_overall_mean_is_zero():
    assert profile_segments(customers_of({"net": [-1, 1]}), np.array([1, 2]))["lift"].isna().all()


def test_missing_is_a_level_of_its_own_even_beside_one_spelled_like_it():
    customers = customers_of({"plan": ["a", "a", None, "(missing)", "a", "a"]})
    table = profile_segments(customers, np.array([1, 1, 1, 1, 2, 2]))
    first = table[table["segment_id"] == 1].set_index("level")
    assert first["value"].to_dict() == {"a": 0.5, "(missing)": 0.25, "((missing))": 0.25}
    assert first.loc["a", "lift"] == approx(0.75)
    assert first.index[first["is_mode"]].tolist() == ["a"]


def test_thousands_of_levels_are_pooled_but_a_small_segment_keeps_its_mode():
    towns = [f"town {i % 3000}" for i in range(9000)] + ["hamlet"] * 2
    table = profile_segments(customers_of({"town": towns}), np.repeat([1, 2], [9000, 2]))
    assert len(table) < 150
    assert table.groupby("segment_id")["value"].sum().tolist() == approx([1, 1])
    assert table.loc[table["is_mode"], "level"].tolist() == ["town 0", "hamlet"]


def test_a_sample_keeps_small_segments_and_weighs_them_back():
    labels = np.repeat([-1, 3, 8], [5_000, 199_000, 1_000])
    sample = draw_sample(labels, 2_000, seed=1)
    assert sample.groups.ids.tolist() == [3, 8]
    assert len(sample.rows) < 2_400 and sample.groups.sizes[1] >= 300
    assert sample.weights[labels[sample.rows] == 8].sum() == approx(1_000)
