"""A published snapshot, in a few lines for the terminal."""

import datetime as dt
import shlex
from collections.abc import Iterator

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from segmentation_pipeline.columns import SUMMED_UP, Reason
from segmentation_pipeline.interpretation.rounding import percent
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.quality.file_checks import LINES_READ
from segmentation_pipeline.report.backtest import Backtest
from segmentation_pipeline.report.outcomes import headline_outcomes
from segmentation_pipeline.report.remembered import pin_lines
from segmentation_pipeline.report.worth import Worth
from segmentation_pipeline.spelling import printable
from segmentation_pipeline.storage.store import Store

SHOWN = 5  # warnings and left-out columns; the tables have the rest


def print_period(console: Console, store: Store, date: dt.date) -> None:
    """One line, for a period that a later one of the same order list follows."""
    summary = store.read("summary", date).to_pandas().iloc[0]
    model = "" if summary.decision == "first" else f" Model {summary.decision}."
    line = f"{date}: {summary.rows_segmented:,} customers in {summary.k} segments.{model}"
    console.print(_plain(line), soft_wrap=True)


def print_snapshot(console: Console, store: Store, date: dt.date, is_draft: bool = False) -> None:
    def read(name: str) -> pd.DataFrame:
        return store.read(name, date).to_pandas()

    def say(line: str, style: str = "") -> None:
        console.print(_plain(line, style), soft_wrap=True)

    summary, checks = read("summary").iloc[0], read("quality")
    say(
        f"\n{'Draft of ' * is_draft}{date}: {summary.rows_segmented:,} customers in "
        f"{summary.k} segments, by {summary.algorithm}",
        "bold",
    )
    if worth := Worth.of(summary, read("segments")):
        say(worth.headline)
    console.print(_segments(summary, read("segments"), read("outcomes")))
    if worth and worth.loss:
        say(worth.loss)
    if summary.rows_filtered:
        why = "--where" if pd.notna(summary["filter"]) else "erasure"
        say(f"Left out by {why}: {summary.rows_filtered:,} rows.")
    say(summary.verdict)
    if backtest := Backtest.of(read("backtest")):
        say(f"{backtest.verdict} {backtest.headline}")
    for line in checks.loc[checks["check"] == LINES_READ.name, "observed"]:
        say(f"Orders: {line}.")
    model = Segmentation.load(store, date)
    if model.keeps_own:
        say("Model kept: the snapshot has the one that it had before.")
    elif model.decision != "first":
        say(f"Model {model.decision}. {model.decision_reason}")
    if model.refit_advice:
        say(f"A refit is advised. {model.refit_advice} To refit, run it with --refit.", "yellow")
    for role, label in (("outcome", "Held out"), ("ignored", "Ignored")):
        if names := [c.name for c in model.columns if c.role == role and c.reason not in SUMMED_UP]:
            say(f"{label}: {_some(names)}.")
    if sensitive := [column.name for column in model.columns if column.reason == Reason.SENSITIVE]:
        say(f"Sensitive, so profiled and not clustered on: {_some(sensitive)}.")
    if not model.has_ids:
        say(_numbered_rows(model), "yellow")
    for line in () if is_draft else pin_lines(store, date):
        say(line)
    for line in _warnings(model, checks, read("drift"), read("migrations")):
        say(line, "yellow")


def _numbered_rows(model: Segmentation) -> str:
    keys = [c for c in model.columns if c.unique and c.reason in (Reason.EMAILS, Reason.IDENTIFIER)]
    key = min(keys, key=lambda column: column.reason != Reason.EMAILS, default=None)
    remedy = (
        f"--id {shlex.quote(key.name)} lets them be followed, and stores that column."
        if key
        else "Name one with --id."
    )
    return (
        "There is no id column, so rows are numbered: customers cannot be followed from one "
        f"snapshot to the next, and results join to this file only by row. {remedy}"
    )


def _warnings(
    model: Segmentation, checks: pd.DataFrame, drift: pd.DataFrame, migrations: pd.DataFrame
) -> Iterator[str]:
    for check in checks[~checks["passed"]].head(SHOWN).fillna("").itertuples():
        yield f"Warning: {check.column or check.check.replace('_', ' ')}: {check.observed}."
    drifted = drift[drift["drifted"]].sort_values("psi", ascending=False, kind="stable")
    if len(drifted):
        figures = [f"{row.column} (PSI {row.psi:.2f})" for row in drifted.itertuples()]
        yield f"Drifted since {model.inherits_from}: {_some(figures)}."
    if len(migrations) and migrations["cause"].isin(["joined", "left"]).all():
        yield "Warning: no id is in the snapshot before, so everyone counts as having joined."
    for gone in model.vanished[:SHOWN]:
        yield (
            f'Warning: the name of segment {gone.segment_id} says "{gone.level}", which no '
            f"customer has in {gone.column} any more. Rename it under [names]."
        )
    for segment in model.segments:
        if segment.id > model.ids_seen and (given := model.given_names.get(segment.id)):
            yield (
                f'Segment {segment.id} is new in this run, and takes the name "{given}" from '
                f'[names]. Check that it fits: its own would be "{segment.name}".'
            )


def _some(items: list[str]) -> str:
    return ", ".join(items[:SHOWN]) + (f" and {len(items) - SHOWN} more" if items[SHOWN:] else "")


def segment_columns(
    summary: pd.Series, segments: pd.DataFrame, outcomes: pd.DataFrame
) -> dict[str, list[str]]:
    worth = Worth.of(summary, segments)
    return {
        "customers": [f"{count:,}" for count in segments["customers"]],
        "share": [percent(share) for share in segments["share"]],
        **({f"of {worth.title}": [percent(s) for s in segments["value_share"]]} if worth else {}),
        "stability": [f"{value:.2f}" for value in segments["stability"]],
    } | _first_outcome(segments, outcomes)


def _segments(summary: pd.Series, segments: pd.DataFrame, outcomes: pd.DataFrame) -> Table:
    shown = segment_columns(summary, segments, outcomes)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("id", justify="right")
    table.add_column("segment", overflow="fold")
    for title in shown:
        table.add_column(_plain(title), justify="right", max_width=16, overflow="fold")
    for row in zip(segments["segment_id"], segments["segment_name"], *shown.values(), strict=True):
        table.add_row(*(_plain(str(cell)) for cell in row))
    return table


def _first_outcome(segments: pd.DataFrame, outcomes: pd.DataFrame) -> dict[str, list[str]]:
    return {
        outcome.title: [outcome.of(segment) for segment in segments["segment_id"]]
        for outcome in headline_outcomes(outcomes)[:1]
    }


def _plain(text: str, style: str = "") -> Text:
    """Users' text is neither markup nor a terminal's escape codes."""
    return Text("\n".join(map(printable, text.split("\n"))), style)
