"""What each sheet of the workbook holds. No customer's id is read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.interpretation.phrases import Wording, is_calendar_year
from segmentation_pipeline.interpretation.profiles import Figures
from segmentation_pipeline.interpretation.rounding import percent
from segmentation_pipeline.report.ladder import Ladder
from segmentation_pipeline.report.outcomes import Outcome
from segmentation_pipeline.report.workbook import ABOVE, BELOW, Entry, Sheet
from segmentation_pipeline.report.worth import Worth

PROFILE_ROWS = 1_000  # the `profiles` table has the rest
MARKED_LIFT = 1.25  # or its inverse
MARKED_GAP = 0.05  # a share must also be this far from the overall one
NAME, FIGURE, TEXT = 44, 14, 90  # widths, in characters


def summary_sheet(
    summary: Any,
    date: object,
    segments: Sequence[Any],
    worth: Worth | None,
    outcomes: list[Outcome],
) -> Sheet:
    headings = ["Segment", "Name", "Customers", "Share of customers"]
    headings += [f"Sum of {worth.title}", f"Share of {worth.title}"] if worth else []
    headings += [*(outcome.label for outcome in outcomes), "Stability", "What sets it apart"]
    rows = [
        [
            Entry(each.segment_id, "plain"),
            Entry(each.segment_name),
            Entry(each.customers),
            Entry(each.share, "share"),
            *([Entry(each.value_total), Entry(each.value_share, "share")] if worth else []),
            *(_outcome_cell(outcome, outcome.value(each.segment_id)) for outcome in outcomes),
            Entry(each.stability, "score"),
            Entry(each.description),
        ]
        for each in segments
    ]
    title = f"{summary.rows_segmented:,} customers in {summary.k} segments, {date}"
    notes = [*([worth.headline] if worth else []), summary.verdict]
    widths = [11, NAME, *[FIGURE] * (len(headings) - 3), TEXT]
    return Sheet("Summary", title, notes, widths, headings, rows)


def _outcome_cell(outcome: Outcome, value: float) -> Entry:
    return Entry(value, "share" if outcome.is_rate else "number")


def profiles_sheet(
    figures: Figures, ranked: Sequence[str], segments: Sequence[Any], sample: Customers
) -> Sheet:
    """A row for each mean or level, with the columns that matter most at the top."""
    wording, ids = Wording(sample), [each.segment_id for each in segments]
    dates = {column.name for column in sample.columns if column.kind == "date"}
    places = {name: at for at, name in enumerate(ranked)}
    names = sorted(figures, key=lambda name: places.get(name, np.inf))
    listed = [(name, level, own) for name in names for level, own in figures[name].items()]

    rows = []
    for name, level, own in listed[:PROFILE_ROWS]:
        overall = own.overall
        is_year = level is None and is_calendar_year(name, overall)
        kind = "plain" if is_year else "number" if level is None else "share"
        what = level if level is not None else "Average days ago" if name in dates else "Average"
        values = [own.values.get(each, np.nan) for each in ids]
        cells = [Entry(value, kind, _fill(value, overall, kind)) for value in values]
        rows.append([Entry(wording.column(name)), Entry(what), Entry(overall, kind), *cells])
    notes = ["Purple is well above all customers, and grey well below."]
    if len(listed) > PROFILE_ROWS:
        notes.append(f"These are the first {PROFILE_ROWS:,} rows. The profiles table has all.")
    named = [f"{each.segment_id}. {each.segment_name}" for each in segments]
    headings = ["Column", "Level or measure", "All customers", *named]
    widths = [34, 28, FIGURE, *[22] * len(named)]
    return Sheet("Profiles", "Each segment beside all customers", notes, widths, headings, rows)


def _fill(value: float, overall: float, kind: str) -> str | None:
    if not (overall > 0 and value >= 0) or (kind == "share" and abs(value - overall) < MARKED_GAP):
        return None
    lift = value / overall
    return ABOVE if lift >= MARKED_LIFT else BELOW if lift <= 1 / MARKED_LIFT else None


def ladder_sheet(ladder: Ladder, worth: Worth | None) -> Sheet:
    outcomes = [ladder.outcome] if ladder.outcome else []
    headings = ["Segments", "Published", "Group", "Name", "Customers", "Share of customers"]
    headings += [f"Share of {worth.title}"] if worth else []
    headings += [*(outcome.label for outcome in outcomes), "Stability"]
    headings += ["With one fewer, mostly in", "Its customers' published segments"]
    rows = [
        [
            Entry(k, fill=ABOVE if k == ladder.k else None),
            Entry("Yes" if k == ladder.k else None),
            Entry(cluster.number, "plain"),
            Entry(cluster.name),
            Entry(cluster.customers),
            Entry(cluster.share, "share"),
            *([Entry(cluster.value_share, "share")] if worth else []),
            *(_outcome_cell(outcome, cluster.outcome) for outcome in outcomes),
            Entry(cluster.stability, "score"),
            Entry(cluster.parent),
            Entry(", ".join(f"{percent(share)} in {each}" for each, share in cluster.told_sources)),
        ]
        for k, clusters in ladder.rungs.items()
        for cluster in sorted(clusters, key=lambda each: each.number)
    ]
    notes = ["The best cut into each number of segments. To publish one, run with --k."]
    widths = [12, 12, 9, NAME, *[FIGURE] * (len(headings) - 6), NAME, 34]
    return Sheet("Ladder", "With fewer or more segments", notes, widths, headings, rows)
