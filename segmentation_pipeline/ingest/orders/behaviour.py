"""What each customer had done by a given day. Later lines only ever reach the outcomes."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from segmentation_pipeline.associations import ratio
from segmentation_pipeline.columns import PART, Column, Reading, Reason
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.ingest.orders.cells import MILLIONTHS, level_code
from segmentation_pipeline.ingest.orders.lines import Lines
from segmentation_pipeline.ingest.values.dates import EPOCH
from segmentation_pipeline.ingest.values.meaning import bare_level

RECENT_DAYS = 90
_RECENT = f"day <= $day AND day > $day - {RECENT_DAYS}"
DECIMALS = 4  # an order's total that was spread over its lines adds up again
# Each with its weight. Money counts most, since segments are there to tell who is worth most.
MEASURES = {
    "days_since_last_order": 1.0,
    "days_since_first_order": 0.25,
    "orders": 1.0,
    "spend": 2.0,
    "average_order": 0.25,
    "recent_orders": 0.25,
    "recent_spend": 1.0,
    "returned_share": 0.05,  # mostly 0, so that a few returns stand far out
}
SHARES_WEIGHT = 0.25  # of all shares of spend together
NEXT_SPEND, NEXT_ORDERED = "next_spend", "next_ordered"

SWITCHERS = 0.05  # of repeat buyers; with fewer, a category describes the customer, not the order
LEAST_SHARE = 0.05  # of all spend, for a level to get a column
MOST_SHARES, MOST_OF_ONE = 8, 4


def customers_on(
    lines: Lines, date: dt.date, horizon_days: int | None, known: Sequence[Column], one_in: int = 1
) -> Customers:
    """In order of id. With `horizon_days` they have outcomes. Columns that are `known` stay."""
    day, layout = (date - EPOCH).days, lines.layout
    shares, described = _use_of_categories(lines, day, known)
    position = {column.name: at for at, column in enumerate(layout.categories)}
    sold = "is_sale AND day <= $day"
    sums = {"net": "day <= $day", "gross": sold, "recent": _RECENT}
    sums |= {"later": "day > $day"} if horizon_days else {}
    for at, share in enumerate(shares):
        assert share.reading
        place, code = position[str(share.about)], level_code(share.reading.levels[0])
        sums[f"share_{at}"] = f"{sold} AND level_{place} IS NOT DISTINCT FROM {code}"
    # Quicker than FILTER, which copies the rows that pass for each sum.
    measures = [f"sum(amount * ({when})::INT)::DOUBLE AS {name}" for name, when in sums.items()]
    measures += [
        f"max(day::BIGINT * {2**32} + level_{position[c.name]}) FILTER (day <= $day) AS last_{at}"
        for at, c in enumerate(described)
    ]
    table = lines.table(
        f"""SELECT * FROM (
            SELECT customer, {", ".join(measures)}
            FROM lines WHERE day <= $end AND lot % {one_in} = 0
            GROUP BY customer HAVING min(day) <= $day
        ) LEFT JOIN (
            SELECT customer,
                $day - max(day) FILTER (day <= $day) AS days_since_last_order,
                $day - min(day) FILTER (day <= $day) AS days_since_first_order,
                count(*) FILTER (day <= $day) AS orders,
                count(*) FILTER ({_RECENT}) AS recent_orders,
                count(*) FILTER (day > $day) AS later_orders
            FROM purchases WHERE day <= $end AND lot % {one_in} = 0 GROUP BY customer
        ) USING (customer) ORDER BY customer""",
        day=day,
        end=day + (horizon_days or 0),
    )

    def column(name: str, missing: float = 0) -> np.ndarray:
        return table[name].cast(pa.float64(), safe=False).fill_null(missing).to_numpy()

    net, gross, orders = column("net"), column("gross"), column("orders")
    values = {
        "days_since_last_order": column("days_since_last_order", np.nan),
        "days_since_first_order": column("days_since_first_order", np.nan),
        "orders": orders,
        "spend": (net / MILLIONTHS).round(DECIMALS),
        "average_order": ratio(net / MILLIONTHS, orders),
        "recent_orders": column("recent_orders"),
        "recent_spend": (column("recent") / MILLIONTHS).round(DECIMALS),
    }
    if (net < gross).any() or any(each.name == "returned_share" for each in known):
        values["returned_share"] = np.where(net < gross, np.fmin(ratio(gross - net, gross), 1), 0)
    columns = [Column(n, "numeric", "number", Reason.BUILT, weight=MEASURES[n]) for n in values]
    for at, share in enumerate(shares):
        values[share.name] = ratio(column(f"share_{at}"), gross)
        columns.append(replace(share, weight=SHARES_WEIGHT / len(shares)))
    for at, category in enumerate(described):
        levels = _levels(table[f"last_{at}"], lines.reader.levels)
        if len(levels.categories) > 1 or category.role != "descriptor":
            values[category.name] = levels
            columns.append(replace(category, levels=len(levels.categories)))
    if horizon_days:
        values[NEXT_SPEND] = (column("later") / MILLIONTHS).round(DECIMALS)
        ordered = (column("later_orders") > 0).astype(np.int8)
        values[NEXT_ORDERED] = pd.Categorical.from_codes(
            ordered, pd.Index(["no", "yes"], dtype="str")
        )
        outcome = Column(NEXT_SPEND, "outcome", "number", Reason.NEXT, f"{horizon_days} days")
        columns += [outcome, replace(outcome, name=NEXT_ORDERED, kind="category", levels=2)]
    frame = pd.DataFrame(values, copy=False)
    columns = [replace(each, missing=int(frame[each.name].isna().sum())) for each in columns]
    ids = pd.Series(pd.array(table["customer"], dtype="str"))
    return Customers(date, ids, frame, tuple(columns))


def _levels(latest: pa.ChunkedArray, names: dict[int, str]) -> pd.Categorical:
    codes, found = pd.factorize(latest.to_pandas(types_mapper=pd.ArrowDtype))
    levels = pd.Index([names[int(each) % 2**32] for each in found], dtype="str")
    order = levels.unique().sort_values()
    return pd.Categorical.from_codes(np.append(order.get_indexer(levels), -1)[codes], order)


def _use_of_categories(
    lines: Lines, day: int, known: Sequence[Column]
) -> tuple[list[Column], list[Column]]:
    """The shares of spend, and the categories that describe the customer, such as a country."""
    categories = [c for c in lines.layout.categories if c.name not in (*MEASURES, NEXT_SPEND)]
    usable = {column.name for column in categories if column.role == "categorical"}
    shares = [c for c in known if c.reason == Reason.SHARE and c.about in usable]
    described, offered = [], []
    for at, category in enumerate(lines.layout.categories):
        if category not in categories or any(share.about == category.name for share in shares):
            continue
        if category.name in usable and _switchers(lines, at, day) >= SWITCHERS:
            offered.append(_shares_of(lines, at, day))
        elif category.role == "categorical" and category.reason != Reason.GIVEN:
            described.append(replace(category, role="descriptor", reason=Reason.LATEST))
        else:
            described.append(category)
    for family in sorted(offered, key=lambda family: (len(family), [c.name for c in family])):
        shares += family if len(shares) + len(family) <= MOST_SHARES else []
    return sorted(shares, key=lambda share: share.name), described


def _switchers(lines: Lines, at: int, day: int) -> float:
    (share,) = lines.row(
        f"""SELECT avg(switches::INT) FROM (
            SELECT min(level_{at}) < max(level_{at}) AS switches FROM {lines.some(day)}
            GROUP BY customer HAVING count(level_{at}) > 1
        )"""
    )
    return float(share or 0)


def _shares_of(lines: Lines, at: int, day: int) -> list[Column]:
    name = lines.layout.categories[at].name
    spent = lines.table(
        f"""SELECT level_{at}, sum(amount)::DOUBLE AS spent FROM lines WHERE day <= $day AND is_sale
        GROUP BY ALL ORDER BY spent DESC, level_{at}""",
        day=day,
    )
    codes, amounts = (column.to_pylist() for column in spent.columns)
    common = [
        bare_level(lines.reader.levels[code])
        for code, amount in zip(codes, amounts, strict=True)
        if code is not None and LEAST_SHARE <= amount / (sum(amounts) or 1) <= 1 - LEAST_SHARE
    ]
    return [
        Column(
            f"{name}{PART}{level} share",
            "numeric",
            "number",
            Reason.SHARE,
            name,
            reading=Reading(levels=(level,)),
        )
        for level in common[: 1 if len(codes) == 2 else MOST_OF_ONE]  # of two, one tells both
    ]
