import numpy as np
import pytest

from segmentation_pipeline.interpretation.descriptions import describe_segments
from segmentation_pipeline.interpretation.names import name_segments
from segmentation_pipeline_tests.interpretation.tables import customers_of, features, shop

HALVES = np.repeat([1, 2], 100)


def names(customers, ids, kept=None):
    return name_segments(customers, ids, features(customers), kept or {})


def descriptions(customers, ids):
    return describe_segments(customers, ids, features(customers))


@pytest.mark.parametrize(
    ("column", "values", "expected"),
    [
        ("has_mortgage", ["yes", "no"], ["With mortgage", "No mortgage"]),
        ("is_student", ["1", "0"], ["Student", "Not student"]),
        ("AutoRenewal", ["True", "False"], ["Auto renewal", "No auto renewal"]),
        ("Branch", ["1", "2"], ["Branch 1", "Branch 2"]),
        ("PLAN_TYPE", ["Prepaid", "Family plan"], ["Prepaid plan", "Family plan"]),
        ("city", ["Leeds", "other"], ["Leeds", "Other city"]),
        ("device", ["iPhone", None], ["iPhone device", "Unknown device"]),
        ("ARPU", [5, 50], ["Low ARPU", "High ARPU"]),
        ("num_orders", [2, 30], ["Few orders", "Many orders"]),
        ("children", [0, 2], ["No children", "With children"]),
        ("age", [25, 60], ["Younger", "Older"]),
        ("birth_year", [1999, 1950], ["Younger", "Older"]),
        ("signup_date", [10, 900], ["Recent signup", "Early signup"]),
        ("größe", [1, 9], ["Low größe", "High größe"]),
    ],
)
def test_a_column_is_put_into_words(column, values, expected):
    customers = customers_of({column: [values[i - 1] for i in HALVES]}, dates=["signup_date"])
    assert list(names(customers, HALVES).values()) == expected


def test_the_segment_between_two_others_is_medium():
    ids = np.resize([1, 2, 3], 300)
    assert names(customers_of({"spend": ids * 10}), ids)[2] == "Medium spend"


def test_phrases_share_their_words():
    values = np.random.default_rng(0).normal(HALVES * 3, 1, (2, 200))
    customers = customers_of({"web_spend": values[0], "store_spend": values[1]})
    assert names(customers, HALVES)[2] in ("High web and store spend", "High store and web spend")


def test_a_fact_repeated_across_columns_is_named_once_by_its_own_column():
    data = {
        "Airbags": np.where(HALVES == 1, "No car", "2"),
        "Car": np.where(HALVES == 1, "No", "Van"),
    }
    customers = customers_of(data)
    assert names(customers, HALVES)[1] == "No car"
    assert (
        descriptions(customers, HALVES)[1] == "In this segment, Car is “No” for 100% (50% overall)."
    )


def test_kept_names_stay_and_are_not_reused():
    customers = customers_of({"spend": HALVES})
    assert names(customers, HALVES, {1: "HIGH SPEND"}) == {1: "HIGH SPEND", 2: "High spend (2)"}


def test_the_same_phrases_in_another_order_are_not_a_new_name():
    values = np.random.default_rng(0).normal(HALVES * 3, 1, (2, 200))
    customers = customers_of({"tenure": values[0], "spend": values[1]})
    for kept in "Long tenure, high spend", "High spend, long tenure":
        assert names(customers, HALVES, {1: kept})[2].endswith("(2)")


def test_outcomes_and_descriptors_never_name_a_segment():
    data = {"x": np.zeros(200), "left": HALVES, "gender": np.where(HALVES == 1, "f", "m")}
    customers = customers_of(data, outcomes=["left"], descriptors=["gender"])
    assert list(names(customers, HALVES).values()) == ["Typical customers", "Typical customers (2)"]


def test_long_levels_that_start_alike_give_short_distinct_names():
    customers = customers_of({"note\n" * 50: [f"{'very long ' * 30}{i}" for i in HALVES]})
    first, second = names(customers, HALVES).values()
    assert first != second and len(second) <= 60 and "\n" not in first


def test_a_description_gives_figures_in_the_users_units():
    customers = customers_of({"order_value": np.where(HALVES == 1, 12.5, 2987.5)})
    assert "order_value averages 12.5 (1,500 overall)" in descriptions(customers, HALVES)[1]


def test_an_over_represented_minority_is_mentioned_only_where_it_is():
    base, ids = shop()
    retired = np.where((ids == 9) & (np.arange(900) < 270), "yes", "no")
    data = base.values.assign(retired=retired)
    text = descriptions(customers_of(data, outcomes=["left"], descriptors=["retired"]), ids)
    assert "retired “yes” (30%, against 10% overall)" in text[9]
    assert "retired" not in text[2] + text[5] and "left" not in text[5]
