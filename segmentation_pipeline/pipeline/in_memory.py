"""`segment`: the pipeline for a notebook, with no history, no files and no Dagster."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
import pyarrow as pa
from upath import UPath

from segmentation_pipeline.clustering.algorithms import enabled_algorithms
from segmentation_pipeline.customers import CustomerFile
from segmentation_pipeline.history.relatives import Relatives
from segmentation_pipeline.ingest.reading import Data, read_customers
from segmentation_pipeline.ingest.snapshots import stated_date
from segmentation_pipeline.parallel import one_native_thread
from segmentation_pipeline.pipeline.stages import STAGES
from segmentation_pipeline.prediction.scoring import index_of, predict
from segmentation_pipeline.report.notebook import as_html, as_text
from segmentation_pipeline.settings import Settings, settings_from
from segmentation_pipeline.storage.files import conform, write_bytes
from segmentation_pipeline.storage.schemas import CUSTOMER_ID, REJECTED_ROWS, TABLES
from segmentation_pipeline.storage.source import Source
from segmentation_pipeline.storage.store import Store, locate


def segment(
    data: Data,
    *,
    settings: Mapping[str, Any] | str | Path | Settings | None = None,
    date: dt.date | str | None = None,
) -> "Result":
    """Segment a pandas, polars or Arrow table, or a file, as a first `segmentation run` would.

    `settings` is a settings file, or a dict laid out like one. `date` is the day from which dates
    are counted: by default the one in the file's name, else that of an order list's last order,
    else today.
    """
    chosen = settings_from(settings).without_auto()
    enabled_algorithms(chosen)
    with one_native_thread():
        file = read_customers(data, stated_date(data, date), chosen)
    store, source = (
        Store(UPath(f"memory://{uuid4().hex}")),
        Source("the table", "", "", chosen, (), ""),
    )
    kin = Relatives.of(store, file.customers.date, refit=False)
    index = data.index if isinstance(data, pd.DataFrame) and not file.orders else None
    return Result(MemoryRun(file, source, kin, store), index)


class MemoryRun:
    """Computes each stage when it is first asked for, and keeps it."""

    def __init__(
        self,
        file: CustomerFile,
        source: Source,
        kin: Relatives,
        store: Store,
        is_draft: bool = False,
    ) -> None:
        self.date, self.source, self.store = file.customers.date, source, store
        self.is_draft = is_draft
        self._file, self._kin, self._values = file, kin, dict[str, Any]()

    def read_file(self) -> tuple[CustomerFile, Relatives]:
        file, self._file = self._file, replace(self._file, cells=None)
        return file, self._kin

    def value(self, name: str) -> Any:
        if name not in self._values:
            with one_native_thread():
                found = STAGES[name].compute(self)
            self._values[name] = conform(found, TABLES[name]) if name in TABLES else found
        return self._values[name]

    def take_over(self, name: str, value: Any) -> None:
        """In place of computing it."""
        self._values[name] = value

    def table(self, name: str, columns: list[str] | None = None) -> pa.Table:
        return self.value(name).select(columns) if columns else self.value(name)


class Result:
    """Every published table is an attribute, as a pandas DataFrame, computed when first asked for.

    Those about customers carry the index of the frame that was given, unless that holds orders.
    """

    def __init__(self, run: MemoryRun, index: pd.Index | None) -> None:
        self._run, self._index = run, index
        run.value("segmentation")

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in TABLES:
            raise AttributeError(f"there is no table {name!r}. Choose from: {', '.join(TABLES)}.")
        run, table = self._run, self._run.table(name).to_pandas()
        if (
            self._index is not None
            and CUSTOMER_ID in TABLES[name].fields
            and name != REJECTED_ROWS.name
        ):
            index = index_of(
                self._index, run.value("raw_customers").file, run.table("rejected_rows").to_pandas()
            )
            table.index = index[np.arange(len(table)) % len(index)]  # once for each model
        return table

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *TABLES]

    def predict(self, data: Data, *, date: dt.date | str | None = None) -> pd.DataFrame:
        """The columns of `assignments` for other rows: as of `date`, else of this result's day."""
        day, run = stated_date(data, date) or self._run.date, self._run
        return predict(run.value("segmentation"), data, day, run.source.settings)

    def stage(self, name: str) -> Any:
        """What a stage made, such as the `encoder`. These objects may change between releases."""
        return self._run.value(name)

    def report(self, path: str | Path) -> Path:
        """Write the report, as one HTML file."""
        write_bytes(locate(path), self._run.value("report").page.encode())
        return Path(path)

    def __repr__(self) -> str:
        return as_text(self.summary, self.segments)

    def _repr_html_(self) -> str:
        return as_html(self.summary, self.segments, self.outcomes)
