import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.template import settings_template
from segmentation_pipeline_tests.ingest.tables import people, read, roles, typed
from segmentation_pipeline_tests.shared_data import TELCO, real_file

PEOPLE = people()
N = np.arange(len(PEOPLE))
LEFT = (PEOPLE.churn == "Yes").to_numpy()
NOISE = np.random.default_rng(1).random(len(PEOPLE))
EXTRA = {
    "region": (N % 4 + 1, "categorical"),
    "store_id": (N % 15, "categorical"),
    "senior": (N % 2, "categorical"),
    "kids": (N % 3, "numeric"),
    "rating": (N % 5 + 1, "numeric"),
    "income": (N * 37 + 20_000, "numeric"),
    "phone_service": (np.where(N % 2, "Yes", "No"), "categorical"),
    "phone_minutes": (NOISE * 1000, "numeric"),
    "plan_name": (np.where(N % 2, "Gold Plus", "Basic"), "categorical"),
    "response_time": (NOISE, "numeric"),
    "honest": (LEFT + NOISE * 1.5, "numeric"),
    "Exited": (N % 2, "outcome"),
    "account_number": (N * 7 + 1000, "ignored"),
    "Unnamed: 0": (N, "ignored"),
    "zip": (N % 9 + 90210, "ignored"),
    "mobile": (N * 13 + 7_700_900_000, "ignored"),
    "reach": ([f"p{n % 9}@x.org" for n in N], "ignored"),
    "Surname": (np.where(N % 2, "Lee", "Okafor"), "ignored"),
    "comment": ([f"called about bill {n} again" for n in N], "ignored"),
    "version": (3, "ignored"),
    "blank": (None, "ignored"),
    "churn_score": (NOISE, "ignored"),
    "active": (1 - LEFT, "ignored"),
    "why": (np.where(LEFT, np.where(N % 2, "price", "moved"), None), "ignored"),
    "model_7": (LEFT + NOISE * 0.9, "ignored"),
}


@pytest.mark.parametrize("name", EXTRA)
def test_a_column_gets_its_role_wherever_it_stands(name):
    values, role = EXTRA[name]
    table = PEOPLE.assign(**{name: values})
    expected = roles(typed(PEOPLE)) | {name: role}
    assert roles(typed(table)) == roles(typed(table.iloc[:, ::-1])) == expected


@pytest.mark.parametrize("name", ["region", "senior", "kids", "income", "honest"])
def test_a_change_of_units_changes_no_role(name):
    values, role = EXTRA[name]
    assert roles(typed(PEOPLE.assign(**{name: values * 2.5 + 1000})))[name] == role


def test_honest_columns_stay_when_the_outcome_follows_separate_segments():
    random, segment = np.random.default_rng(2), N % 3
    table = {f"f{i}": random.normal(10 * np.roll([0, 1, 2], i)[segment]) for i in range(4)}
    table |= {"tier": np.array(["a", "b", "c"])[segment], "churn": segment == 0}
    assert "ignored" not in roles(typed(table)).values()


def test_y_is_an_outcome_unless_it_is_a_coordinate():
    assert roles(typed({"x": NOISE[::-1], "y": NOISE}))["y"] == "numeric"
    assert roles(typed({"spend": NOISE[::-1], "y": NOISE}))["y"] == "outcome"


def test_thousands_of_levels_that_repeat_are_a_category():
    towns = typed({"town": [f"town {n % 5000}" for n in range(30_000)]}).values.town
    assert len(towns.cat.categories) == 5000


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"order_id": N, "customer_id": N % 20}, ["customer_id"]),
        ({"customer_id": None, "spend": NOISE}, ["customer_id"]),
        ({"tag": [f"K-{n // 2}" for n in N], "a": N // 2 % 3, "b": N // 2 % 5}, ["tag"]),
        ({"CLIENTNUM": 700_000_000 + N * 104_729}, ["CLIENTNUM"]),
        ({"RespondentID": 10**10 + N * 7_919_003, "order_no": N}, ["RespondentID"]),
        (
            {"order_ref": [f"R-{n}" for n in N], "x": [f"P{n * 7_919_003 % 10**8:08}" for n in N]},
            [],
        ),
        ({"customer": [f"Ann L{'e' * (n + 1)}" for n in N], "balance": N}, []),
    ],
)
def test_the_id_is_the_customers(table, expected):
    assert [column.name for column in typed(table).having("id")] == expected


def test_settings_beat_inference():
    listed = {"categorical": ["CHURN", "visits"], "descriptors": ["visits"], "ignore": ["age"]}
    customers = typed(PEOPLE, columns=listed)
    assert [(column.role, column.kind) for column in customers.columns[2:]] == [
        ("descriptor", "category"),
        ("categorical", "category"),
        ("ignored", None),
        ("categorical", "category"),
    ]
    assert "age" not in customers.values


@pytest.mark.parametrize(
    ("listed", "message"),
    [
        ({"ignore": ["spent"]}, 'Did you mean "spend"'),
        ({"ignore": ["age"], "outcomes": ["age"]}, "both `outcomes` and `ignore`"),
        ({"numeric": ["plan"]}, "are not numbers"),
    ],
)
def test_wrong_settings_are_refused(listed, message):
    with pytest.raises(InputError, match=message):
        typed(PEOPLE, columns=listed)


def test_a_single_row_keeps_the_known_roles_and_spelling():
    before = typed(PEOPLE)
    row = PEOPLE[:1].assign(spend=None, ref="Z9").drop(columns="age").rename(columns=str.upper)
    expected = roles(before) | {"REF": "ignored"}
    del expected["age"]
    assert roles(typed(row, before.columns, columns={"descriptors": ["age"]})) == expected


def test_a_column_that_changed_its_kind_is_inferred_afresh():
    changed = PEOPLE.assign(spend=PEOPLE.plan, plan=PEOPLE.spend, age=None)
    found = roles(typed(changed, typed(PEOPLE).columns))
    assert [found[name] for name in ("spend", "plan", "age")] == [
        "categorical",
        "numeric",
        "ignored",
    ]


def test_the_template_gives_the_same_roles_and_kinds(tmp_path):
    extra = {name: values for name, (values, _) in EXTRA.items()} | {'a "b" \\ #😀': NOISE}
    first = read(tmp_path / "a\n.csv", PEOPLE.assign(**extra).to_csv(index=False))
    again = read(tmp_path / "a\n.csv", **tomllib.loads(settings_template(first)))
    assert roles(again.customers) == roles(first.customers)
    pd.testing.assert_frame_equal(again.customers.values, first.customers.values)


def test_telco_needs_no_settings():
    customers = read(real_file(TELCO)).customers
    assert [c.name for c in customers.having("id", "numeric", "outcome", "ignored")] == [
        *("customerID", "tenure", "MonthlyCharges", "TotalCharges", "Churn")
    ]
    assert customers.values.TotalCharges.isna().sum() == 11


NAMES = ["id", "churn", "spend", "Spend", "", "date", "region", "name", "y", "#", "index", "2024"]
CELLS = [
    *(
        "",
        " ",
        "NA",
        "0",
        "1",
        "007",
        "1.234",
        "1,5",
        "-inf",
        "1e999",
        "yes",
        "é",
        "٣",
        "$",
        "5 kg",
    ),
    *("2024-02-30", "01/02/2024", "31/01/24", "a@b.org", '"', "a\nb", ";", "Total", "9" * 30),
]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_any_table_is_typed_or_refused(tmp_path_factory, data):
    names = data.draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=4))
    rows = data.draw(st.sampled_from([0, 1, 3, 40]))
    pools = [data.draw(st.lists(st.sampled_from(CELLS), min_size=1, max_size=4)) for _ in names]
    frame = pd.DataFrame([[p[n % len(p)] for p in pools] for n in range(rows)], columns=names)
    text = frame.to_csv(index=False)
    text = text.replace('"', "", data.draw(st.integers(0, 1)))
    try:
        file = read(tmp_path_factory.getbasetemp() / "any.csv", text)
    except InputError as error:
        assert "any.csv" in str(error)
        assert "a@b.org" not in str(error)
        return
    customers = file.customers
    assert len(customers) == len(customers.values) == len(file.rows)
    assert list(customers.values) == [column.name for column in customers.columns if column.kind]
    assert not np.isinf(customers.values.select_dtypes(float)).any(axis=None)
    assert "a@b.org" not in customers.values.to_csv(header=False)
