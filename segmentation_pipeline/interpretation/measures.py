"""How the mean of a column is labelled and written."""

import datetime as dt
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from segmentation_pipeline.columns import Column, Reason
from segmentation_pipeline.interpretation.phrases import Wording, is_calendar_year
from segmentation_pipeline.interpretation.rounding import date_before, percent, plain_number

NEGLIGIBLE = 0.01  # of the overall mean


@dataclass(frozen=True)
class Measure:
    label: str
    figure: Callable[[float], str] = plain_number
    said: str = "{}: {} on average"  # how a sentence joins the label and the figure
    has_size: bool = True  # False where "twice as much" means nothing, as of a year
    unit: str = ""

    def show(self, value: float) -> str:
        figure = self.figure(value)
        return (
            f"{figure} {self.unit.replace('days', 'day') if figure == '1' else self.unit}".strip()
        )


def _orders(count: float) -> str:
    return f"{count:,.1f}".removesuffix(".0")


_FROM_ORDERS = {
    "days_since_last_order": Measure("Last ordered", "{:,.0f}".format, "{} {}", unit="days ago"),
    "days_since_first_order": Measure("First ordered", "{:,.0f}".format, "{} {}", unit="days ago"),
    "orders": Measure("Orders each", _orders, "{}: {}"),
    "recent_orders": Measure("Orders in the last 90 days", _orders, "{}: {}"),
    "spend": Measure("Spend each", said="{}: {}"),
    "recent_spend": Measure("Spend in the last 90 days", said="{}: {}"),
    "average_order": Measure("Average order", said="{}: {}"),
    "returned_share": Measure("Share of purchases returned", percent, "{}: {}"),
}


def measure_of(column: Column, typical: float, wording: Wording, snapshot: dt.date) -> Measure:
    label = wording.column(column.name)
    if column.reason == Reason.BUILT and column.name in _FROM_ORDERS:
        built = _FROM_ORDERS[column.name]
        return replace(built, figure=_beside(typical)) if built.figure is plain_number else built
    if column.reason == Reason.SHARE and column.reading:
        level = f"{wording.column(column.about or '')} {column.reading.levels[0]}"
        return Measure(f"{level}, share of purchases", percent, "{}: {}")
    if column.kind == "date":
        return Measure(label, lambda days: date_before(snapshot, days).isoformat(), has_size=False)
    if is_calendar_year(column.name, typical):
        return Measure(label, "{:.0f}".format, has_size=False)
    return (
        Measure(label, percent, "{}: {}")
        if wording.is_flag(column.name)
        else Measure(label, _beside(typical))
    )


def _beside(typical: float) -> Callable[[float], str]:
    """Beside an overall 693, a mean of 0.389 is 0."""

    def figure(value: float) -> str:
        if abs(value) < NEGLIGIBLE * abs(typical) < math.inf:
            value = round(value, max(2 - math.floor(math.log10(abs(typical))), 0))
        return plain_number(value)

    return figure
