"""The checks that need nothing but the file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from segmentation_pipeline.customers import CustomerFile, Customers
from segmentation_pipeline.ingest.explaining import explain
from segmentation_pipeline.quality.checks import Check, Finding, Measurement
from segmentation_pipeline.quality.cleaning import Triage

STRAY_ROWS = 2  # however small the file, this many bad rows do not block it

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
FILE_CHECKS = (HAS_ROWS, HAS_IDS, UNIQUE, READABLE, VARIES, ALL_KEPT, FILLED, PARSED)


@dataclass(frozen=True)
class CheckedFile:
    """A file that passed its blocking checks."""

    file: CustomerFile
    triage: Triage
    findings: tuple[Finding, ...]

    def __post_init__(self) -> None:
        # This outlives the checks, and the cells of ignored columns must not.
        object.__setattr__(self, "file", replace(self.file, cells=None))

    @property
    def rows_in(self) -> int:
        return len(self.file.customers) + len(self.file.malformed)


def measure_file(file: CustomerFile, rows: Triage) -> Iterator[Measurement]:
    customers, name = file.customers, file.name
    total = len(customers) + len(file.malformed)
    message = f"{name} has a header and no rows. Export it again with the customers in it."
    yield Measurement(HAS_ROWS, total, f"{total:,} rows", message)
    yield from _measure_ids(file, rows)

    unusable = len(file.malformed) + len(rows.blank_ids)
    bad = [*file.malformed[["row", "reason"]].head(1).itertuples(index=False)]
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
        if column.kind:
            share = column.missing / max(len(customers), 1)
            observed = f"{column.missing:,} missing ({share:.1%})"
            yield Measurement(FILLED, share, observed, column=column.name)
        if column.kind in ("number", "date"):
            observed = f"{column.unreadable:,} unreadable or infinite, taken as missing"
            yield Measurement(PARSED, column.unreadable, observed, column=column.name)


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
            "name the right column with --id."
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
