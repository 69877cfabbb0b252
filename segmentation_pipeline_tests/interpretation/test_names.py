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
        ("NumOfProducts", [1, 4], ["Few products", "Many products"]),
        ("Refund Count", [1, 9], ["Few refunds", "Many refunds"]),
        ("CREDITSCORE", [500, 800], ["Low credit score", "High credit score"]),
        (
            "avg_txn_amt",
            [5, 50],
            ["Low average transaction amount", "High average transaction amount"],
        ),
        ("days_since_last_visit", [5, 300], ["Recent visit", "Long since last visit"]),
        ("day", [3, 28], ["Early in the month", "Late in the month"]),
        ("SeniorCitizen", ["1", "0"], ["Senior citizen", "Not senior citizen"]),
        ("newsletter", [1, 0], ["With newsletter", "No newsletter"]),
        ("tasty", ["Yes", "No"], ["Tasty", "Not tasty"]),
        ("M", ["1", "0"], ["Marked M", "Not marked M"]),
        ("tenure_months", [3, 40], ["Short tenure", "Long tenure"]),
        ("going for walks", ["1", "0"], ["Going for walks", "Not going for walks"]),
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
    assert descriptions(customers, HALVES)[1] == "No car: 100%, against 50% overall."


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
    assert (
        descriptions(customers, HALVES)[1] == "Order value: 12 on average, against 1,500 overall."
    )


def test_an_over_represented_minority_is_mentioned_only_where_it_is():
    base, ids = shop()
    retired = np.where((ids == 9) & (np.arange(900) < 270), "yes", "no")
    data = base.values.assign(retired=retired)
    text = descriptions(customers_of(data, outcomes=["left"], descriptors=["retired"]), ids)
    assert "Retired: 30%, against 10% overall." in text[9]
    assert "Retired" not in text[2] + text[5] and "left" not in text[5].lower()


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (["Total_Trans_Amt", "Total_Trans_Ct"], ["High transaction amount", "Many transactions"]),
        (["TotalCharges", "MonthlyCharges"], ["High total charges", "High monthly charges"]),
        (
            ["visit_num_total_ever_app", "visit_num_total_ever_store"],
            ["Many app visits", "Many store visits"],
        ),
        (
            ["Please rate our service on: speed", "Please rate our service on: manners"],
            ["High speed", "High manners"],
        ),
        (
            ["How likely are you to recommend us to a friend or a colleague?", "x"],
            ["High likelihood to recommend us", "High x"],
        ),
    ],
)
def test_a_header_is_named_by_the_words_that_tell_it_from_its_siblings(headers, expected):
    customers = customers_of(dict.fromkeys(headers, HALVES * 20))
    assert [name_segments(customers, HALVES, [each], {})[2] for each in headers] == expected


def test_flags_that_exclude_each_other_are_levels():
    customers = customers_of({"Plan_Gold": HALVES - 1, "Plan_Basic": 2 - HALVES})
    assert name_segments(customers, HALVES, ["Plan_Gold"], {})[2] == "Gold plan"


def test_words_have_degrees_and_the_strongest_goes_to_the_furthest():
    ids = np.repeat([1, 2, 3], [140, 40, 20])
    given = names(customers_of({"spend": np.repeat([10, 10, 900], [140, 40, 20])}), ids)
    assert given[3] == "Very high spend"
    months = np.repeat([2, 14, 60], [60, 60, 80])
    given = names(customers_of({"tenure": months}), np.repeat([1, 2, 3], [60, 60, 80]))
    assert given[1] == "Very short tenure" and "very" not in given[2].lower()


def test_a_trait_goes_to_the_segment_that_has_it_most():
    rng, ids = np.random.default_rng(0), np.repeat([1, 2, 3], [200, 200, 600])
    data = {
        "tenure": rng.normal(np.array([0, 5, 25, 60])[ids], 3),
        "plan": np.where(rng.random(1000) < np.array([0, 0.2, 0.8, 0.2])[ids], "Flex", "Fixed"),
    }
    given = names(customers_of(data), ids)
    assert given[1].lower().startswith(("short tenure", "very short tenure"))
    assert given[2].startswith("Flex plan")


def test_a_name_is_never_cut_within_a_word():
    header = "considerably_overcomplicated_administrative_classification_of_accounts"
    for name in names(customers_of({header: HALVES}), HALVES).values():
        assert {*name.split()[1:]} <= {*header.split("_")}


def test_a_denial_comes_last_so_that_it_covers_nothing_else():
    rng = np.random.default_rng(0)
    golf, skiing = (
        np.where(rng.random(200) < np.where(HALVES == 1, *odds), "yes", "no")
        for odds in ((0.02, 0.9), (0.8, 0.2))
    )
    assert names(customers_of({"golf": golf, "skiing": skiing}), HALVES)[1] == "Skiing, no golf"
