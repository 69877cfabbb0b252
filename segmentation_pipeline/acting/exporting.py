"""A list of customers for a CRM, with columns that are joined from the source and never stored."""

import datetime as dt
from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from segmentation_pipeline.customers import CustomerFile
from segmentation_pipeline.errors import InputError, suggest
from segmentation_pipeline.ingest.changes import Changes
from segmentation_pipeline.ingest.filtering import Readers, columns_in, matching, typed_cells
from segmentation_pipeline.ingest.orders.latest import latest_details
from segmentation_pipeline.ingest.reading import open_data, read_customers
from segmentation_pipeline.ingest.snapshots import origin_at
from segmentation_pipeline.ingest.sources.origin import Origin
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.spelling import name_key
from segmentation_pipeline.storage.files import arrow_file, conform
from segmentation_pipeline.storage.schemas import CUSTOMER_ID, CUSTOMERS
from segmentation_pipeline.storage.source import Source
from segmentation_pipeline.storage.store import Store

LISTED = ["customer_id", "segment_id", "segment_name", "confidence"]
_DIGITS = r"-?(0|[1-9]\d{0,8})"  # flags and codes, which are numbers to a run's --where too


def customer_list(
    store: Store, date: dt.date, segments: Sequence[int], joined: Sequence[str], where: str | None
) -> pa.Table:
    """In the order of the source. Without `segments` it has all of them."""
    model, assigned = Segmentation.load(store, date), store.read("assignments", date)
    if unknown := sorted({*segments} - {*model.ids.tolist()}):
        known = ", ".join(map(str, sorted(model.ids)))
        raise InputError(f"the snapshot of {date} has no segment {unknown[0]}. It has {known}.")
    source = _SourceRows(store, model, pd.Index(assigned[CUSTOMER_ID.name].to_pandas()))
    keep = np.isin(assigned["segment_id"], segments or model.ids)
    if where:
        ours = {name: assigned[name].to_pandas for name in assigned.column_names}
        ours = _stored(store, date) | ours
        needed = [name for name in columns_in(where) if name_key(name) not in map(name_key, ours)]
        keep &= matching(where, {**(source.typed if needed else {}), **ours}, len(assigned))
    table = assigned.select(LISTED)
    for name, read in (source.find(name) for name in joined):
        if name_key(name) not in map(name_key, table.column_names):
            table = table.append_column(name, _cells(read()))
    return table.filter(keep)


def _stored(store: Store, date: dt.date) -> dict[str, Callable[[], pd.Series]]:
    def read(name: str) -> pd.Series:
        values = store.read("customers", date, [name])[0].to_pandas()
        is_digits = values.dtype == "str" and values.dropna().str.fullmatch(_DIGITS).all()
        return pd.to_numeric(values) if is_digits else values

    with arrow_file(store.table("customers", date)) as file:
        return {name: partial(read, name) for name in pq.read_schema(file).names}


def _cells(values: pd.Series) -> pa.Array:
    cells = pa.array(values, from_pandas=True)
    if pa.types.is_timestamp(cells.type):
        return cells.cast(pa.date32())
    return cells.cast(pa.string()) if pa.types.is_dictionary(cells.type) else cells


class _SourceRows:
    """The source's columns, row for row with the published customers. It is read only if needed."""

    def __init__(self, store: Store, model: Segmentation, ids: pd.Index) -> None:
        self._store, self._model, self._ids, self._date = store, model, ids, model.date

    @cached_property
    def typed(self) -> Readers:
        return self._aligned(typed_cells(self._file))

    def find(self, wanted: str) -> tuple[str, Callable[[], pd.Series]]:
        readers = self._aligned(self._file.cells or {})
        for name, read in readers.items():
            if name_key(name) == name_key(wanted):
                return name, read
        raise InputError(
            f'{self._source.name} has no column "{wanted}". {suggest(wanted, readers)}'
        )

    def _aligned(self, readers: Readers) -> Readers:
        ids = self._file.customers.ids
        first = np.flatnonzero(~ids.duplicated().to_numpy())
        rows = first[pd.Index(ids.iloc[first]).get_indexer(self._ids)]

        def aligned(read: Callable[[], pd.Series]) -> pd.Series:
            return read().iloc[rows].reset_index(drop=True)

        details = [c.name for c in self._model.columns if c.role == "ignored" and self._file.orders]
        of_lines = {name: partial(self._latest, name) for name in details if name not in readers}
        return of_lines | {name: partial(aligned, read) for name, read in readers.items()}

    def _latest(self, name: str) -> pd.Series:
        source, origin = self._source, self._origin
        assert source.orders
        lines = open_data(origin, self._date, source.settings, source.orders.key).lines
        assert lines
        pieces = origin.pieces(source.settings.input, self._date)
        return (
            latest_details(lines.reader, pieces, name, self._date)
            .reindex(self._ids)
            .reset_index(drop=True)
        )

    @cached_property
    def _source(self) -> Source:
        return Source.load(self._store.source(self._date), self._date)

    @cached_property
    def _origin(self) -> Origin:
        return origin_at(self._source.location)

    @cached_property
    def _file(self) -> CustomerFile:
        source, origin, date = self._source, self._origin, self._date
        is_same = not origin.stamp or Changes(self._store).is_source(origin, source, date)
        if is_same:
            settings, columns = source.settings, self._model.columns
            file = read_customers(origin, date, settings, columns, learn=False, with_cells=True)
            if origin.stamp or self._gives_the_published(file):
                return file
        raise InputError(
            f"{origin} has changed since the snapshot of {date} was made from it, so its rows may "
            "no longer be those customers'. Run it again first, or put the file back as it was."
        )

    def _gives_the_published(self, file: CustomerFile) -> bool:
        """A database has no digest, so its rows are compared."""
        now, then = (
            table.to_pandas().drop_duplicates(CUSTOMER_ID.name).set_index(CUSTOMER_ID.name)
            for table in (
                conform(file.customers.to_table(), CUSTOMERS),
                self._store.read("customers", self._date),
            )
        )
        shared = now.columns.intersection(then.columns)
        return then.index.isin(now.index).all() and now.loc[then.index, shared].equals(then[shared])
