import datetime as dt
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from upath import UPath

from segmentation_pipeline.ingest.reading import read_customers
from segmentation_pipeline.interpretation.rounding import roundest_between
from segmentation_pipeline.interpretation.rules import segment_rules
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage.files import conform
from segmentation_pipeline.storage.schemas import CUSTOMERS
from segmentation_pipeline_tests.interpretation.tables import SNAPSHOT, customers_of, features, shop
from segmentation_pipeline_tests.shared_data import TELCO, real_file


def rules_for(customers, ids):
    return segment_rules(customers, ids, features(customers), 0).set_index("segment_id")


def selected(rules, customers):
    """Each row's segment, once both engines agree that it matches exactly one rule."""
    table = conform(customers.to_table(), CUSTOMERS)
    tests = ", ".join(f"CASE WHEN 1 = 1 AND {sql} THEN 1 ELSE 0 END" for sql in rules["rule_sql"])
    never = " OR ".join(f"1 = 0 AND {sql}" for sql in rules["rule_sql"])
    query = f"SELECT {tests} FROM customers WHERE NOT ({never})"
    with duckdb.connect() as duck, closing(sqlite3.connect(":memory:")) as lite:
        matches = duck.register("customers", table).execute(query).fetchall()
        names = ", ".join('"' + name.replace('"', '""') + '"' for name in table.column_names)
        lite.execute(f"CREATE TABLE customers ({names})")
        lite.executemany(
            f"INSERT INTO customers VALUES ({', '.join('?' * table.num_columns)})",
            [
                [str(cell) if isinstance(cell, dt.date) else cell for cell in row.values()]
                for row in table.to_pylist()
            ],
        )
        assert lite.execute(query).fetchall() == matches
    assert np.sum(matches, axis=1).tolist() == [1] * len(customers)
    return rules.index.to_numpy()[np.argmax(matches, axis=1)]


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(290, 710, 500), (17, 18, 18), (-3, 40, 0), (0.123, 0.139, 0.13), (-1290, -1110, -1200)],
)
def test_thresholds_are_round(low, high, expected):
    assert roundest_between(low, high) == expected


def test_planted_segments_get_their_own_tests_and_no_others():
    customers, ids = shop()
    rules = rules_for(customers, ids)
    assert (selected(rules, customers) == ids).all()
    assert sum(sql.count(" AND ") for sql in rules["rule_sql"]) <= 2
    assert (rules[["rule_precision", "rule_recall"]] == 1).all(axis=None)


def test_a_set_of_levels_is_one_list():
    letters = np.resize(list("abcdefgh"), 400)
    rules = rules_for(customers_of({"zone": letters}), np.isin(letters, list("beg")) + 1)
    assert rules.loc[2, "rule_sql"] == """"zone" IN ('b', 'e', 'g')"""


def test_two_cuts_of_one_column_are_merged_and_dates_start_a_year():
    days = np.resize([10, 500, 1200], 90)
    customers = customers_of({"joined": days}, dates=["joined"])
    rules = rules_for(customers, days)
    assert """"joined" >= '2024-01-01' AND "joined" < '2026-01-01'""" in rules.loc[500, "rule_sql"]
    assert (selected(rules, customers) == days).all()


@pytest.mark.parametrize("seed", range(6))
def test_every_row_matches_one_rule_even_with_nulls_and_new_levels(seed):
    rng = np.random.default_rng(seed)

    def table(levels, gaps):
        numbers = np.where(rng.random((3, 500)) < gaps, np.nan, rng.integers(-9, 9, (3, 500)))
        data = {"a": numbers[0] / 7, "segment_id": numbers[1] * 1e20, "day": numbers[2] * 50}
        data |= {"p": rng.choice(levels, 500), "q": rng.choice(levels, 500)}
        return customers_of(data, dates=["day"])

    customers = table(["u", "v", "w", None][: 3 + seed % 2], 0.1 * (seed % 3))
    values = customers.values
    ids = 1 + (values["a"] > 0) + (values["p"] == "u") * (values["day"] > 0) + (values["q"] == "w")
    ids = np.where(rng.random(500) < 0.03 * seed, 7, ids + (values["segment_id"] > 5e20))
    selected(rules_for(customers, ids), table(["u", "v", "w", "new", None], 0.3))


@pytest.mark.parametrize(
    "text", ['O\'Neil "x"', "<b>$1 % ?</b>", "a\\", "a\n-- b;", "é\u00a0ü" * 200]
)
def test_awkward_names_and_levels_are_quoted(text):
    ids = np.resize([1, 2, 2], 30)
    customers = customers_of({text: np.where(ids == 1, text, text + "'")})
    assert (selected(rules_for(customers, ids), customers) == ids).all()


@pytest.mark.parametrize(("rows", "few"), [(2_000, 1), (2_000, 10), (60_000, 300)])
def test_a_small_separate_segment_has_a_rule(rows, few):
    customers, ids = shop(rows)
    customers.values.loc[: few - 1, "shoe"] += 50
    ids[:few] = 11
    assert (selected(rules_for(customers, ids), customers.take(slice(few))) == 11).all()


def test_the_tree_stops_soon_after_nine_in_ten():
    x, y = np.random.default_rng(0).random((2, 4000))
    customers, ids = customers_of({"x": x, "y": y}), (x > y) + 1
    rules = rules_for(customers, ids)
    assert 0.9 <= (selected(rules, customers) == ids).mean() < 0.93
    # A staircase of n steps misses 1 / (2n + 2) of the square, so five steps are enough.
    assert rules.loc[1, "rule_sql"].count(" AND ") <= 6


def test_random_segments_get_bounded_rules_and_honest_figures():
    rng = np.random.default_rng(0)
    customers = customers_of({name: rng.random(600) for name in "abcdef"})
    rules = rules_for(customers, rng.integers(1, 3, 600))
    assert rules["rule_precision"].max() < 0.62
    assert rules["rule_sql"].str.len().max() < 4000


@pytest.mark.parametrize("k", [3, 4, 6])
def test_rules_agree_with_nine_in_ten_telco_customers(k):
    customers = read_customers(UPath(real_file(TELCO)), SNAPSHOT, Settings()).customers
    points = pd.get_dummies(customers.values[features(customers)]).fillna(0)
    numbers = points.select_dtypes(float)
    points[numbers.columns] = (numbers - numbers.mean()) / numbers.std()
    ids = KMeans(k, n_init=3, random_state=0).fit_predict(points) + 1
    assert (selected(rules_for(customers, ids), customers) == ids).mean() >= 0.9
