"""Tables and queries in SQLite, DuckDB and, in the cluster suite, PostgreSQL."""

import datetime as dt
import os
import sqlite3
from contextlib import closing
from urllib.parse import quote

import duckdb
import pandas as pd
import pytest
import sqlalchemy as sa
from pandas.testing import assert_frame_equal

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.settings import settings_from
from segmentation_pipeline.urls import PASSWORD_VARIABLE, without_password
from segmentation_pipeline_tests.cluster import servers
from segmentation_pipeline_tests.history.operating import files_holding
from segmentation_pipeline_tests.ingest.tables import people
from segmentation_pipeline_tests.months import FEBRUARY, JANUARY, months
from segmentation_pipeline_tests.orchestration.deployment import Deployment, dates
from segmentation_pipeline_tests.orders.lists import QUICK, built, options, orders, read
from segmentation_pipeline_tests.running import segmentation, table

PASSWORD = "s3cr@t: +/?pass"
AS_OF = "SELECT * FROM monthly WHERE day = :snapshot_date AND 'a :b' != ':snapshot_date';"


def tables():
    lines = orders().assign(order_date=lambda t: pd.to_datetime(t.order_date).dt.date)
    monthly = [
        t.astype({"churned": str}).assign(day=dt.date.fromisoformat(d)) for d, t in months().items()
    ]
    return {
        "People; --": people(),
        "orders": lines,
        "monthly": pd.concat(monthly, ignore_index=True),
    }


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)


@pytest.fixture(scope="module")
def sqlite(tmp_path_factory):
    with closing(sqlite3.connect(file := tmp_path_factory.mktemp("db") / "a shop.db")) as database:
        for name, rows in tables().items():
            rows.to_sql(name, database, index=False)
    return f"sqlite:///{file}"


@pytest.fixture(scope="module")
def duck(tmp_path_factory):
    with duckdb.connect(file := tmp_path_factory.mktemp("db") / "shop.duckdb") as database:
        for name, rows in tables().items():
            database.from_df(rows).create(f'"{name}"')
    return f"duckdb:///{file}"


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    with servers.postgres(tmp_path_factory.mktemp("db"), PASSWORD) as url:
        engine = sa.create_engine(sa.make_url(url).set(password=PASSWORD), poolclass=sa.NullPool)
        for name, rows in tables().items():
            rows.to_sql(name, engine, index=False, dtype={"unit_price": sa.Numeric(10, 2)})
        yield url


@pytest.fixture(params=["sqlite", "duck", pytest.param("postgres", marks=pytest.mark.cluster)])
def url(request):
    return request.getfixturevalue(request.param)


def test_a_table_reads_as_its_frame_does(url):
    assert_frame_equal(built(url, input={"table": "People; --"}), built(people()))
    assert_frame_equal(built(url, input={"table": "orders"}), built(orders()))


def test_the_date_is_bound(url):
    found = read(url, FEBRUARY, input={"query": AS_OF}).customers
    assert found.ids.tolist() == months()[FEBRUARY].customer_id.tolist()


@pytest.mark.parametrize(
    ("stated", "cause"),
    [
        ({}, "either --table NAME or --query"),
        ({"table": "absent"}, "cannot read absent from .*absent"),
        ({"query": "DELETE FROM orders RETURNING *"}, "cannot read the query"),
    ],
)
def test_faults_are_named_and_nothing_is_written(stated, cause, url):
    with pytest.raises(InputError, match=cause):
        read(url, input=stated)
    assert len(built(url, input={"table": "orders"})) == len(built(orders()))


def test_the_schedule_takes_a_snapshot_and_a_backfill_binds_its_date(url, tmp_path):
    with Deployment.create(tmp_path) as deployment:

        def point_at(line):
            deployment.config.write_text(
                f'[output]\npath = "out"\n{QUICK}[input]\npath = "{url}"\n{line}'
            )

        point_at(
            "query = \"SELECT * FROM monthly WHERE day < :snapshot_date AND day > '2026-03-01'\""
        )
        assert "schedule reads" in deployment.look().skip_message
        (request,) = deployment.scheduled().run_requests
        assert dates([request]) == [str(dt.date.today())] and deployment.execute(request).success
        assert not deployment.scheduled().run_requests
        point_at('table = "People; --"')
        failed = deployment.materialize(JANUARY)
        assert "today's customers" in failed.failure_data_for_node("raw_customers").error.message
        point_at(f'query = "{AS_OF}"')
        assert deployment.materialize(JANUARY).success
        assert (
            table(deployment.out, "assignments", JANUARY).customer_id.tolist()
            == months()[JANUARY].customer_id.tolist()
        )


@pytest.mark.parametrize("read_as", [("--table", "orders"), ("--query", AS_OF)])
def test_periods_are_cut_from_a_database(read_as, sqlite, tmp_path):
    periods = "--every", "month", "--since", "2026-01-01", "--date", FEBRUARY
    segmentation("run", sqlite, *read_as, *periods, *options(tmp_path))
    assert table(tmp_path / "out", "summary").snapshot_date.tolist() == [JANUARY, FEBRUARY]
    assert "Up to date" in segmentation("run", sqlite, *read_as, *periods, *options(tmp_path)).out


def test_a_missing_file_or_driver_is_named(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read(f"sqlite:///{tmp_path}/absent.db", input={"table": "a"})
    assert not list(tmp_path.iterdir())
    with pytest.raises(InputError, match="no SQLAlchemy driver for nosuch://"):
        read("nosuch:///a", input={"table": "a"})


@pytest.mark.parametrize("typed", [PASSWORD, quote(PASSWORD, safe="")])
def test_a_typed_password_moves_to_the_environment(typed, monkeypatch):
    monkeypatch.delenv(PASSWORD_VARIABLE)
    assert (
        without_password(f"postgresql://ann:{typed}@db:5432/shop")
        == "postgresql://ann@db:5432/shop"
    )
    assert os.environ[PASSWORD_VARIABLE] == PASSWORD


@pytest.mark.parametrize("path", ["mysql://ann:hunter2@db/shop", "mssql://db/shop?PWD=hunter2"])
def test_the_settings_may_not_hold_a_password(path):
    with pytest.raises(InputError, match=PASSWORD_VARIABLE) as refusal:
        settings_from({"input": {"path": path}})
    assert "hunter2" not in str(refusal.value)
    assert settings_from({"input": {"path": path.replace("hunter2", "${SECRET}")}})


@pytest.mark.cluster
def test_no_password_reaches_a_file_or_a_message(postgres, tmp_path, monkeypatch):
    def run(password, name, expect):
        url = postgres.replace("@", f":{password}@")
        done = segmentation("run", url, "--table", name, *options(tmp_path), expect=expect)
        assert "s3cr" not in done.out + done.err
        return done

    assert "password authentication failed" in run("s3cr-wrong", "orders", 2).err
    run(quote(PASSWORD, safe=""), "absent", 2)
    run(quote(PASSWORD, safe=""), "orders", 0)
    monkeypatch.delenv(PASSWORD_VARIABLE)
    assert "needs the environment variable SECRET" in run("${SECRET}", "orders", 2).err
    monkeypatch.setenv("SECRET", PASSWORD)
    run("${SECRET}", "orders", 0)
    for start in ("s3cr@", "s3cr%", "s3cr-"):  # letters alone turn up in the charts' base64
        assert files_holding(tmp_path, start) == []


@pytest.mark.cluster
def test_postgresqls_own_types(postgres):
    query = """SELECT md5(n::text)::uuid AS customer_id, (n * 1.125)::numeric(9, 3) AS spend,
        (n % 7)::numeric AS visits, n % 2 = 0 AS member,
        (ARRAY['a', 'b'])[n % 2 + 1]::char(3) AS plan,
        timestamptz '2025-01-01 12:00+00' + n * interval '1 day' AS joined_at, '{}'::jsonb AS extra
        FROM generate_series(1, 60) AS n WHERE :snapshot_date::date > '2026-01-01'"""
    first = built(postgres, JANUARY, input={"query": query}).iloc[0]
    assert first.name == "c4ca4238-a0b9-2382-0dcc-509a6f75849b"
    assert first.tolist() == [1.125, 1, "false", "b", 394]
