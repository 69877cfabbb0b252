"""The report: one HTML file that needs nothing else, and its charts as PNG files beside it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from upath import UPath

from segmentation_pipeline.report import data_notes
from segmentation_pipeline.report.backtest import Backtest
from segmentation_pipeline.report.charts import sweeps
from segmentation_pipeline.report.charts.bars import shap_chart
from segmentation_pipeline.report.charts.canvas import Chart
from segmentation_pipeline.report.charts.maps import map_chart
from segmentation_pipeline.report.cloud import cloud_data
from segmentation_pipeline.report.colouring import by_cluster, by_segment
from segmentation_pipeline.report.draft import summary_lines
from segmentation_pipeline.report.heat_map import heat_map
from segmentation_pipeline.report.outcomes import headline_outcomes
from segmentation_pipeline.report.rendering import render
from segmentation_pipeline.report.snapshot import Snapshot
from segmentation_pipeline.report.timeline import timeline
from segmentation_pipeline.report.top_columns import algorithm_bars, top_column_charts
from segmentation_pipeline.report.worth import Worth
from segmentation_pipeline.selection.polishing import label_customers
from segmentation_pipeline.storage.files import write_bytes

TABLES_READ = (
    "assignments", "backtest", "candidates", "columns", "drift", "embeddings", "importances",
    "lineage", "migrations", "outcomes", "profiles", "quality", "rejected_rows", "segments",
)  # fmt: skip
OUTCOMES = 6  # on a card; the `outcomes` table has them all
DRIVERS = 3  # columns named on a card


@dataclass(frozen=True)
class Report:
    page: str
    charts: list[Chart]  # in the order that the page shows them

    def save(self, path: UPath) -> None:
        for stale in path.parent.glob("*.png"):
            stale.unlink()
        for chart in self.charts:
            write_bytes(path.with_name(f"{chart.name}.png"), chart.png)
        write_bytes(path, self.page.encode())


def build_report(snapshot: Snapshot) -> Report:
    return Report(*render(_contents(snapshot)))


def _contents(snapshot: Snapshot) -> Mapping[str, Any]:
    """All that the templates may show. Nothing in it holds a customer's id."""
    tables, segmentation, seed = snapshot.tables, snapshot.segmentation, snapshot.seed
    segments, candidates = tables.read("segments"), tables.read("candidates")
    rejected = tables.read("rejected_rows", ["row", "reason"])
    importances = tables.read("importances").sort_values("rank", kind="stable")
    shap = importances[importances["method"] == "shap"]
    overall = shap[shap["segment_id"].isna()]
    drivers = shap[(shap["rank"] <= DRIVERS) & (shap["importance"] > 0)].groupby("segment_id")

    sample = tables.sample(seed)
    shown, colouring = snapshot.customers.take(sample.rows), by_segment(segments, sample)
    once = snapshot.segmentation.encoder.counted_once(segmentation.view(shown))
    labelled = label_customers(snapshot.selection, shown, snapshot.encoder)
    models = [by_cluster(name, labels, colouring, sample) for name, labels in labelled.items()]
    summary = next(snapshot.summary.itertuples())
    outcome_columns = snapshot.customers.having("outcome")
    return {
        "date": snapshot.date,
        "refit_advice": segmentation.refit_advice,
        "keeps_own": segmentation.keeps_own
        and segmentation.histograms != segmentation.fit.histograms,
        "fitted_on": segmentation.fit.date,
        "summary": summary,
        "worth": Worth.of(summary, segments),
        "draft": list(summary_lines(snapshot.comparison)) if snapshot.is_draft else None,
        "comparison": snapshot.comparison,
        "segments": {row.segment_id: row for row in segments.itertuples()},
        "outcomes": headline_outcomes(tables.read("outcomes"))[:OUTCOMES],
        "backtest": Backtest.of(tables.read("backtest")),
        "drivers": {int(segment): own["column"].tolist() for segment, own in drivers},
        "heat_map": heat_map(
            tables.read("profiles"), overall["column"].tolist(), segmentation.columns
        ),
        "top_columns": top_column_charts(once, colouring, importances),
        "shap": shap_chart(overall),
        "forest_score": overall["validation_score"].max(),
        "shown": len(shown),
        "maps": [
            map_chart(name, title, tables.places(prefix, "xy", sample.rows), colouring)
            for name, title, prefix in (("pca", "PCA", "pca"), ("tsne", "t-SNE", "tsne2"))
        ],
        "cloud": cloud_data(tables.places("tsne3", "xyz", sample.rows), [colouring, *models]),
        "candidates": list(candidates.itertuples()),
        "separated": outcome_columns[0].name if outcome_columns else None,
        "elbow": sweeps.elbow_chart(candidates),
        "silhouette": sweeps.silhouette_chart(candidates),
        "calinski_harabasz": sweeps.calinski_harabasz_chart(candidates),
        "k_distance": sweeps.k_distance_chart(snapshot.dbscan.curve, candidates),
        "reachability": sweeps.reachability_chart(snapshot.optics.curve),
        "models": algorithm_bars(
            snapshot.encoder.counted_once(shown), colouring, models, snapshot.encoder.used, seed
        ),
        "checks": data_notes.check_results(tables.read("quality")),
        "columns": list(tables.read("columns").itertuples()),
        "set_aside": data_notes.rows_set_aside(rejected),
        "timeline": timeline(snapshot, segments),
    }
