"""Small customer tables with planted segments."""

import datetime as dt

import numpy as np
import pandas as pd

from segmentation_pipeline.columns import Column
from segmentation_pipeline.customers import Customers

SNAPSHOT = dt.date(2026, 1, 31)
FEATURE_ROLES = {"number": "numeric", "category": "categorical", "date": "date"}


def customers_of(data, outcomes=(), descriptors=(), dates=()):
    """Text becomes a category. `dates` hold days before the snapshot."""
    values, columns = pd.DataFrame(data), []
    for name in values:
        numeric = pd.api.types.is_numeric_dtype(values[name])
        values[name] = values[name].astype(float if numeric else "category")
        kind = "date" if name in dates else "number" if numeric else "category"
        held = "outcome" if name in outcomes else "descriptor" if name in descriptors else None
        columns.append(Column(name, held or FEATURE_ROLES[kind], kind, "planted"))
    ids = pd.Series(np.arange(1, len(values) + 1)).astype(str)
    return Customers(SNAPSHOT, ids, values, tuple(columns))


def features(customers):
    return [column.name for column in customers.features]


def shop(rows=900):
    """Segment 2 is on the Gold plan; of the others, 9 spends far more than 5."""
    rng = np.random.default_rng(0)
    ids = np.resize([2, 5, 9], rows)
    data = {
        "plan": np.where(ids == 2, "Gold", rng.choice(["Basic", "Plus"], rows)),
        "spend": np.where(ids == 9, 800, 200) + rng.uniform(-90, 90, rows),
        "shoe": rng.normal(40, 3, rows),
        "colour": rng.choice(["red", "green", "blue"], rows),
        "left": np.where(rng.random(rows) < np.where(ids == 5, 0.6, 0.1), "yes", "no"),
    }
    return customers_of(data, outcomes=["left"]), ids
