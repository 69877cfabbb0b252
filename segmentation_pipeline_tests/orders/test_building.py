"""From lines to one row per customer."""

import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.formats import columnar, delimited
from segmentation_pipeline.ingest.orders import lines as staged
from segmentation_pipeline.ingest.orders.behaviour import SHARES_WEIGHT
from segmentation_pipeline_tests.orders.lists import built, orders, read, save

WORKED = """InvoiceNo,Quantity,InvoiceDate,UnitPrice,CustomerID
1,2,2026-01-01 09:00,10.00,17850.0
1,2,2026-01-01 09:00,10.00,17850.0
2,1,2026-01-01 17:00,5.50,17850
3,3,2026-03-01 23:59,10.00,17850.0
C4,-1,2026-03-20 10:00,10.00,17850.0
5,1,2026-02-01 10:00,99.00,
6,1,2026-03-31 23:59,7.00,12
C7,-1,2026-02-02 10:00,4.00,13
8,1,2026-04-01 00:00,20.00,12
9,1,2026-04-01 10:00,30.00,14
10,1,2026-06-29 23:00,1.00,12
C11,-1,2026-05-01 10:00,10.00,17850
"""


@pytest.fixture(scope="module")
def lines():
    return orders()


def test_a_worked_example(tmp_path):
    (file := tmp_path / "orders.csv").write_text(WORKED)
    expected = {
        "days_since_last_order": [0, np.nan, 30],
        "days_since_first_order": [0, np.nan, 89],
        "orders": [1, 0, 3],
        "spend": [7, -4, 65.5],
        "average_order": [7, np.nan, 65.5 / 3],
        "recent_orders": [1, 0, 3],
        "recent_spend": [7, -4, 65.5],
        "returned_share": [0, 1, 10 / 75.5],
        "next_spend": [21, 0, -10],
    }
    found = built(file, "2026-03-31")
    assert found.pop("next_ordered").tolist() == ["yes", "no", "no"]
    assert_frame_equal(found, pd.DataFrame(expected, ["12", "13", "17850"], dtype=float))
    assert read(file, "2026-03-31").malformed["row"].tolist() == [7]
    assert "next_spend" not in built(file, "2026-04-01")  # the list ends a day too soon
    assert str(read(file).customers.date) == "2026-06-29"


def test_it_agrees_with_pandas(lines):
    past = lines[lines.order_date <= "2026-05-31"].assign(value=lambda t: t.quantity * t.unit_price)
    sales = past[past.quantity > 0].groupby("customer_id")
    found = built(lines, "2026-05-31").loc[list(sales.groups)]
    assert found.orders.tolist() == sales.order_id.nunique().tolist()
    assert np.allclose(found.spend, past.groupby("customer_id").value.sum()[found.index])
    toys = past[(past.quantity > 0) & (past.product_group == "toys")].groupby("customer_id").value
    assert np.allclose(
        found["product_group: toys share"], (toys.sum() / sales.value.sum()).fillna(0)
    )


def test_later_lines_touch_nothing_but_the_outcomes(lines):
    later = lines.order_date > "2026-04-30"
    changed = lines.assign(
        channel=lines.channel.mask(later, "app"), unit_price=lines.unit_price * (1 + 9 * later)
    )
    whole = built(changed, "2026-04-30").drop(columns=["next_spend", "next_ordered"])
    assert_frame_equal(whole, built(lines[~later], "2026-04-30"), check_exact=True)


def test_shares_together_weigh_less_than_one_measure(lines):
    weights = read(lines).customers.weights
    shares = [weight for name, weight in weights.items() if name.endswith(" share")]
    assert len(shares) == 4 and sum(shares) == pytest.approx(SHARES_WEIGHT) and SHARES_WEIGHT < 1


def test_what_never_changes_describes_and_what_is_sensitive_is_held_back(lines):
    number = lines.customer_id.str[1:].astype(float)
    more = lines.assign(
        country=np.where(number % 3, "Peru", "Chile"),
        gender=np.where(lines.index % 2, "male", "female"),
    )
    customers = read(more).customers
    assert [c.name for c in customers.having("descriptor")] == ["country", "gender"]
    assert built(more).country["C00000003"] == "Chile"
    assert "country" in [
        c.name for c in read(more, columns={"categorical": ["country"]}).customers.features
    ]


@pytest.mark.parametrize(
    "write",
    [
        lambda t, f: t.sample(frac=1, random_state=0).iloc[:, ::-1].to_csv(f, index=False),
        lambda t, f: t.rename(columns=str.upper).to_csv(f, index=False, sep=";", decimal=","),
        lambda t, f: t.assign(
            order_date=pd.to_datetime(t.order_date).dt.strftime("%m/%d/%Y 9:05 AM")
        ).to_csv(f, index=False),
        lambda t, f: t.assign(unit_price=t.unit_price.map("${:,.2f}".format)).to_csv(
            f, index=False
        ),
        lambda t, f: t.assign(total=t.quantity * t.pop("unit_price")).to_csv(f, index=False),
        lambda t, f: t.assign(customer_id=t.customer_id.fillna("Guest")).to_csv(f, index=False),
        lambda t, f: t.assign(channel=t.channel.mask(t.index % 7 == 0, t.channel + ".")).to_csv(
            f, index=False
        ),
        lambda t, f: f.write_text("All orders\n\n" + t.to_csv(index=False) + "\nTotal,,,,,,\n"),
        lambda t, f: t.assign(
            type=np.where(t.quantity < 0, "Refund", "Sale"), quantity=t.quantity.abs()
        ).to_csv(f, index=False),
        lambda t, f: pd.concat([t.assign(status="paid"), t.assign(status="Cancelled")[::9]]).to_csv(
            f, index=False
        ),
    ],
)
def test_a_list_as_people_save_it_gives_the_same_customers(write, lines, tmp_path):
    write(lines.copy(), file := tmp_path / "orders.csv")
    assert_frame_equal(built(file).rename(columns=str.lower), built(lines))


@pytest.mark.parametrize("kind", ["repeated", "first line"])
def test_an_orders_total_counts_once(kind, lines):
    total = (lines.quantity * lines.unit_price).groupby(lines.order_id).transform("sum")
    total = total if kind == "repeated" else total.mask(lines.order_id.duplicated())
    export = lines[["order_id", "order_date", "customer_id"]].assign(
        sku=lines.index, order_total=total
    )
    assert np.allclose(built(export).spend, built(lines).spend)
    assert built(export).orders.equals(built(lines).orders)


def test_without_order_numbers_items_of_one_moment_are_one_order():
    rows = {
        "customer_id": np.repeat([*"abcdef"], 3),
        "date": [f"2026-0{m}-{d}" for d in range(13, 19) for m in (1, 1, 2)],
    }
    assert set(built(rows | {"quantity": 1, "unit_price": 2.5}).orders) == {2}
    assert set(built(rows | {"amount": 2.5}).orders) == {3}


def test_an_id_that_stands_for_every_guest_is_no_customer(lines):
    numbers = lines.customer_id.str[1:].astype(float)
    assert "0" not in built(lines.assign(customer_id=numbers.mask(lines.index % 3 == 0, 0))).index
    assert "0" in built(lines.assign(customer_id=numbers - 1)).index


def test_a_mistyped_year_does_not_move_the_last_day(lines):
    stray = lines.assign(order_date=lines.order_date.mask(lines.index == 50, "2062-01-05"))
    assert str(read(stray).customers.date) == lines.order_date.max()


def test_currencies_are_not_added_up(lines):
    mixed = lines.assign(currency=np.where(lines.order_id % 5, "EUR", "JPY"))
    with pytest.raises(InputError, match=r"several currencies.*--ignore currency"):
        read(mixed)
    assert len(built(mixed, columns={"ignore": ["currency"]})) == len(built(lines))


def test_a_list_in_many_pieces_gives_the_same_as_in_one(tmp_path, monkeypatch):
    lines = orders(2500).assign(note='a "b"\nc')
    whole = read(lines, "2026-05-31")
    dates = pd.to_datetime(lines.order_date).dt.strftime("%d/%m/%Y")  # whose first days fit months
    lines.assign(order_date=dates).to_csv(tmp_path / "a.csv", index=False)
    lines.to_parquet(tmp_path / "a.parquet", row_group_size=1000)
    monkeypatch.setattr(delimited, "_PART", 20_000)
    monkeypatch.setattr(delimited, "PIECE_BYTES", 40_000)
    monkeypatch.setattr(columnar, "PIECE_ROWS", 2000)
    monkeypatch.setattr("segmentation_pipeline.ingest.reading.HEAD_ROWS", 500)
    monkeypatch.setattr(staged, "IDLE_MEMORY", "20MB")
    for name, header_rows in (("a.csv", 1), ("a.parquet", 0)):
        file = read(tmp_path / name, "2026-05-31")
        assert_frame_equal(file.customers.values, whole.customers.values, check_exact=True)
        assert file.orders.span == whole.orders.span
        assert (file.malformed["row"] - header_rows).equals(whole.malformed["row"])


def test_a_stray_quote_does_not_hold_a_piece_open(monkeypatch):
    monkeypatch.setattr(delimited, "_PART", 100_000)
    monkeypatch.setattr(delimited, "PIECE_BYTES", 100_000)
    text = 'id,item\n0,12" pizza\n' + "".join(f"{n},{'x' * 90}\n" for n in range(1, 60_000))
    pieces = list(delimited.delimited_pieces("a.csv", io.BytesIO(text.encode()), None))
    assert len(pieces) > 2
    assert np.concatenate([piece.rows for piece in pieces]).tolist() == list(range(2, 60_002))


def test_a_day_is_marked_by_its_lines(lines, tmp_path):
    def marks(table):
        return read(save(table, tmp_path / "orders.csv")).orders.calendar.marks

    at, usual = lines.customer_id.notna().idxmax(), marks(lines)
    assert marks(lines[::-1]) == usual
    for column, value in (("unit_price", 0.01), ("customer_id", "C9"), ("channel", "app")):
        changed = marks(lines.assign(**{column: lines[column].mask(lines.index == at, value)}))
        assert changed[0] != usual[0] and changed[1:] == usual[1:]
