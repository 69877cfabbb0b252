"""Each outcome as the one figure per segment that is worth showing."""

from dataclasses import dataclass

import pandas as pd

from segmentation_pipeline.headers.labels import labels_of
from segmentation_pipeline.interpretation.outcomes import headline_level
from segmentation_pipeline.interpretation.phrases import CODE_LENGTH, shorten
from segmentation_pipeline.interpretation.rounding import percent, plain_number
from segmentation_pipeline.spelling import YES, level_keys

FROM_ORDERS = {"next_ordered": "Repeat rate", "next_spend": "Later spend"}
TITLE_WIDTH = 40  # of the column and of the level, so that both fit a table's heading


@dataclass(frozen=True)
class Estimate:
    segment_id: int
    value: float
    ci_low: float
    ci_high: float
    lift: float


@dataclass(frozen=True)
class Outcome:
    """A number's mean, or the rate of a category's headline level."""

    title: str  # as the file has it
    label: str  # in words
    column: str
    level: str | None
    overall: float
    estimates: dict[int, Estimate]  # by segment id; none where no member's outcome is known
    metric: str
    segment_score: float
    all_columns_score: float

    @property
    def is_rate(self) -> bool:
        return self.level is not None

    def show(self, value: float) -> str:
        return percent(value) if self.is_rate else plain_number(value)

    def of(self, segment_id: int) -> str:
        estimate = self.estimates.get(segment_id)
        return self.show(estimate.value) if estimate else ""

    def value(self, segment_id: int) -> float:
        return self.estimates[segment_id].value if segment_id in self.estimates else float("nan")

    @property
    def has_lift(self) -> bool:
        """A ratio to the overall mean says nothing once means can be negative."""
        return self.overall > 0 and all(each.value >= 0 for each in self.estimates.values())

    @property
    def highest(self) -> Estimate | None:
        """Among the segments that are above the overall figure by more than chance."""
        above = (each for each in self.estimates.values() if each.ci_low > self.overall)
        return max(above, key=lambda each: each.value, default=None)

    @property
    def nearly_as_high(self) -> list[Estimate]:
        """The others above the overall figure whose intervals reach the highest one's."""
        top = self.highest
        return [
            each
            for each in sorted(self.estimates.values(), key=lambda each: -each.value)
            if top and each is not top and each.ci_low > self.overall and each.ci_high >= top.ci_low
        ]

    @property
    def lowest(self) -> Estimate | None:
        below = (each for each in self.estimates.values() if each.ci_high < self.overall)
        return min(below, key=lambda each: each.value, default=None)


def headline_outcomes(outcomes: pd.DataFrame) -> list[Outcome]:
    """One for each outcome in the `outcomes` table, in its order, unless all share one level."""
    each = outcomes.groupby("outcome", sort=False)
    return [_headline(name, rows) for name, rows in each if rows["level"].nunique() != 1]


def _headline(name: str, rows: pd.DataFrame) -> Outcome:
    title, level = shorten(name, TITLE_WIDTH), None
    label = FROM_ORDERS.get(name) or shorten(labels_of((name,))[name].full, TITLE_WIDTH)
    if rows["level"].notna().any():
        shares = {level: _overall(own) for level, own in rows.groupby("level")}
        level = headline_level(shares)
        if level_keys(shares)[list(shares).index(level)] != YES or len(name) <= CODE_LENGTH:
            label = f"{label}: {shorten(level, TITLE_WIDTH)}"
        title, rows = f"{title}: {shorten(level, TITLE_WIDTH)}", rows[rows["level"] == level]
    known = rows.loc[rows["value"].notna(), ["segment_id", "value", "ci_low", "ci_high", "lift"]]
    estimates = {row[0]: Estimate(*row) for row in known.itertuples(index=False)}
    scores = rows[["metric", "segment_score", "all_columns_score"]].iloc[0]
    return Outcome(title, label, name, level, _overall(rows), estimates, *scores)


def _overall(rows: pd.DataFrame) -> float:
    """The figure over all customers, recovered from the lift, which is null where that is 0."""
    each = (rows["value"] / rows["lift"]).dropna()
    return float(each.iloc[0]) if len(each) else 0.0
