"""The report: one HTML file that needs nothing else, with its charts and a workbook beside it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from upath import UPath

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.headers.labels import spelt_out
from segmentation_pipeline.history.alternatives import rung_members
from segmentation_pipeline.interpretation.descriptions import segment_facts
from segmentation_pipeline.interpretation.groups import SegmentSample
from segmentation_pipeline.interpretation.phrases import Wording
from segmentation_pipeline.interpretation.profiles import figures_of
from segmentation_pipeline.report import data_notes, sheets
from segmentation_pipeline.report.backtest import Backtest
from segmentation_pipeline.report.charts import sweeps
from segmentation_pipeline.report.charts.bars import shap_chart
from segmentation_pipeline.report.charts.canvas import Chart
from segmentation_pipeline.report.charts.maps import map_chart
from segmentation_pipeline.report.cloud import cloud_data
from segmentation_pipeline.report.colouring import by_cluster, by_segment
from segmentation_pipeline.report.draft import summary_lines
from segmentation_pipeline.report.heat_map import heat_map
from segmentation_pipeline.report.ladder import Ladder, build_ladder
from segmentation_pipeline.report.outcomes import Outcome, headline_outcomes
from segmentation_pipeline.report.rendering import render
from segmentation_pipeline.report.rule_text import rule_query
from segmentation_pipeline.report.snapshot import Snapshot
from segmentation_pipeline.report.timeline import timeline
from segmentation_pipeline.report.top_columns import algorithm_bars, top_column_charts
from segmentation_pipeline.report.workbook import workbook
from segmentation_pipeline.report.worth import Worth
from segmentation_pipeline.selection.polishing import label_customers
from segmentation_pipeline.storage.files import write_bytes

TABLES_READ = (
    "alternatives", "assignments", "backtest", "candidates", "columns", "drift", "embeddings",
    "importances", "lineage", "migrations", "outcomes", "profiles", "quality", "rejected_rows",
    "segments",
)  # fmt: skip
WORKBOOK = "segments.xlsx"
OUTCOMES = 6  # on a card; the `outcomes` table has them all
DRIVERS = 3  # columns named for each segment


@dataclass(frozen=True)
class Report:
    page: str
    charts: list[Chart]  # in the order that the page shows them
    workbook: bytes

    def save(self, path: UPath) -> None:
        for stale in path.parent.glob("*.png"):
            stale.unlink()
        for chart in self.charts:
            write_bytes(path.with_name(f"{chart.name}.png"), chart.png)
        write_bytes(path.with_name(WORKBOOK), self.workbook)
        write_bytes(path, self.page.encode())


def build_report(snapshot: Snapshot) -> Report:
    """Nothing that the templates or the sheets are given holds a customer's id."""
    tables, segmentation = snapshot.tables, snapshot.segmentation
    segments, profiles = tables.read("segments"), figures_of(tables.read("profiles"))
    importances = tables.read("importances").sort_values("rank", kind="stable")
    is_overall = (importances["method"] == "shap") & importances["segment_id"].isna()
    ranked = importances.loc[is_overall, "column"].tolist()
    drawn = tables.sample(snapshot.seed)
    sample = segmentation.view(snapshot.customers.take(drawn.rows))
    story = _story(snapshot, segments)
    contents = {
        **story,
        **_pictures(snapshot, segments, importances, drawn, Wording(sample)),
        **_data(snapshot, segments),
        "heat_map": heat_map(profiles, ranked, sample),
    }
    rows = list(story["segments"].values())
    book = [
        sheets.summary_sheet(
            story["summary"], snapshot.date, rows, story["worth"], story["outcomes"]
        ),
        sheets.profiles_sheet(profiles, ranked, rows, sample),
        sheets.ladder_sheet(story["ladder"], story["worth"]),
    ]
    return Report(*render(contents), workbook(book, snapshot.date))


def _story(snapshot: Snapshot, segments: pd.DataFrame) -> Mapping[str, Any]:
    """Who the segments are, what they are worth, and how they came about."""
    tables, segmentation = snapshot.tables, snapshot.segmentation
    seen, ids = segmentation.view(snapshot.customers), tables.segment_ids
    summary = next(snapshot.summary.itertuples())
    worth, outcomes = (
        Worth.of(summary, segments),
        headline_outcomes(tables.read("outcomes"))[:OUTCOMES],
    )
    return {
        "date": snapshot.date,
        "summary": summary,
        "segments": {row.segment_id: row for row in segments.itertuples()},
        "facts": segment_facts(seen, ids, segmentation.encoder.used),
        "worth": worth and replace(worth, title=" ".join(spelt_out(worth.title))),
        "outcomes": outcomes,
        "ladder": _ladder(
            snapshot, next(iter(outcomes), None), summary.value_column if worth else None
        ),
        "backtest": Backtest.of(tables.read("backtest")),
        "draft": list(summary_lines(snapshot.comparison)) if snapshot.is_draft else None,
        "comparison": snapshot.comparison,
        "timeline": timeline(snapshot, segments),
        "refit_advice": segmentation.refit_advice,
        "is_kept": snapshot.is_kept,
        "fitted_on": segmentation.fit.date,
        "pin": segmentation.fit.recipe.select,
    }


def _ladder(snapshot: Snapshot, outcome: Outcome | None, value_column: str | None) -> Ladder:
    tables, k = snapshot.tables, len(snapshot.segmentation.segments)
    others = [rung for rung in snapshot.selection.ladder if rung.model.k != k]
    placed = rung_members(others, snapshot.customers, snapshot.encoder)
    members = {rung.model.k: own for rung, (own, _) in zip(others, placed, strict=True)}
    seen = snapshot.segmentation.view(snapshot.customers)
    return build_ladder(
        tables.read("alternatives"), members | {k: tables.segment_ids}, seen, outcome, value_column
    )


def _pictures(
    snapshot: Snapshot,
    segments: pd.DataFrame,
    importances: pd.DataFrame,
    sample: SegmentSample,
    wording: Wording,
) -> Mapping[str, Any]:
    """The maps, and all that is for analysts."""
    tables, segmentation, seed = snapshot.tables, snapshot.segmentation, snapshot.seed
    candidates, shap = tables.read("candidates"), importances[importances["method"] == "shap"]
    overall = shap[shap["segment_id"].isna()]
    drivers = shap[(shap["rank"] <= DRIVERS) & (shap["importance"] > 0)].groupby("segment_id")
    shown, colouring = snapshot.customers.take(sample.rows), by_segment(segments, sample)
    once = segmentation.encoder.counted_once(segmentation.view(shown))
    labelled = label_customers(snapshot.selection, shown, snapshot.encoder)
    models = [by_cluster(name, labels, colouring, sample) for name, labels in labelled.items()]
    outcome_columns = snapshot.customers.having("outcome")
    published = sweeps.PublishedMark(
        len(segments), None if snapshot.is_kept else segmentation.fit.algorithm
    )
    of_sample = f", a sample of {len(shown):,}" if len(shown) < len(snapshot.customers) else ""
    return {
        "column_label": wording.column,
        "drivers": {int(s): list(map(wording.column, own["column"])) for s, own in drivers},
        "top_columns": top_column_charts(once, colouring, importances),
        "shap": shap_chart(overall.assign(column=overall["column"].map(wording.column))),
        "forest_score": overall["validation_score"].max(),
        "shown": len(shown),
        "maps": [
            map_chart(name, title + of_sample, tables.places(prefix, "xy", sample.rows), colouring)
            for name, title, prefix in (("pca", "PCA", "pca"), ("tsne", "t-SNE", "tsne2"))
        ],
        "cloud": cloud_data(tables.places("tsne3", "xyz", sample.rows), [colouring, *models]),
        "candidates": list(candidates.itertuples()),
        "separated": outcome_columns[0].name if outcome_columns else None,
        "elbow": sweeps.elbow_chart(candidates, published),
        "silhouette": sweeps.silhouette_chart(candidates, published),
        "calinski_harabasz": sweeps.calinski_harabasz_chart(candidates, published),
        "k_distance": sweeps.k_distance_chart(snapshot.dbscan.curve, candidates),
        "reachability": sweeps.reachability_chart(snapshot.optics.curve),
        "models": algorithm_bars(
            snapshot.encoder.counted_once(shown), colouring, models, snapshot.encoder.used, seed
        ),
    }


def _data(snapshot: Snapshot, segments: pd.DataFrame) -> Mapping[str, Any]:
    tables, seen = snapshot.tables, snapshot.segmentation.view(snapshot.customers)
    complete = _complete(seen, snapshot.segmentation.encoder.used)
    return {
        "queries": {
            row.segment_id: rule_query(row.rule_sql, snapshot.date, complete)
            for row in segments.itertuples()
        },
        "from_orders": seen.from_orders,
        "checks": data_notes.check_results(tables.read("quality")),
        "columns": list(tables.read("columns").itertuples()),
        "set_aside": data_notes.rows_set_aside(tables.read("rejected_rows", ["row", "reason"])),
    }


def _complete(customers: Customers, names: list[str]) -> set[str]:
    """Those without a null, as the `customers` table names them."""
    stored = customers.stored_names
    return {stored[name] for name in names if name in stored and not customers.values[name].hasnans}
