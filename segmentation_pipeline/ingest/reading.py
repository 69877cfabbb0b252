"""A customer file or frame as a typed table."""

import datetime as dt
from collections.abc import Sequence

import numpy as np
import pandas as pd
from upath import UPath

from segmentation_pipeline.ingest.customers import Column, CustomerFile, Customers
from segmentation_pipeline.ingest.snapshots import format_of
from segmentation_pipeline.settings import Settings


def read_customers(
    path: UPath, date: dt.date, settings: Settings, known: Sequence[Column] = ()
) -> CustomerFile:
    with path.open("rb") as stream:
        if format_of(path.name) == "parquet":
            frame = pd.read_parquet(stream)
        else:
            frame = pd.read_csv(stream, sep=None, engine="python", dtype=str)
    file = customers_from_frame(frame, date, settings, known)
    return CustomerFile(path.name, file.customers, file.rows, file.malformed)


def customers_from_frame(
    frame: pd.DataFrame, date: dt.date, settings: Settings, known: Sequence[Column] = ()
) -> CustomerFile:
    frame, listed = frame.reset_index(drop=True), settings.columns
    ids = pd.Series(np.arange(1, len(frame) + 1)).astype("str")
    columns: list[Column] = []
    values = {}
    for name, cells in frame.items():
        numbers = pd.to_numeric(cells, errors="coerce").astype(float)
        numeric = numbers.notna().mean() > 0.9 and (numbers.nunique() > 2 or name in listed.numeric)
        numeric = numeric and name not in listed.categorical
        if name == listed.id or (not listed.id and not columns and name.lower().endswith("id")):
            ids = cells.astype("str")
            columns.append(Column(name, "id", None, "named like an id"))
        elif name in listed.ignore or cells.nunique() < 2:
            columns.append(Column(name, "ignored", None, "constant or listed"))
        else:
            values[name] = numbers if numeric else cells.astype("str").astype("category")
            held = name in listed.outcomes or name.lower() in ("churn", "y", "response")
            columns.append(
                Column(
                    name,
                    "outcome" if held else "numeric" if numeric else "categorical",
                    "number" if numeric else "category",
                    "inferred from its values",
                    int(values[name].isna().sum()),
                )
            )
    customers = Customers(date, ids, pd.DataFrame(values, index=ids.index), tuple(columns))
    malformed = pd.DataFrame(columns=["row", "customer_id", "reason"])
    return CustomerFile("the table", customers, np.arange(len(frame)) + 2, malformed)
