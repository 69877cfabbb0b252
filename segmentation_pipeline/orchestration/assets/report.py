"""The page that people read."""

from collections.abc import Iterable

import dagster as dg

from segmentation_pipeline.clustering.model import Sweep
from segmentation_pipeline.columns import Unwanted
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.orchestration.assets.declaring import WorkArea, snapshot_asset
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.report.charts.canvas import Chart
from segmentation_pipeline.report.page import TABLES_READ, write_report
from segmentation_pipeline.report.snapshot import Snapshot, Tables
from segmentation_pipeline.selection.selecting import Selection


def as_pictures(charts: Iterable[Chart | None]) -> dict[str, dg.MetadataValue]:
    """Metadata that the UI shows as pictures. A chart's name holds none of the users' text."""
    return {
        chart.name: dg.MetadataValue.md(f"![{chart.name}]({chart.data_uri})")
        for chart in charts
        if chart
    }


@snapshot_asset("report", deps=TABLES_READ)
def report(
    clean_customers: Customers,
    segmentation: Segmentation,
    selected_models: Selection,
    encoder: Encoder,
    sweep_dbscan: Sweep,
    sweep_optics: Sweep,
    work: WorkArea,
) -> dg.MaterializeResult:
    """One HTML file that explains the segments, with its charts as PNG files beside it."""
    snapshot = Snapshot(
        tables=Tables(work.table),
        store=work.store,
        customers=clean_customers,
        segmentation=segmentation,
        selection=selected_models,
        encoder=encoder,
        dbscan=sweep_dbscan,
        optics=sweep_optics,
        seed=work.seed,
        unwanted=Unwanted.of(work.settings.columns.ignore, segmentation.columns),
    )
    charts = write_report(snapshot, work.staged.report(work.date))
    published_as = {"published as": dg.MetadataValue.path(str(work.store.report(work.date)))}
    return dg.MaterializeResult(metadata=published_as | as_pictures(charts))
