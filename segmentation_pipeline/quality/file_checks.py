"""The checks that need nothing but the file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from segmentation_pipeline.customers import CustomerFile, Customers, OrderList
from segmentation_pipeline.ingest.explaining import explain
from segmentation_pipeline.ingest.orders.cells import NORMAL_FAULTS
from segmentation_pipeline.quality.checks import Check, Finding, Measurement
from segmentation_pipeline.quality.cleaning import Triage

STRAY_ROWS = 2  # however small the file, this many bad rows do not block it
_FEW = "It looks like a customer table with a few repeated ids: remove the wrong rows."
_MANY = (
    "So many repeat that it looks like a stacked panel: save each month as a dated file of its own."
)

HAS_ROWS = Check("has_rows", "The file has at least one row.", True, at_least=1)
HAS_IDS = Check("ids_are_present", "The id column, if any, is not all blank.", True, at_least=1)
UNIQUE = Check("one_row_per_customer", "No id repeats with different values.", True, at_most=0)
READABLE = Check(
    "few_rows_rejected",
    "At most a tenth of the rows are malformed or lack an id.",
    True,
    at_most=0.1,
)
VARIES = Check("has_usable_columns", "A column to cluster on varies.", True, at_least=1)
ALL_KEPT = Check("no_rows_set_aside", "Every row is a customer.", False, at_most=0)
FILLED = Check("values_are_present", "At most a fifth of a column is empty.", False, at_most=0.2)
PARSED = Check("values_are_readable", "Every value suits its column's type.", False, at_most=0)
LINES_READ = Check("orders_are_summed_up", "An order list gives customers.", True, at_least=1)
FILE_CHECKS = (HAS_ROWS, LINES_READ, HAS_IDS, UNIQUE, READABLE, VARIES, ALL_KEPT, FILLED, PARSED)


@dataclass(frozen=True)
class CheckedFile:
    """A file that passed its blocking checks."""

    file: CustomerFile
    triage: Triage
    findings: tuple[Finding, ...]

    def __post_init__(self) -> None:
        # This outlives the checks, and the cells of ignored columns must not.
        object.__setattr__(self, "file", replace(self.file, cells=None))


def measure_file(file: CustomerFile, rows: Triage) -> Iterator[Measurement]:
    customers, name = file.customers, file.name
    total = file.rows_in
    message = f"{name} has a header and no rows. Export it again with the customers in it."
    lines = file.orders.span.lines if file.orders else total
    yield Measurement(HAS_ROWS, total, f"{lines:,} rows", message)
    yield from _measure_ids(file, rows)

    faulty = file.malformed
    if orders := file.orders:  # in which guests and cancellations are normal
        faulty = faulty[~faulty["reason"].isin(NORMAL_FAULTS)]
        total = max(orders.span.lines, len(faulty))
        message = f"{name} has no order with a customer's id by {customers.date}. Check the date."
        yield Measurement(LINES_READ, len(customers), _summed_up(orders), message)
    unusable = len(faulty) + len(rows.blank_ids)
    bad = [*faulty[["row", "reason"]].head(1).itertuples(index=False)]
    bad += [(file.rows[at], "its id is blank") for at in rows.blank_ids[:1]]
    example = "row {}: {}".format(*min(bad)) if bad else ""
    yield Measurement(
        READABLE,
        unusable / total if unusable > min(STRAY_ROWS, len(customers)) else 0,
        f"{unusable:,} of {total:,} rows are malformed or lack an id",
        f"{name} has {unusable:,} of {total:,} rows that cannot be used (first: {example}). "
        "Fix those rows, or name the right id column with --id.",
    )
    varying = _varying(customers)
    left_out = "; ".join(f'"{c.name}": {explain(c)}' for c in customers.having("ignored")[:4])
    yield Measurement(
        VARIES,
        varying,
        f"{varying} columns to cluster on",
        f"nothing varies in {name}: it has no usable column in which customers differ"
        f"{f' ({left_out})' if left_out else ''}. Add columns that describe the customers, or "
        "list some under numeric or categorical in [columns].",
    )
    set_aside = unusable + rows.repeats.shape[1]
    yield Measurement(ALL_KEPT, set_aside, f"{set_aside:,} rows are listed in rejected_rows")
    for column in customers.columns:
        if column.kind and not orders:
            share = column.missing / max(len(customers), 1)
            observed = f"{column.missing:,} missing ({share:.1%})"
            yield Measurement(FILLED, share, observed, column=column.name)
        if column.kind in ("number", "date") and not orders:
            observed = f"{column.unreadable:,} unreadable or infinite, taken as missing"
            yield Measurement(PARSED, column.unreadable, observed, column=column.name)


def _summed_up(orders: OrderList) -> str:
    read = ", ".join(f'{key} "{name}"' for key, name in orders.columns.items())
    aside = [(orders.guests, "of guests with no id"), (orders.void, "cancelled or refunded")]
    told = " and ".join(f"{count:,} {what}" for count, what in aside if count)
    counted = f"{orders.span.lines:,} lines since {orders.span.first_day}, read by {read}"
    return f"{counted}; set aside: {told}" if told else counted


def _measure_ids(file: CustomerFile, rows: Triage) -> Iterator[Measurement]:
    customers = file.customers
    if not customers.has_ids or not len(customers):
        return
    column = customers.having("id")[0].name
    present = len(customers) - len(rows.blank_ids)
    yield Measurement(
        HAS_IDS,
        present,
        f"{present:,} rows have an id",
        f'in {file.name}, the id column "{column}" is blank in every row. Fill it, name another '
        "with --id, or leave it out with --ignore to number the rows.",
        column,
    )
    repeated, message, quoting = len(np.unique(rows.conflicts[1])), "", ""
    if repeated:
        later, first = rows.conflicts[:, 0]
        who = "1 customer that appears" if repeated == 1 else f"{repeated:,} customers that appear"
        message = (
            f"{file.name} has {who} more than once with different values (first: "
            f"rows {file.rows[first]} and {file.rows[later]}).\n"
            f'Segmentation needs one row per customer. If "{column}" is not the customer id, '
            f"name the right column with --id. {_MANY if repeated > present / 10 else _FEW} "
            "If these are orders, name their date column as `date` under [orders] in the settings."
        )
        quoting = message.replace("(first: ", f'(first: "{customers.ids[first]}", ', 1)
    observed = f"{repeated:,} ids with conflicting rows"
    yield Measurement(UNIQUE, repeated, observed, message, column, quoting=quoting)


def _varying(customers: Customers) -> int:
    columns = (customers.values[column.name] for column in customers.features)
    # The head nearly always settles it, and spares a pass over millions of rows.
    return sum(_varies(values.head(200)) or _varies(values) for values in columns)


def _varies(values: pd.Series) -> bool:
    return values.nunique(dropna=values.dtype != "category") > 1  # a blank can be a category's "no"
