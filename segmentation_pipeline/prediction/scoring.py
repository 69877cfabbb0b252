"""Assigning new rows with a published model."""

import datetime as dt
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from segmentation_pipeline.customers import CustomerFile
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.changes import Changes
from segmentation_pipeline.ingest.explaining import explain
from segmentation_pipeline.ingest.forgotten import without_forgotten
from segmentation_pipeline.ingest.reading import Data, read_customers
from segmentation_pipeline.ingest.snapshots import origin_at, stated_date
from segmentation_pipeline.prediction.ageing import aged, with_fixed_dates
from segmentation_pipeline.prediction.assigning import assignments_table, lacking
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.prediction.unlike import MANY, unlike_columns
from segmentation_pipeline.quality.cleaning import clean, rejected_rows_table, triage
from segmentation_pipeline.settings import Settings, settings_from
from segmentation_pipeline.storage.publishing import published_date
from segmentation_pipeline.storage.source import Source, undamaged_source
from segmentation_pipeline.storage.store import Store, locate
from segmentation_pipeline.urls import name_at


def score(
    data: Data,
    out: str | Path | None = None,
    *,
    model: dt.date | str | None = None,
    date: dt.date | str | None = None,
    settings: Mapping[str, Any] | str | Path | Settings | None = None,
    warn: Callable[[str], None] | None = None,
) -> pd.DataFrame:
    """The columns of `assignments` for the customers in a file or a table.

    `out` is the output folder, and `model` the snapshot whose model to use (the latest by
    default). `date` is the day from which dates are counted: by default the one in the file's
    name, else that of an order list's last order, else today. A DataFrame's index is kept. Rows
    are set aside as in a run; `warn` is told of them and of columns that are unlike the model's,
    and by default issues Python warnings.
    """
    chosen = settings_from(settings)
    store = Store(locate(out or chosen.output.path))
    segmentation = Segmentation.load(store, published_date(store, model))
    if source := undamaged_source(store, segmentation.date):
        chosen = chosen.model_copy(update={"orders": source.settings.orders})
        # A snapshot's own file is read as it was for the run, whatever its name says.
        if _is_own(data, source, store, segmentation.date):
            date, chosen = date or segmentation.date, source.settings
    return predict(segmentation, data, stated_date(data, date), chosen, warn, store)


def predict(
    segmentation: Segmentation,
    data: Data,
    date: dt.date | None,
    settings: Settings,
    warn: Callable[[str], None] | None = None,
    store: Store | None = None,
) -> pd.DataFrame:
    warn = warn or partial(warnings.warn, stacklevel=3)
    reading = Settings(
        input=settings.input.model_copy(update={"where": None}), orders=settings.orders
    )
    file = read_customers(data, date, reading, segmentation.columns, learn=False)
    file = without_forgotten(file, store) if store else file
    rows = triage(file.customers)
    customers, rejected = clean(file.customers, rows), rejected_rows_table(file, rows)
    if not len(customers):
        raise InputError(f"{file.name} has no customers to score. Check its rows and their ids.")
    _require_columns(file, segmentation)
    if len(rejected):
        first = rejected.iloc[0]
        warn(f"{len(rejected):,} rows were set aside (first: row {first.row}, {first.reason}).")
    if rows.conflicts.size:
        later, first = file.rows[rows.conflicts[:, 0]]
        warn(f"rows {first} and {later} share an id but differ. Each such row is scored.")
    for column in customers.columns:
        if column.name in segmentation.encoder.used and column.unreadable > MANY * len(customers):
            warn(f'"{column.name}" has {column.unreadable:,} unreadable values, taken as missing.')
    segmentation = with_fixed_dates(segmentation, customers)
    scores = assignments_table(segmentation, customers).astype({"segment_name": "str"})
    fit = replace(segmentation.fit, assigner=aged(segmentation, customers.date))
    for unlike in unlike_columns(fit, customers, scores["is_outlier"].to_numpy()):
        warn(
            f'"{unlike.column}" is unlike what the model was fitted on: typically '
            f"{unlike.typical:,.6g} here and {unlike.fitted:,.6g} there, and "
            f"{scores['is_outlier'].mean():.0%} of the rows are outliers. Check its unit."
        )
    if isinstance(data, pd.DataFrame) and not file.orders:
        scores.index = index_of(data.index, file, rejected)
    return scores


def index_of(index: pd.Index, file: CustomerFile, rejected: pd.DataFrame) -> pd.Index:
    """A frame's index, without the rows that were set aside."""
    kept = file.rows[~np.isin(file.rows, rejected["row"])] - 1
    return index if len(kept) == len(index) else index[kept]


def _is_own(data: Data, source: Source, store: Store, date: dt.date) -> bool:
    if not isinstance(data, str | Path) or source.orders or name_at(str(data)) != source.name:
        return False
    return Changes(store).is_source(origin_at(data), source, date)


def _require_columns(file: CustomerFile, segmentation: Segmentation) -> None:
    present = {column.name: column for column in file.customers.columns}
    lists = {column.name: column.tag_of for column in segmentation.columns}
    wanted = dict.fromkeys(lists.get(n) or n for n in lacking(segmentation.encoder, file.customers))
    if absent := [f'"{name}"' for name in wanted if name not in present]:
        raise InputError(
            f"{file.name} lacks {', '.join(absent)}, which the model of {segmentation.date} "
            "needs. Add the missing columns; their cells may be empty."
        )
    for name in wanted:
        if present[name].missing < len(file.customers):  # an empty column is only gaps
            raise InputError(
                f'in {file.name}, the column "{name}" is not of the type that the model of '
                f"{segmentation.date} was fitted on ({explain(present[name])}). Check the export."
            )
