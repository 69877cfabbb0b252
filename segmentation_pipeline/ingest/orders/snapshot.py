"""An order list as the customer file of one day, with the roles that the settings give."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from segmentation_pipeline.columns import Column, Reason
from segmentation_pipeline.customers import CustomerFile, Customers, OrderList
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.orders.behaviour import (
    MEASURES,
    NEXT_ORDERED,
    NEXT_SPEND,
    customers_on,
)
from segmentation_pipeline.ingest.orders.cells import FAULTS, GUEST, VOID
from segmentation_pipeline.ingest.orders.lines import Lines
from segmentation_pipeline.ingest.roles.given import resolve
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.spelling import name_key

REPLAYED = 200_000  # customers; a replay of more tells no more


def customer_file(
    lines: Lines, date: dt.date, settings: Settings, known: Sequence[Column], learn: bool
) -> CustomerFile:
    layout, calendar, days = lines.layout, lines.calendar, settings.orders.horizon_days
    if date < calendar.days[0]:
        raise InputError(
            f"{lines.name} has no order by {date}: its first is of {calendar.days[0]}. Give a "
            "later --date."
        )
    span, before = calendar.span(date, days), date - dt.timedelta(days)
    built = customers_on(lines, date, days if span.later and learn else None, known)
    earlier = None
    if learn and not span.later and calendar.days[0] <= before and date <= calendar.last_day:
        earlier = customers_on(lines, before, days, built.columns, len(built) // REPLAYED + 1)
    set_aside = lines.set_aside(date)
    lines.rest()
    reasons = set_aside["reason"].value_counts()
    guests, void = (int(reasons[FAULTS[fault - 1]]) for fault in (GUEST, VOID))
    customers = _with_roles(built, lines, settings, known)
    keys = ("date", "order", *(["amount"] if layout.amount else ["quantity", "price"]))
    named = {key: name for key in keys if (name := getattr(layout, key))}
    orders = OrderList(named, calendar, span, guests, void, earlier)
    cells = {name: customers.values[name].copy for name in customers.values}
    cells[str(layout.customer)] = customers.ids.copy
    return CustomerFile(lines.name, customers, np.arange(len(built)) + 1, set_aside, cells, orders)


def _with_roles(
    built: Customers, lines: Lines, settings: Settings, known: Sequence[Column]
) -> Customers:
    """The built columns, and then those of the list that they were built from."""
    layout = lines.layout
    reason = Reason.GIVEN if settings.columns.id else Reason.NAMED_ID
    key = Column(str(layout.customer), "id", None, reason)
    kept = {name_key(column.name) for column in built.columns}
    shared = {column.about for column in built.columns if column.reason == Reason.SHARE}
    unused = [
        Column(
            c.name,
            "ignored",
            None,
            Reason.ORDER_SHARED if c.name in shared else Reason.ORDER_DETAIL,
        )
        for c in layout.categories
    ]
    others = [c for c in (*layout.others, *unused) if name_key(c.name) not in kept]
    names = [column.name for column in (key, *built.columns, *others)]
    may_be_absent = [*MEASURES, NEXT_SPEND, NEXT_ORDERED, *(column.name for column in known)]
    given = resolve(lines.name, settings.columns, names, {}, may_be_absent)

    def with_role(column: Column) -> Column:
        role = given.roles.get(column.name)
        if role == "ignored":
            return Column(column.name, role, None, Reason.GIVEN)
        return replace(column, role=role) if role and column.role != "outcome" else column

    columns = (key, *map(with_role, built.columns), *others)
    return replace(built, values=built.values[[c.name for c in columns if c.kind]], columns=columns)
