"""The real tables on which the choice of segmentation is measured, each with a column held out."""

import numpy as np
import pandas as pd

from benchmarks.tables import SHARED, TELCO, Case

HORIZON = pd.Timedelta(days=90)
OUTCOMES = {
    TELCO: "Churn",
    SHARED / "public" / "bank.csv": "y",
    SHARED / "public" / "marketing_campaign.csv": "Response",
    SHARED / "public" / "orange_telecom.csv": "Churn",
    SHARED / "public" / "wholesale.csv": None,
    SHARED / "surveys" / "mcdonalds.csv": None,
    SHARED / "surveys" / "vacation.csv": None,
    SHARED / "surveys" / "winter_activities.csv": None,
}


def labelled() -> list[Case]:
    """The truth is the class that each table's authors gave."""
    cases = []
    for file in sorted((SHARED / "labelled").glob("*.csv.gz")):
        table = pd.read_csv(file)
        truth = pd.factorize(table.pop("truth"))[0]
        cases.append(Case(file.name.split(".")[0], table, truth))
    return cases


def customer_tables() -> list[Case]:
    """The truth is the outcome, or NaN where there is none."""
    cases = []
    for file, outcome in OUTCOMES.items():
        table = pd.read_csv(file, sep=None, engine="python")
        truth = pd.factorize(table.pop(outcome))[0] if outcome else np.full(len(table), np.nan)
        cases.append(Case(file.stem, table, truth))
    return cases


def order_lists() -> dict[str, pd.DataFrame]:
    """One row per order: `customer`, `date` and `amount`, which is negative for a return."""
    lines = pd.read_csv(SHARED / "orders" / "online_retail.csv.gz", parse_dates=["InvoiceDate"])
    online = lines.assign(amount=lines.Quantity * lines.UnitPrice).groupby("InvoiceNo")
    retail = pd.read_csv(SHARED / "orders" / "retail_transactions.csv.gz")
    retail.columns = ["customer", "date", "amount"]
    return {
        "online_retail": online.agg(
            customer=("CustomerID", "first"), date=("InvoiceDate", "min"), amount=("amount", "sum")
        ).dropna(),
        "retail_transactions": retail.assign(date=pd.to_datetime(retail.date, format="%d-%b-%y")),
    }


def from_orders(name: str, orders: pd.DataFrame, horizons_back: float = 1) -> Case:
    """Recency, frequency and spend up to a day before the end. The truth is the later spend."""
    day = orders.date.max() - horizons_back * HORIZON
    past = orders[orders.date <= day].assign(age=lambda past: (day - past.date).dt.days)
    bought = past[past.amount > 0].assign(recent=lambda past: past.age < HORIZON.days)
    table = bought.groupby("customer").agg(
        days_since_last_order=("age", "min"),
        days_since_first_order=("age", "max"),
        orders=("age", "size"),
        average_order=("amount", "mean"),
        recent_orders=("recent", "sum"),
    )
    table["spend"] = past.groupby("customer").amount.sum()
    returned = 1 - table.spend / (table.orders * table.average_order)
    table["returned_share"] = returned.clip(0, 1).round(4)
    later = orders[orders.date.between(day, day + HORIZON, "right")].groupby("customer").amount
    truth = later.sum().reindex(table.index, fill_value=0).clip(lower=0)
    return Case(name, table.reset_index(drop=True), truth.to_numpy())
