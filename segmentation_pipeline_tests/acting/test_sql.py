"""The rules, on the user's own table."""

import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa
import sqlglot

from segmentation_pipeline.acting.warehouse import DIALECTS
from segmentation_pipeline_tests.cluster import servers
from segmentation_pipeline_tests.months import FEBRUARY, JANUARY, MARCH, months, options, save
from segmentation_pipeline_tests.running import segmentation, table
from segmentation_pipeline_tests.shared_data import TELCO, real_file

N = np.arange(360)
DAYS = pd.Series(pd.Timestamp("2019-03-05") + pd.to_timedelta(N * 6, "D"))
BORN = pd.Series(pd.Timestamp("1950-01-29") + pd.to_timedelta(N * 52, "D"))
TAGS = ["toys, Art's school", "toys", '["food", "pets"]', "pets; toys", "", "Art's school|food"]


def with_gaps(values, *markers):
    return [markers[n // 11 % len(markers)] if n % 11 == 5 else v for n, v in enumerate(values)]


WRITTEN = {
    "spend": with_gaps([f"${n * 17.25:,.2f}" for n in N], " ", "n/a", "call me", "inf"),
    'Umsatz "netto"': with_gaps(
        [f"{n * 17.25 - 900:,.2f} €".translate({44: 46, 46: 44}) for n in N], "-"
    ),
    "balance": [f"({-n:,})" if n < 0 else f"{n:,}" for n in (N * 31 - 4000).tolist()],
    "rating": with_gaps(N // 72 + 1, 99),
    "plan": with_gaps(
        np.repeat(["Café", " CAFÉ", "o'brien \\", "O'Brien  \\", "Plus", "plus."], 60), "N/A", ""
    ),
    "member": with_gaps(np.repeat(["Yes", "yes", "TRUE", "No", "no", "0"], 60), "?"),
    "store_code": N // 120 + 101,
    "tags": np.repeat(TAGS, 60),
    "joined": with_gaps([f"{d.day}/{d.month}/{d.year} 9:05" for d in DAYS], "", "never"),
    "renewal_date": DAYS.dt.strftime("%d-%b-%y"),
    "first_order_date": DAYS.dt.strftime("%B %d, %Y"),
    "signup_date": DAYS.astype("datetime64[s]").astype(int),
    "date_of_birth": BORN.dt.strftime("%m/%d/%Y"),
}


@pytest.fixture(scope="module", params=[*WRITTEN, "telco"])
def published(request, tmp_path_factory):
    """A file whose segments rest on one awkward column, and whom each stored rule selects."""
    folder = tmp_path_factory.mktemp("sql")
    file, pin = folder / f"crm_{JANUARY}.csv", ["--k", 2 if request.param == "member" else 3]
    if request.param == "telco":
        file = real_file(TELCO)
    else:
        rows = {"customerID": [f"C{n}" for n in N], request.param: WRITTEN[request.param]}
        pd.DataFrame(rows).to_csv(file, index=False)
    (folder / "settings.toml").write_text(
        '[sweep]\nalgorithms = ["kmeans"]\nk_max = 3\nstarts = 3\n'
    )
    places = "--config", folder / "settings.toml", "--out", folder / "out"
    segmentation("run", file, *pin, "--draft", *places)
    out, database = folder / "out" / "drafts", duckdb.connect()
    database.read_parquet(f"{out}/customers/*/*.parquet").create("customers")
    expected = {
        customer: rule.segment_id
        for rule in table(out, "segments").itertuples()
        for (customer,) in database.sql(
            f"SELECT customer_id FROM customers WHERE {rule.rule_sql}"
        ).fetchall()
    }
    assert len(set(expected.values())) > 1

    def query(dialect):
        case = segmentation("sql", "--dialect", dialect, "--out", out).out
        return f'SELECT "customerID", {case} FROM crm'

    return file, query, expected


def as_loaded(file):
    """All as text, and typed as pandas would."""
    return pd.read_csv(file, dtype=str, keep_default_na=False), pd.read_csv(file)


def test_in_duckdb_and_sqlite(published):
    file, query, expected = published
    for options_ in ({"all_varchar": True}, {}):
        database = duckdb.connect()
        database.read_csv(str(file), **options_).create("crm")
        assert dict(database.sql(query("duckdb")).fetchall()) == expected
    for rows in as_loaded(file):
        rows.to_sql("crm", database := sqlite3.connect(":memory:"))
        assert dict(database.execute(query("SQLite")).fetchall()) == expected


def test_every_dialect_parses_and_quotes_its_own_way(published):
    for name, dialect in DIALECTS.items():
        case = published[1](name).split(",", 1)[1].removesuffix("FROM crm")
        parsed = sqlglot.parse_one(case, dialect=dialect)
        assert parsed.key == "case"
        assert {each.name for each in parsed.find_all(sqlglot.exp.Column)} <= {
            *pd.read_csv(published[0], nrows=0)
        }
        assert parsed.find(sqlglot.exp.Column)


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    with servers.postgres(tmp_path_factory.mktemp("db")) as url:
        yield sa.create_engine(url, poolclass=sa.NullPool)


@pytest.mark.cluster
def test_in_postgresql(published, postgres):
    file, query, expected = published
    for rows in as_loaded(file):
        rows.to_sql("crm", postgres, if_exists="replace")
        with postgres.connect() as connection:
            found = connection.exec_driver_sql(query("PostgreSQL").replace("%", "%%"))
            assert dict(found.all()) == expected


def test_an_unknown_dialect_is_named(crm, command):
    assert 'Did you mean "snowflake"' in command("sql", "--dialect", "snowflak", expect=2).err


def test_rules_stay_while_they_agree_with_the_kept_model(crm, command):
    def rules(date):
        return table(crm / "out", "segments", date).rule_sql.tolist()

    assert rules(JANUARY) == rules(FEBRUARY)
    rows = months()[MARCH].assign(status="active")
    used = {
        c.name
        for rule in rules(JANUARY)
        for c in sqlglot.parse_one(rule).find_all(sqlglot.exp.Column)
    }
    rows = rows.assign(**{name: rows[name].sample(frac=1, random_state=0).array for name in used})
    options(crm, '[columns]\ndescriptors = ["status"]\n[history]\nrefit = "never"\n')
    command("run", save(crm, MARCH, rows))
    assert table(crm / "out", "summary", MARCH).decision[0] == "kept"
    assert rules(MARCH) != rules(FEBRUARY)
