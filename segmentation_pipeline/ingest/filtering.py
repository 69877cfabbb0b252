"""The rows that meet a SQL condition. It can read their table, and nothing else."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from segmentation_pipeline.columns import Column, Reason
from segmentation_pipeline.customers import CustomerFile
from segmentation_pipeline.errors import InputError, suggest
from segmentation_pipeline.spelling import name_key

if TYPE_CHECKING:
    from sqlglot import exp

Readers = Mapping[str, Callable[[], pd.Series]]
TABLE, _POSITION = "customers", "segmentation_row_position"
_SEALED: dict[str, Any] = {
    "enable_external_access": False,
    "python_enable_replacements": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "default_collation": "nocase",  # as levels are, which go by their commonest spelling
}


def filtered(file: CustomerFile, condition: str) -> CustomerFile:
    future = {column.name for column in file.customers.columns if column.reason == Reason.NEXT}
    readers = {name: read for name, read in typed_cells(file).items() if name not in future}
    built = " For an order list it is about the columns that are built for each customer."
    keep = matching(condition, readers, len(file.customers), built if file.orders else "")
    if len(keep) and not keep.any():
        raise InputError(f"no row of {file.name} meets --where {condition}. Check its spelling.")
    if (orders := file.orders) and (earlier := orders.earlier):  # as the filter would have had them
        then = {name: earlier.values[name].copy for name in readers if name in earlier.values}
        then |= {column.name: earlier.ids.copy for column in file.customers.having("id")}
        known = {*map(name_key, columns_in(condition))} <= {*map(name_key, then)}
        met = np.flatnonzero(matching(condition, then, len(earlier))) if known else slice(0)
        file = replace(file, orders=replace(orders, earlier=earlier.take(met)))
    return file.only(keep)


def typed_cells(file: CustomerFile) -> Readers:
    """Every input column: cleaned where it is kept, and else as it is written."""
    assert file.cells is not None
    kept = {name_key(column.name): column for column in file.customers.columns if column.kind}

    def read(column: Column, as_written: Callable[[], pd.Series]) -> pd.Series:
        values = file.customers.values[column.name]
        if column.written_as == "number":
            return values
        cells = as_written()  # in which flags and codes are numbers, and dates are dates
        return values if column.kind == "category" and cells.dtype == "str" else cells

    cleaned = {
        n: partial(read, kept[name_key(n)], c) for n, c in file.cells.items() if name_key(n) in kept
    }
    tags = {c.name: file.customers.values[c.name].copy for c in kept.values() if c.tag_of}
    return {**file.cells, **cleaned, **tags}


def columns_in(condition: str) -> list[str]:
    from sqlglot import exp

    return list(dict.fromkeys(each.name for each in _parsed(condition).find_all(exp.Column)))


def matching(condition: str, readers: Readers, rows: int, hint: str = "") -> np.ndarray:
    """A row for which the condition is null does not meet it."""
    import duckdb

    spelling, table = {name_key(name): name for name in readers}, {_POSITION: np.arange(rows)}
    for name in columns_in(condition):
        if name_key(name) not in spelling:
            raise InputError(
                f'--where names "{name}", which is no column.{hint} {suggest(name, readers)} Text '
                "goes in 'single quotes'."
            )
        values = readers[spelling[name_key(name)]]()
        table[name] = (values.astype("str") if values.dtype == "category" else values).array
    table = {name: table[name] for name in {name_key(name): name for name in table}.values()}
    with duckdb.connect(config=_SEALED) as database:
        database.register(TABLE, pd.DataFrame(table, copy=False))
        database.execute("SET lock_configuration = true")
        try:
            met = duckdb.SQLExpression(condition)
            found = database.table(TABLE).select(duckdb.ColumnExpression(_POSITION), met)
            if str(found.types[1]) != "BOOLEAN":
                raise InputError(f"--where {condition} is no condition: it is not true or false.")
            positions, meets = found.to_arrow_table().columns
        except duckdb.Error as error:  # which may quote a customer's value
            cause = re.sub(r"""(['"]).*\1""", "a value", str(error).splitlines()[0], count=1)
            is_binding = isinstance(error, duckdb.BinderException | duckdb.CatalogException)
            cause = str(error).splitlines()[0] if is_binding else cause
            raise InputError(f"--where {condition} cannot be evaluated: {cause}") from None
    keep = np.zeros(rows, bool)
    keep[positions.to_numpy()] = meets.fill_null(False).to_numpy()
    return keep


def _parsed(condition: str) -> "exp.Expr":
    import sqlglot
    from sqlglot import exp

    try:
        found = sqlglot.Dialect.get_or_raise("duckdb").parse_into(exp.Condition, condition)
    except sqlglot.errors.SqlglotError:
        found = []
    if len(found) != 1 or not found[0]:
        raise InputError(
            f"--where {condition} is not one SQL condition, such as \"status = 'active'\"."
        )
    if any(table.name.casefold() != TABLE for table in found[0].find_all(exp.Table)):
        raise InputError(f"--where can read only the input's own rows, as the table {TABLE}.")
    return found[0]
