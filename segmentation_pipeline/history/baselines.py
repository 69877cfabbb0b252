"""What a published snapshot's columns were like, for the expectations of the next."""

import datetime as dt

import pyarrow as pa
import pyarrow.parquet as pq

from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.quality.column_checks import Baseline
from segmentation_pipeline.storage.files import arrow_file
from segmentation_pipeline.storage.store import Store


def baselines(snapshot: Segmentation, store: Store) -> dict[str, Baseline]:
    extremes, found = _extremes(store, snapshot.date), {}
    for each in snapshot.histograms:
        *counts, others, missing = each.counts
        found[each.column] = Baseline(
            each.kind,
            rows=sum(each.counts),
            missing=missing,
            levels={} if others else dict(zip(each.levels, counts, strict=False)),
            extremes=extremes.get(each.column),
            day=snapshot.date.toordinal(),
        )
    return found


def _extremes(store: Store, date: dt.date) -> dict[str, tuple[float, float]]:
    """Of each number and date, from the footer of the `customers` table: no row is read."""
    try:
        with arrow_file(store.table("customers", date)) as file:
            footer = pq.read_metadata(file)
    except (pa.ArrowInvalid, OSError):  # a lost table costs a warning, and must not stop the run
        return {}
    ends: dict[str, list[float]] = {}
    for group in map(footer.row_group, range(footer.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            known = chunk.statistics
            for end in (known.min, known.max) if known and known.has_min_max else ():
                value = float((date - end).days) if isinstance(end, dt.date) else end
                if isinstance(value, float):
                    ends.setdefault(chunk.path_in_schema, []).append(value)
    return {name: (min(values), max(values)) for name, values in ends.items()}
