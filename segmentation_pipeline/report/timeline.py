"""A snapshot beside those before it. Later ones never show, whenever the report is written."""

import datetime as dt
from dataclasses import dataclass
from typing import Any

import pandas as pd

from segmentation_pipeline.report.charts.canvas import Chart
from segmentation_pipeline.report.charts.history import flow_chart, sizes_chart
from segmentation_pipeline.report.snapshot import Snapshot
from segmentation_pipeline.storage.purging import held_columns

EARLIER = 35  # with this one, three years of months; each is a file to read
DRIFT_ROWS = 12  # the most shifted; any further column that drifted is added
SIZE_COLUMNS = ["segment_id", "segment_name", "customers", "share", "colour"]
OUTSIDE = 0  # in place of a segment's id, for customers who joined or left
TOLD_SHARE, TOLD_SOURCES = 0.1, 3  # the from-and-to table has the smaller moves


@dataclass(frozen=True)
class Change:
    kind: str  # as in `lineage`
    segment: int  # the one that appeared or ended
    other: int | None  # that it split from or merged into
    shares: list[tuple[int, float]]  # where its customers came from, or went


@dataclass(frozen=True)
class Timeline:
    previous: dt.date
    before: dict[int, Any]  # the previous snapshot's segments, by id
    events: list[Change]
    moves: dict[str, int]  # customers by cause; empty without ids, as is the next
    flows: dict[tuple[int, int], int]  # customers by the segment before and the one now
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
    ends = [migrations[f"{end}_segment_id"].fillna(OUTSIDE).astype(int) for end in ("from", "to")]
    flows = migrations["customers"].groupby(ends).sum().to_dict()
    return Timeline(
        previous=dates[-1],
        before={row.segment_id: row for row in before.itertuples()},
        events=events(tables.read("lineage"), flows),
        moves=migrations.groupby("cause")["customers"].sum().to_dict(),
        flows=flows,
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


def events(lineage: pd.DataFrame, flows: dict[tuple[int, int], int]) -> list[Change]:
    found = []
    for link in lineage[lineage["event"] != "continued"].itertuples():
        has_ended = link.event in ("merged", "retired")
        pair = link.parent_segment_id, link.segment_id
        segment, other = pair if has_ended else pair[::-1]
        counts = {ends[has_ended]: n for ends, n in flows.items() if ends[not has_ended] == segment}
        shares = [(end, n / sum(counts.values())) for end, n in counts.items()]
        told = sorted((each for each in shares if each[1] >= TOLD_SHARE), key=lambda each: -each[1])
        linked = int(other) if pd.notna(other) else None
        found.append(Change(link.event, int(segment), linked, told[:TOLD_SOURCES]))
    return found
