"""Filters, weights and worth."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from segmentation_pipeline import segment
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.roles.steering import value_column
from segmentation_pipeline.interpretation.worth import segment_worth
from segmentation_pipeline.settings import Settings
from segmentation_pipeline_tests.ingest.tables import people, roles, typed
from segmentation_pipeline_tests.orders.lists import built, orders
from segmentation_pipeline_tests.running import segmentation

QUICK = {"sweep": {"algorithms": ["kmeans"], "k_max": 4, "starts": 5}}
ROWS = people().assign(
    joined=pd.date_range("2025-01-13", periods=200).strftime("%d.%m.%Y"),
    member=[0, 1] * 100,
    email=[f"p{n}@{'ab'[n % 4 == 0]}.test" for n in range(200)],
    **{"Total due": [" ", *(f"{n},50 €" for n in range(199))]},
)


def kept(where, rows=ROWS):
    return typed(rows, input={"where": where}).ids.astype(int).tolist()


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("PLAN IN ('Plus') AND member = 1", (ROWS.plan == "plus") & (ROWS.member == 1)),
        ("joined >= '2025-02-01'", ROWS.index >= 19),
        ('"Total due" < 10', (ROWS.index > 0) & (ROWS.index <= 10)),
        ("email LIKE '%@b.test' -- staff", ROWS.index % 4 == 0),
        ("spend > (SELECT avg(spend) FROM customers)", ROWS.spend > ROWS.spend.mean()),
        (" TRUE ", ROWS.index >= 0),
    ],
)
def test_a_filter_sees_typed_columns(where, expected):
    assert kept(where) == ROWS.index[expected].tolist()


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("plann = 'plus'", 'Did you mean "plan"'),
        ('plan = "plus"', "single quotes"),
        ("spend >", "not one SQL condition"),
        ("true; COPY customers TO 'FILE'", "not one SQL condition"),
        ("true) FROM customers --", "not one SQL condition"),
        ("plan IN (SELECT * FROM read_csv('FILE'))", "only the input's own rows"),
        ("plan IN (SELECT * FROM 'FILE')", "only the input's own rows"),
        ("spend + 1", "not true or false"),
        ("spend < 0", "no row of the table meets"),
        ("email = 3", "cannot be evaluated"),
    ],
)
def test_a_bad_filter_is_refused(where, cause, tmp_path):
    (file := tmp_path / "other.csv").write_text("plan\nplus\n")
    with pytest.raises(InputError, match=cause) as refusal:
        kept(where.replace("FILE", str(file)))
    assert file.read_text() == "plan\nplus\n" and "@" not in str(refusal.value)


def test_roles_and_leaks_are_inferred_before_the_filter():
    rows = people().assign(mark=lambda t: t.churn.map({"Yes": "k", "No": "z"}))
    found = roles(typed(rows, input={"where": "churn = 'No'"}))
    assert (found["churn"], found["mark"]) == ("outcome", "ignored")


def test_a_filter_may_pick_each_customers_current_row():
    rows = pd.concat(
        [people().assign(current=1), people().assign(current=0, spend=1.5)], ignore_index=True
    )
    result = segment(rows, settings=QUICK | {"input": {"where": "current = 1"}})
    assert result.assignments.index.tolist() == list(range(200))


def test_a_filter_on_orders_is_about_customers_and_never_their_future():
    assert built(orders(), "2026-04-30", input={"where": "orders > 1"}).orders.min() == 2
    with pytest.raises(InputError, match="built for each customer"):
        built(orders(), "2026-04-30", input={"where": "next_spend > 0"})


@pytest.mark.parametrize("favoured", ["a", "b"])
def test_weights_decide_between_two_ways_to_cut(favoured):
    random = np.random.default_rng(0)
    truths = {side: random.integers(2, size=600) for side in "ab"}
    rows = pd.DataFrame(
        {f"{s}{n}": 5 * t + random.normal(size=600) for s, t in truths.items() for n in "xy"}
    )
    weights = {f"{favoured.upper()}{n}": 3 for n in "xy"}
    result = segment(rows, settings=QUICK | {"select": {"k": 2}, "features": {"weights": weights}})
    assert adjusted_rand_score(truths[favoured], result.assignments.segment_id) > 0.95


def test_a_given_weight_is_never_turned_down_and_a_list_counts_once():
    random = np.random.default_rng(0)
    bundles = np.array([["toys", "games", "books", "music"], ["home", "pets", "food", "tools"]])
    tags = [
        ", ".join(random.choice(bundles[row % 2], 4 - (row % 5 == 0), False)) for row in range(200)
    ]
    rows = people().assign(again=lambda t: t.spend * 2 + t.visits * 300, tags=tags)

    def weights(**given):
        encoder = segment(rows, settings=QUICK | {"features": {"weights": given}}).stage("encoder")
        return {each.name: each.weight for each in (*encoder.numbers, *encoder.categories)}

    once, twice = weights(age=1, tags=1), weights(age=0.5, tags=2)
    assert (once["age"], twice["age"]) == (1, 0.5)
    assert twice["tags: toys"] == pytest.approx(2 * once["tags: toys"]) and once["tags: toys"] < 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"features": {"weights": {"spnd": 2}}}, 'Did you mean "spend"'),
        ({"features": {"weights": {"churn": 2}}}, "not clustered on"),
        ({"features": {"weights": {"spend": 0}}}, "features.weights.spend"),
        ({"columns": {"value": "plan"}}, "not kept as a number"),
    ],
)
def test_wrong_steering_is_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        segment(people(), settings=settings)


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ("MonthlyCharges,TotalCharges", "TotalCharges"),
        ("Income,Revenue", "Revenue"),
        ("balance,monthly_spend", "monthly_spend"),
        ("Alter,Jahresumsatz", "Jahresumsatz"),
        ("revenue,total_spend", None),
        ("spend_toys,income", None),
        ("avg_spend,Spending Score", None),
    ],
)
def test_the_value_is_inferred_only_where_it_is_plain(headers, expected):
    rows = people()[["age", "spend"]].set_axis(headers.split(","), axis=1)
    assert value_column(typed(rows), Settings()) == expected


@pytest.mark.parametrize(
    "outcome",
    [
        {"churn": ["yes", "no", "no", "no", "no", None]},
        {"renewed": [0, 1, 1, 1, 1, None]},
        {"attrition": ["Attrited Customer", *["Existing Customer"] * 4, None]},
    ],
)
def test_worth_by_hand(outcome):
    customers = typed({"revenue": [10, 30, 20, None, 25, 15], **outcome})
    worth = segment_worth(customers, np.array([1, 1, 2, 2, 2, 2]), "revenue")
    assert worth.to_numpy().tolist() == [[1, 40, 0.4, 10, 15], [2, 60, 0.6, 0, 0]]


def test_the_terminal_and_the_report_lead_with_worth(crm, command):
    told = command("run", next((crm / "raw").iterdir())).out.split("segments, by")[1]
    assert " of customers, " in told.splitlines()[1] and "of monthly_spend" in told.splitlines()[1]


def test_init_shows_what_can_be_steered(tmp_path):
    people().assign(gender=["male", "female"] * 100).to_csv(file := tmp_path / "a.csv", index=False)
    segmentation("init", file, "--config", config := tmp_path / "made.toml")
    text = config.read_text()
    assert 'value = "spend"' in text and '"gender", # a sensitive' in text
    config.write_text(text.replace("# visits = 1", "visits = 2"))
    weights = {n.name: n.weight for n in segment(file, settings=config).stage("encoder").numbers}
    assert weights["visits"] == 2
