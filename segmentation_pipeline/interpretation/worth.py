"""What each segment is worth and, where customers leave, how much of that goes with them."""

import numpy as np
import pandas as pd

from segmentation_pipeline.associations import ratio
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.headers.name import Name
from segmentation_pipeline.interpretation.groups import Groups
from segmentation_pipeline.spelling import NO, YES, level_keys

FIGURES = ["value_total", "value_share", "value_lost", "value_at_stake"]


def churn_level(customers: Customers) -> tuple[str, str] | None:
    """The first outcome that says who has left, and its level for them."""
    for column in customers.having("outcome"):
        if column.kind != "category":
            continue
        name, levels = Name(column.name), customers.values[column.name].cat.categories.tolist()
        answer = NO if name.has("staying") else YES if name.has("churn", "ending") else None
        gone = [
            level for level, key in zip(levels, level_keys(levels), strict=True) if key == answer
        ]
        worded = [
            level
            for level in levels
            if Name(level).says_only("churn", "ending", beside=("customer",))
        ]
        if len(found := gone or worded) == 1:
            return column.name, found[0]
    return None


def segment_worth(customers: Customers, segment_ids: np.ndarray, value: str | None) -> pd.DataFrame:
    """A missing value counts as nothing. The figures that do not apply are NaN."""
    groups = Groups.of(segment_ids)
    table = pd.DataFrame({"segment_id": groups.ids}).reindex(columns=["segment_id", *FIGURES])
    if not value:
        return table
    amounts = np.nan_to_num(customers.values[value].to_numpy())
    totals = groups.sum_known(amounts)[0]
    table = table.assign(value_total=totals, value_share=ratio(totals, totals.sum()))
    if churn := churn_level(customers):
        outcome = customers.values[churn[0]]
        left = (outcome == churn[1]).to_numpy()
        lost = groups.sum_known(amounts * left)[0]
        rate = ratio(*groups.sum_known(np.where(outcome.isna(), np.nan, left)))
        table = table.assign(value_lost=lost, value_at_stake=rate * (totals - lost))
    return table
