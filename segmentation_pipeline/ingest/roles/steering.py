"""The column that segments are valued by, and the weights that the user gives."""

from segmentation_pipeline.columns import Column
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.errors import InputError, suggest
from segmentation_pipeline.headers.name import Name
from segmentation_pipeline.ingest.explaining import explain
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.spelling import name_key


def value_column(customers: Customers, settings: Settings) -> str | None:
    """The one that is given, else an order list's spend, else the one that plainly is revenue."""
    if given := settings.columns.value:
        column = _find(customers, given, "`value`")
        if column.kind != "number" or column.is_age:
            raise InputError(
                f'"{column.name}" is given as the value, but it is not kept as a number '
                f"({explain(column)}). List it under `numeric`, or name another column."
            )
        return column.name
    if customers.from_orders:
        return "spend" if "spend" in customers.values else None
    names = [Name(c.name) for c in customers.columns if c.kind == "number" and c.role != "outcome"]
    money = [name for name in names if name.has("revenue") and not name.has("not_revenue")]
    plain = [name for name in money if name.says_only("revenue", beside=("whole", "customer"))]
    if not plain and len(money) == 1:  # such as `monthly_spend`, but not `spend_on_toys`
        plain = [
            n for n in money if n.says_only("revenue", beside=("whole", "customer", "recurring"))
        ]
    return plain[0].text if len(plain) == 1 else None


def column_weights(customers: Customers, settings: Settings) -> dict[str, float]:
    """The fixed ones. A list's weight is that of each of its tags."""
    weights = customers.weights
    for given, weight in settings.features.weights.items():
        column = _find(customers, given, "[features.weights]")
        parts = [c for c in customers.features if column.name in (c.name, c.tag_of)]
        if not parts:
            raise InputError(
                f'"{column.name}" has a weight, but it is not clustered on ({explain(column)}). '
                "Take it out of [features.weights], or list it under `numeric` or `categorical`."
            )
        weights |= {part.name: weight * (part.weight or 1) for part in parts}
    return weights


def _find(customers: Customers, name: str, under: str) -> Column:
    for column in customers.columns:
        if name_key(column.name) == name_key(name):
            return column
    names = [column.name for column in customers.columns]
    raise InputError(f'there is no column "{name}", given under {under}. {suggest(name, names)}')
