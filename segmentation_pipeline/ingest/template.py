"""The commented settings file that `segmentation init` writes."""

from collections.abc import Mapping, Sequence
from typing import Any

import tomlkit

from segmentation_pipeline.columns import FEATURE_ROLES, Column
from segmentation_pipeline.customers import CustomerFile
from segmentation_pipeline.ingest.explaining import explain
from segmentation_pipeline.ingest.roles.given import KIND_LISTS, ROLE_LISTS
from segmentation_pipeline.ingest.roles.steering import value_column
from segmentation_pipeline.settings import Input, Orders, Settings
from segmentation_pipeline.spelling import level_key, printable

_MEANINGS = {
    "outcomes": "Reported by segment, never clustered on.",
    "descriptors": "Profiled, never clustered on. Sensitive attributes are held back here.",
    "ignore": "Neither used nor stored.",
    "numeric": "The lists from here on are clustered on.",
    "lists": "Cells that hold several tags.",
    "ordinal": "Levels in their order, lowest first.",
    "missing": "Codes that stand for a missing value. [] says that a column has none.",
}
_WEIGHTS = """
# A weight multiplies a column's share of the distance: 2 counts it twice. Without one it counts
# once, or less if it is only noise.
[features.weights]
"""
_CLOSING = """
# Choose the model yourself instead of by its scores.
# [select]
# algorithm = "kprototypes"
# k = 4
"""


def settings_template(
    file: CustomerFile, given: Input | None = None, out: str | None = None
) -> str:
    """`given` holds the options that the file was read with, so that they need no repeating."""
    columns = [column for column in file.customers.columns if not column.tag_of]
    document = tomlkit.document()
    _note(
        document,
        f"Roles inferred from {file.name}. Move a name to another list to change its role.",
    )
    _note(document, "A column that is in no list is inferred on each run.")
    if stated := _stated(columns, given or Input()):
        document["input"] = stated
    if out:
        document["output"] = {"path": out}

    if file.orders:
        document["orders"] = _orders(file.orders.columns)

    table = tomlkit.table()
    if ids := [column for column in columns if column.role == "id"]:
        table["id"] = tomlkit.item(ids[0].name).comment(explain(ids[0]))
    else:
        _note(table, 'id = "customer_id"  # none was found, so rows are numbered from 1')
    if value := value_column(file.customers, Settings()):
        table["value"] = tomlkit.item(value).comment("the money that segments are valued by")
    else:
        _note(table, 'value = "revenue"  # no column plainly is the money to value segments by')
    features = [column for column in columns if column.role in FEATURE_ROLES]
    lists = {key: [c for c in columns if c.role == role] for role, key in ROLE_LISTS.items()}
    for kind, key in KIND_LISTS.items():
        lists[key] = [c for c in features if c.kind and c.written_as == kind and not c.ranks]
    lists["lists"] = [column for column in features if not column.kind]
    if file.orders:  # what is built from orders has its kind, and may yet change with them
        lists = {key: [] for key in ROLE_LISTS.values()}
        built = ", ".join(column.name for column in features)
        _note(table, f"Clustered on, unless listed below: {built}")
    orders = {column.name: _order(file, column) for column in features if column.ranks}
    # Levels that share a rank have no place in a list, and are inferred again.
    orders = {name: levels for name, levels in orders.items() if levels}
    codes = {c.name: list(c.reading.codes) for c in columns if c.reading and c.reading.codes}
    for key, listed in lists.items():
        _heading(table, key)
        table[key] = array = tomlkit.array()
        for column in listed:
            array.add_line(column.name, indent="  ", comment=printable(explain(column)))
        array.add_line(indent="") if listed else None
    for key, entries in (("ordinal", orders), ("missing", codes)):
        if entries:
            table[key] = tomlkit.item(entries).comment(_MEANINGS[key])
    document["columns"] = table
    weights = (f"# {tomlkit.key(printable(c.name)).as_string()} = 1\n" for c in features)
    return tomlkit.dumps(document) + _WEIGHTS + "".join(weights) + _CLOSING


def _orders(named: Mapping[str, str]) -> Any:
    table = tomlkit.table()
    table.update(named)
    table["horizon_days"] = tomlkit.item(Orders().horizon_days).comment("of what happened next")
    _note(table, 'every = "month"  # a snapshot at the end of each week, month or quarter')
    return table


def _stated(columns: Sequence[Column], given: Input) -> dict[str, Any]:
    stated = given.model_dump(exclude_defaults=True, exclude={"path"})
    orders = {column.reading.date_order for column in columns if column.reading} - {None}
    return {"date_order": orders.pop()} | stated if len(orders) == 1 else stated


def _order(file: CustomerFile, column: Column) -> list[str]:
    spelled = {
        level_key(level): level for level in file.customers.values[column.name].cat.categories
    }
    order = [spelled.get(key, key) for key in sorted(column.ranks, key=column.ranks.__getitem__)]
    return order if len(set(column.ranks.values())) == len(order) else []


def _heading(table: Any, key: str) -> None:
    if key in _MEANINGS:
        table.add(tomlkit.nl())
        _note(table, _MEANINGS[key])


def _note(container: Any, text: str) -> None:
    container.add(tomlkit.comment(printable(text)))
