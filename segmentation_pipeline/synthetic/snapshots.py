"""A population followed month by month: customers join, leave and move, and segments change."""

import datetime as dt
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from upath import UPath

from segmentation_pipeline.storage.files import replacing, write_parquet
from segmentation_pipeline.synthetic.population import (
    Design,
    Segment,
    draw_customers,
    draw_members,
    plant,
)

Event = Literal["appear", "split", "merge"]

FIRST_DATE = dt.date(2026, 1, 31)
TURNOVER, MOVING = 0.03, 0.02  # shares of customers a month
NEW_SHARE = 0.1
RETAIL = Design()


@dataclass(frozen=True)
class GeneratedSnapshot:
    date: dt.date
    table: pd.DataFrame
    truth: np.ndarray  # each row's planted segment, from 1
    event: Event | None


def evolve(
    rows: int, months: int, seed: int, events: Mapping[int, Event] = {}, design: Design = RETAIL
) -> Iterator[GeneratedSnapshot]:
    """`rows` customers at each month's end. `events` is by month, counted from 1."""
    random = np.random.default_rng(seed)
    segments = plant(design, random)
    members, ids = draw_members(segments, rows, random), np.arange(1, rows + 1)
    for month, day in enumerate(pd.date_range(FIRST_DATE, periods=months, freq="ME"), 1):
        event = events.get(month)
        if month > 1:
            moving = random.random(rows) < MOVING
            members[moving] = draw_members(segments, moving.sum(), random)
            staying = random.random(rows) >= (NEW_SHARE if event == "appear" else TURNOVER)
            joining = draw_members(segments, rows - staying.sum(), random)
            ids = np.concatenate([ids[staying], ids.max() + 1 + np.arange(len(joining))])
            members = np.concatenate([members[staying], joining])
            if event:
                _happen(event, design, segments, members, len(joining), random)
        table = draw_customers(design, segments, members, random)
        digits = pc.utf8_lpad(pa.array(ids).cast(pa.string()), 8, "0")
        table.insert(0, "customer_id", pc.binary_join_element_wise("C", digits, "").to_pandas())
        leaves = random.random(rows) < np.array([segment.churn for segment in segments])[members]
        table["churned"] = pd.Categorical.from_codes(leaves.astype(np.int8), ["no", "yes"])
        yield GeneratedSnapshot(day.date(), table, members + 1, event)


def _happen(
    event: Event,
    design: Design,
    segments: list[Segment],
    members: np.ndarray,
    joined: int,
    random: np.random.Generator,
) -> None:
    """Change `segments` and `members` in place. A segment that ends stays listed, with no share."""
    living = sorted(
        (at for at, s in enumerate(segments) if s.share), key=lambda at: segments[at].share
    )
    if event == "merge":
        members[members == living[0]] = living[1]
    else:
        largest = living[-1]
        segments.append(_newcomer(design, segments, segments[largest], random))
        half = (members == largest) & (random.random(len(members)) < 0.45)
        members[half if event == "split" else slice(len(members) - joined, None)] = (
            len(segments) - 1
        )
    shares = np.bincount(members, minlength=len(segments)) / len(members)
    segments[:] = [replace(s, share=share) for s, share in zip(segments, shares, strict=True)]


def _newcomer(
    design: Design, segments: list[Segment], origin: Segment, random: np.random.Generator
) -> Segment:
    """A segment beside `origin`, in the direction that has the most room."""
    steps = random.normal(size=(50, design.numbers))
    places = origin.means + 1.2 * design.separation * steps / np.linalg.norm(steps, axis=1)[:, None]
    room = np.min([np.linalg.norm(places - s.means, axis=1) for s in segments if s.share], axis=0)
    levels = np.array([random.choice(each) for each in np.array([s.levels for s in segments]).T])
    return replace(origin, means=places[np.argmax(room)], levels=levels)


def write_snapshot(snapshot: GeneratedSnapshot, folder: UPath, parquet: bool = False) -> UPath:
    """The customers and, in a subfolder that a run does not read, their planted segments."""
    name = f"customers_{snapshot.date}.{'parquet' if parquet else 'csv'}"
    truth = snapshot.table[["customer_id"]].assign(true_segment=snapshot.truth)
    for path, frame in ((folder / name, snapshot.table), (folder / "truth" / name, truth)):
        write_table(path, pa.Table.from_pandas(frame, preserve_index=False))
    return folder / name


def write_table(path: UPath, table: pa.Table) -> UPath:
    if path.suffix == ".parquet":
        write_parquet(path, table)
    else:
        with replacing(path) as file:
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(quoting_style="none"))
    return path
