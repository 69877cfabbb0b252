"""Small tables with known answers, and short ways to read them."""

import datetime as dt

import numpy as np
import pandas as pd
from upath import UPath

from segmentation_pipeline.ingest.reading import read_customers
from segmentation_pipeline.settings import Settings

DATE = dt.date(2026, 1, 31)


def read(path, content=None, known=(), **settings):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_customers(UPath(path), DATE, Settings(**settings), known)


def typed(table, known=(), **settings):
    return read_customers(pd.DataFrame(table), DATE, Settings(**settings), known).customers


def roles(customers):
    return {column.name: column.role for column in customers.columns}


def people(rows=200):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "customer_id": [f"{number:04}" for number in range(rows)],
            "spend": random.gamma(2, 500, rows).round(2),
            "visits": random.poisson(4, rows),
            "plan": random.choice(["basic", "plus", "café"], rows),
            "age": random.integers(18, 80, rows),
            "churn": random.choice(["Yes", "No"], rows, p=[0.3, 0.7]),
        }
    )
