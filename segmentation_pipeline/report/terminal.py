"""A published snapshot, in a few lines for the terminal."""

import datetime as dt
from collections.abc import Callable

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from segmentation_pipeline.interpretation.outcomes import headline_level
from segmentation_pipeline.interpretation.rounding import percent, plain_number
from segmentation_pipeline.storage.store import Store

SHOWN = 5  # warnings and left-out columns; the tables have the rest


def print_snapshot(console: Console, store: Store, date: dt.date) -> None:
    def read(name: str) -> pd.DataFrame:
        return store.read(name, date).to_pandas()

    def say(line: str, style: str = "") -> None:
        console.print(_plain(line, style), soft_wrap=True)

    summary, columns, checks = read("summary").iloc[0], read("columns"), read("quality")
    say(
        f"\n{date}: {summary.rows_segmented:,} customers in {summary.k} segments, "
        f"by {summary.algorithm}",
        "bold",
    )
    console.print(_segments(read("segments"), read("outcomes")))
    say(summary.verdict)
    if summary.decision != "first":
        verb = "Kept" if summary.decision == "kept" else "Refitted"
        say(f"{verb} the model of {summary.inherits_from}. {summary.decision_reason}")
    for role, label in (("outcome", "Held out"), ("ignored", "Ignored")):
        if names := columns.loc[columns["role"] == role, "column"].tolist():
            more = f" and {len(names) - SHOWN} more" if len(names) > SHOWN else ""
            say(f"{label}: {', '.join(names[:SHOWN])}{more}.")
    for check in checks[~checks["passed"]].head(SHOWN).fillna("").itertuples():
        say(
            f"Warning: {check.column or check.check.replace('_', ' ')}: {check.observed}.", "yellow"
        )


def _segments(segments: pd.DataFrame, outcomes: pd.DataFrame) -> Table:
    shown = {
        "customers": [f"{count:,}" for count in segments["customers"]],
        "share": [percent(share) for share in segments["share"]],
        "stability": [f"{value:.2f}" for value in segments["stability"]],
    } | _first_outcome(segments, outcomes)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("id", justify="right")
    table.add_column("segment", overflow="fold")
    for title in shown:
        table.add_column(_plain(title), justify="right", max_width=16, overflow="fold")
    for row in zip(segments["segment_id"], segments["segment_name"], *shown.values(), strict=True):
        table.add_row(*(_plain(str(cell)) for cell in row))
    return table


def _first_outcome(segments: pd.DataFrame, outcomes: pd.DataFrame) -> dict[str, list[str]]:
    if outcomes.empty:
        return {}
    name = outcomes["outcome"].iloc[0]
    rows = outcomes[outcomes["outcome"] == name]
    show: Callable[[float], str] = plain_number
    if rows["level"].notna().any():
        weights = rows["segment_id"].map(segments.set_index("segment_id")["share"])
        level = headline_level((rows["value"] * weights).groupby(rows["level"]).sum().to_dict())
        name, rows, show = f"{name}: {level}", rows[rows["level"] == level], percent
    values = segments["segment_id"].map(rows.set_index("segment_id")["value"])
    return {name: ["" if pd.isna(value) else show(value) for value in values]}


def _plain(text: str, style: str = "") -> Text:
    """Users' text is neither markup nor a terminal's escape codes."""
    return Text("".join(c if c.isprintable() or c == "\n" else " " for c in text), style)
