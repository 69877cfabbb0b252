"""A snapshot beside those before it. Later ones never show, whenever the report is written."""

import datetime as dt
from dataclasses import dataclass

import pandas as pd

from segmentation_pipeline.report.charts.canvas import Chart
from segmentation_pipeline.report.charts.history import flow_chart, sizes_chart
from segmentation_pipeline.report.snapshot import Snapshot
from segmentation_pipeline.storage.purging import held_columns

EARLIER = 35  # with this one, three years of months; each is a file to read
DRIFT_ROWS = 12  # the most shifted; any further column that drifted is added
SIZE_COLUMNS = ["segment_id", "segment_name", "customers", "share", "colour"]


@dataclass(frozen=True)
class Timeline:
    previous: dt.date
    before: dict[int, int]  # each segment's customers in the previous snapshot
    events: list[str]
    moves: dict[str, int]  # customers by cause; empty without ids
    drift: pd.DataFrame
    charts: list[Chart]


def timeline(snapshot: Snapshot, segments: pd.DataFrame) -> Timeline | None:
    store, tables = snapshot.store, snapshot.tables
    dates = [date for date in store.snapshots() if date < snapshot.date][-EARLIER:]
    if not dates:
        return None
    sizes = {date: _sizes(snapshot, date, segments) for date in dates}
    before, migrations = sizes[dates[-1]], tables.read("migrations")
    sizes[snapshot.date] = segments[SIZE_COLUMNS]
    charts = [sizes_chart(sizes)]
    if len(migrations):
        charts.append(flow_chart(migrations, before, segments, (dates[-1], snapshot.date)))
    drift = tables.read("drift").sort_values("psi", ascending=False, kind="stable")
    drift = drift.reset_index(drop=True)
    return Timeline(
        previous=dates[-1],
        before=dict(zip(before["segment_id"], before["customers"], strict=True)),
        events=_events(tables.read("lineage")),
        moves=migrations.groupby("cause")["customers"].sum().to_dict(),
        drift=drift[drift["drifted"] | (drift.index < DRIFT_ROWS)],
        charts=charts,
    )


def _sizes(snapshot: Snapshot, date: dt.date, now: pd.DataFrame) -> pd.DataFrame:
    """An earlier snapshot's segments. Their names may quote a column that is now ignored."""
    sizes = snapshot.store.read("segments", date, SIZE_COLUMNS).to_pandas()
    if snapshot.unwanted and len(held_columns(snapshot.store, date, snapshot.unwanted)):
        names = sizes["segment_id"].map(now.set_index("segment_id")["segment_name"].to_dict())
        sizes["segment_name"] = names.astype("str").fillna("Earlier segment")
    return sizes


def _events(lineage: pd.DataFrame) -> list[str]:
    wording = {
        "new": "Segment {now:.0f} is new.",
        "split": "Segment {now:.0f} split from segment {parent:.0f}.",
        "merged": "Segment {parent:.0f} merged into segment {now:.0f}.",
        "retired": "Segment {parent:.0f} was retired.",
    }
    return [
        wording[link.event].format(now=link.segment_id, parent=link.parent_segment_id)
        for link in lineage[lineage["event"].isin(wording)].itertuples()
    ]
