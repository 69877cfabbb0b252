"""Orders are seen unaided, and nothing else is taken for them."""

import numpy as np
import pandas as pd
import pytest
from faker import Faker

from segmentation_pipeline import segment
from segmentation_pipeline.errors import InputError
from segmentation_pipeline_tests.ingest.tables import people
from segmentation_pipeline_tests.orders.lists import built, orders, read


@pytest.fixture(scope="module")
def lines():
    lines = orders().dropna()
    return lines.assign(amount=lines.quantity * lines.unit_price)


def panel(months=6):
    ends = pd.date_range("2026-01-31", periods=months, freq="ME").astype(str)
    table = people().drop(columns="spend").merge(pd.DataFrame({"month": ends}), "cross")
    table = table[table.month >= ends[table.visits % 3]]  # some join later
    return table.assign(balance=np.random.default_rng(0).gamma(2, 500, len(table)).round(2))


@pytest.mark.parametrize(
    "header",
    [
        "Kundennummer,Rechnungsnummer,Rechnungsdatum,Menge,Einzelpreis",
        "ID client,Numéro de commande,Date,Quantité,Prix unitaire",
        "user_id,transaction_id,timestamp,qty,price",
        "客户ID,订单号,下单时间,数量,单价",
        "Customer,Order No,Created at,Lineitem quantity,Lineitem price",
    ],
)
def test_the_columns_are_found_under_other_headers(header, lines):
    columns = lines[["customer_id", "order_id", "order_date", "quantity", "unit_price"]]
    found = built(columns.set_axis(header.split(","), axis=1))
    assert found[["orders", "spend"]].equals(built(lines)[["orders", "spend"]])


def test_other_dates_and_sums_of_money_are_passed_over(lines):
    later = (pd.to_datetime(lines.order_date) + pd.Timedelta(days=3)).astype(str)
    more = lines.assign(
        ship_date=later, signup_date="2020-01-13", tax_amount=1.5, profit=2.5, shipping_total=3.5
    )
    assert read(more).orders.columns == {
        "date": "order_date",
        "order": "order_id",
        "amount": "amount",
    }


@pytest.mark.parametrize("with_numbers", [True, False])
@pytest.mark.parametrize("key", ["Email", "Customer Name", "customer_id"])
def test_a_name_or_an_email_is_a_key_only_when_asked(key, with_numbers, lines):
    Faker.seed(0)
    make = Faker().unique.name if key == "Customer Name" else Faker().unique.email
    who = lines.customer_id.map({each: make() for each in lines.customer_id.unique()})
    table = pd.DataFrame({key: who, "date": lines.order_date, "amount": lines.amount})
    table = table.assign(**{"order_id": lines.order_id} if with_numbers else {})
    with pytest.raises(InputError, match=rf"looks like an order list.* --id '?{key}") as refusal:
        read(table)
    assert who.iloc[0] not in str(refusal.value)
    assert len(built(table, columns={"id": key})) == lines.customer_id.nunique()


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.drop(columns="customer_id"),
        lambda t: t.drop(columns=["customer_id", "order_id"]),
        lambda t: t.rename(columns={"customer_id": "household_key", "order_date": "date"}).drop(
            columns="order_id"
        ),
    ],
)
def test_lines_without_a_plain_customer_are_never_customers(change, lines):
    with pytest.raises(InputError, match=r"looks like an order list.* --id"):
        read(change(lines))


@pytest.mark.parametrize("money", ["balance", "amount"])
def test_a_stacked_panel_is_named(money):
    table = panel().rename(columns={"balance": money})
    with pytest.raises(InputError, match=r"looks like a stacked panel.*\[orders\]"):
        read(table)
    settled = built(table, orders={"date": "Month", "amount": money})
    assert settled.orders.sum() == len(table)


def test_a_panel_whose_months_are_no_dates_is_named_too():
    with pytest.raises(InputError, match="looks like a stacked panel"):
        segment(panel().assign(month=lambda t: t.month.str[5:7].astype(int)))


@pytest.mark.parametrize("date", ["created_at", "last_order_date", "signup_date", "date"])
def test_a_few_repeated_ids_are_named(date):
    table = people().assign(**{date: pd.date_range("2025-01-13", periods=200).astype(str)})
    assert read(table).orders is None
    table.loc[190:, "customer_id"] = table.customer_id[:10].to_numpy()
    with pytest.raises(InputError, match="looks like a customer table with a few repeated ids"):
        segment(table)


def test_orders_without_a_named_amount_ask_for_it(lines):
    table = lines[["customer_id", "order_date"]].assign(x1=lines.amount)
    with pytest.raises(InputError, match="no column is named as an amount"):
        read(table)
    assert np.allclose(built(table, orders={"amount": "X1"}).spend, built(lines).spend)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"date": "order_dat"}, 'Did you mean "order_date"'),
        ({"date": "channel"}, "does not hold dates"),
        ({"amount": "channel"}, "does not hold numbers"),
    ],
)
def test_wrong_settings_are_named(settings, cause, lines):
    with pytest.raises(InputError, match=cause):
        read(lines, orders=settings)


def test_a_date_before_the_first_order_is_refused(lines):
    with pytest.raises(InputError, match="no order by 2025-06-01: its first is of 2026-01-01"):
        read(lines, "2025-06-01")
