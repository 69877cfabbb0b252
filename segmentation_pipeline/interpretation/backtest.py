"""What each segment's customers did next, beside the classic grid of recency and frequency."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from segmentation_pipeline.associations import ratio
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.ingest.orders.behaviour import NEXT_ORDERED, NEXT_SPEND

SEGMENTS, GRID = "segments", "rfm_grid"
SHUFFLES, SHUFFLED_ROWS = 20, 50_000  # in a larger table chance gives next to nothing
CELLS = (
    "Hibernating", "At risk", "Cannot lose", "About to sleep", "Need attention",
    "Loyal", "Promising", "New", "Potential loyalists", "Champions",
)  # fmt: skip
# A row for each fifth by recency, the longest absent first, and a column for each by frequency.
_GRID = np.array(
    [[0, 0, 1, 1, 2], [0, 0, 1, 1, 2], [3, 3, 4, 5, 5], [6, 8, 8, 5, 5], [7, 8, 8, 9, 9]]
)


def backtest_table(
    customers: Customers, segment_ids: np.ndarray, names: Mapping[int, str]
) -> pd.DataFrame:
    """For customers who have outcomes. Each method's groups come with the best first."""
    spend = customers.values[NEXT_SPEND].to_numpy()
    ordered = (customers.values[NEXT_ORDERED] == "yes").to_numpy()
    methods = [_by_group(segment_ids, spend, ordered).assign(method=SEGMENTS)]
    methods[0]["segment_id"] = methods[0]["group"]
    methods[0]["name"] = methods[0]["group"].map(names)
    if {"days_since_last_order", "orders"} <= {*customers.values}:
        cells = _by_group(rfm_cells(customers.values), spend, ordered)
        methods.append(cells.assign(method=GRID, name=np.array(CELLS)[cells["group"]]))
    return pd.concat(methods, ignore_index=True).astype({"segment_id": "Int32"})


def rfm_cells(values: pd.DataFrame) -> np.ndarray:
    """As the grid is usually made: ties in frequency are split, so that its fifths are equal."""
    recency = (-values["days_since_last_order"]).rank(method="min", na_option="top")
    frequency = values["orders"].rank(method="first")
    fifths = [
        ((rank.to_numpy() - 1) * 5 // len(values)).astype(int) for rank in (recency, frequency)
    ]
    return _GRID[fifths[0], fifths[1]]


def gini(groups: np.ndarray, spend: np.ndarray) -> float:
    """With the groups ranked by their mean spend, as a share of a perfect ranking's Gini.

    A customer who only returned goods counts as having spent nothing.
    """
    spend = spend.clip(0)
    sizes, sums = np.bincount(groups), np.bincount(groups, spend)
    order = np.argsort(ratio(sums, sizes))
    perfect = _gini(np.ones(len(spend)), np.sort(spend))
    return _gini(sizes[order], sums[order]) / perfect if perfect > 1e-9 else 0.0


def _gini(sizes: np.ndarray, sums: np.ndarray) -> float:
    """One less twice the area under the Lorenz curve of groups in ascending order."""
    if not sums.any():
        return 0.0
    return float(1 - sizes @ (2 * sums.cumsum() - sums) / (sizes.sum() * sums.sum()))


def _by_group(groups: np.ndarray, spend: np.ndarray, ordered: np.ndarray) -> pd.DataFrame:
    sizes, sums = np.bincount(groups), np.bincount(groups, spend)
    random = np.random.default_rng(0)
    shuffles = range(SHUFFLES if len(spend) <= SHUFFLED_ROWS else 1)
    table = pd.DataFrame(
        {
            "group": np.arange(len(sizes)),
            "customers": sizes,
            "share": sizes / len(groups),
            "repeat_rate": ratio(np.bincount(groups, ordered), sizes),
            "mean_spend": ratio(sums, sizes),
            "spend_share": ratio(sums, sums.sum()),
            "gini": gini(groups, spend),
            "chance_gini": np.mean([gini(random.permutation(groups), spend) for _ in shuffles]),
        }
    )
    return table[sizes > 0].sort_values("mean_spend", ascending=False, kind="stable")
