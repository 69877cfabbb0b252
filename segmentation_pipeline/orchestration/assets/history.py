"""The published model, and the only assets that compare one snapshot with another."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
import pandas as pd

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.history.inheritance import inherit_or_refit
from segmentation_pipeline.history.matching import Membership
from segmentation_pipeline.history.tables import columns_table
from segmentation_pipeline.history.transitions import Transition
from segmentation_pipeline.interpretation.names import name_segments
from segmentation_pipeline.orchestration.assets.declaring import WorkArea, as_table, snapshot_asset
from segmentation_pipeline.orchestration.project import snapshots
from segmentation_pipeline.prediction.assigning import assignments_table
from segmentation_pipeline.prediction.drift import drift_table
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.selection.selecting import Selection

WHO_IS_WHERE = {"assignments": dg.AssetIn(metadata={"columns": ["customer_id", "segment_id"]})}


@snapshot_asset("history")
def segmentation(
    clean_customers: Customers, encoder: Encoder, selected_models: Selection, work: WorkArea
) -> dg.Output[Segmentation]:
    """The model to publish, inherited or refitted, with a permanent id for each segment."""
    decided = inherit_or_refit(
        clean_customers, encoder, selected_models, work.source, work.store, name_segments
    )
    work.stage_model(decided)
    metadata = {"decision": decided.decision, "because": decided.decision_reason}
    advice = {"refit advised": decided.refit_advice} if decided.refit_advice else {}
    return dg.Output(decided, metadata=metadata | advice)


@snapshot_asset("history")
def assignments(clean_customers: Customers, segmentation: Segmentation) -> dg.Output[pd.DataFrame]:
    """Every customer's segment, with confidence, runner-up and an outlier flag."""
    table = assignments_table(segmentation, segmentation.view(clean_customers))
    return dg.Output(table, metadata={"outliers": int(table["is_outlier"].sum())})


@snapshot_asset("history")
def columns(segmentation: Segmentation) -> pd.DataFrame:
    """Each input column's role, whether the published model uses it, and why."""
    return columns_table(segmentation)


@snapshot_asset("history", ins=WHO_IS_WHERE)
def migrations(
    clean_customers: Customers,
    segmentation: Segmentation,
    assignments: pd.DataFrame,
    work: WorkArea,
) -> dg.Output[pd.DataFrame]:
    """How many customers moved between segments since the snapshot before, and why."""
    now = Membership.of(segmentation, assignments)
    table = Transition.into(work.store, now, clean_customers).migrations()
    return dg.Output(table, metadata=migration_figures(table))


def migration_figures(table: pd.DataFrame) -> dict[str, Any]:
    return {cause: int(n) for cause, n in table.groupby("cause")["customers"].sum().items()}


@snapshot_asset("history", ins=WHO_IS_WHERE)
def lineage(
    clean_customers: Customers,
    segmentation: Segmentation,
    assignments: pd.DataFrame,
    work: WorkArea,
) -> dg.Output[pd.DataFrame]:
    """Which segments continued, split, merged, appeared or retired."""
    now = Membership.of(segmentation, assignments)
    table = Transition.into(work.store, now, clean_customers).lineage()
    return dg.Output(table, metadata=lineage_figures(table))


def lineage_figures(table: pd.DataFrame) -> dict[str, Any]:
    return {"links": as_table(table)}


@snapshot_asset(
    "history",
    dagster_type=dg.PythonObjectDagsterType(pd.DataFrame),
    check_specs=[
        dg.AssetCheckSpec(
            "no_column_drifted",
            asset="drift",
            description="No column's distribution has shifted since the nearest snapshot.",
            partitions_def=snapshots,
        )
    ],
)
def drift(
    clean_customers: Customers, segmentation: Segmentation, work: WorkArea
) -> Iterator[dg.Output | dg.AssetCheckResult]:
    """Each column's population stability index against the snapshot that this one inherits from."""
    parent = segmentation.inherits_from
    there = parent and work.store.has_snapshot(parent)
    before = Segmentation.load(work.store, parent).histograms if parent and there else ()
    table = drift_table(before, clean_customers.as_inherited())
    yield dg.Output(table)
    drifted = table[table["drifted"].astype(bool)]
    told = f"Drifted since {parent}: {', '.join(drifted['column'])}."
    yield dg.AssetCheckResult(
        description=None if drifted.empty else told,
        passed=drifted.empty,
        severity=dg.AssetCheckSeverity.WARN,
        metadata={} if drifted.empty else {"message": told, "drifted": as_table(drifted)},
    )
