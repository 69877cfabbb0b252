"""The pipeline. Dagster's assets and `segment` both run exactly these stages."""

from collections.abc import Mapping
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from segmentation_pipeline.clustering.algorithms import ALGORITHMS, run_sweep
from segmentation_pipeline.clustering.model import Algorithm, Sweep
from segmentation_pipeline.columns import Unwanted
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.embedding.maps import embed_customers
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.features.fitting import fit_encoder
from segmentation_pipeline.features.points import Features, Space
from segmentation_pipeline.history.alternatives import alternatives_table
from segmentation_pipeline.history.checks import check_file
from segmentation_pipeline.history.comparison import Comparison, compare
from segmentation_pipeline.history.decision import require_keepable
from segmentation_pipeline.history.inheritance import inherit_or_refit
from segmentation_pipeline.history.matching import Membership
from segmentation_pipeline.history.tables import (
    columns_table,
    inherited_segments,
    segment_figures,
    summary_table,
)
from segmentation_pipeline.history.transitions import Transition
from segmentation_pipeline.ingest.roles.steering import column_weights, value_column
from segmentation_pipeline.interpretation import importance
from segmentation_pipeline.interpretation.descriptions import describe_segments
from segmentation_pipeline.interpretation.names import name_segments
from segmentation_pipeline.interpretation.outcomes import outcome_separation, outcomes_by_segment
from segmentation_pipeline.interpretation.profiles import profile_segments
from segmentation_pipeline.interpretation.rules import RULE_COLUMNS, segment_rules
from segmentation_pipeline.interpretation.worth import churn_level, segment_worth
from segmentation_pipeline.pipeline.backtesting import latest_backtest
from segmentation_pipeline.pipeline.stage import SnapshotRun, Stages
from segmentation_pipeline.prediction.assigning import assignments_table
from segmentation_pipeline.prediction.drift import drift_table
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.quality.checks import require_passed
from segmentation_pipeline.quality.cleaning import clean, rejected_rows_table, triage
from segmentation_pipeline.quality.file_checks import CheckedFile
from segmentation_pipeline.report.page import TABLES_READ, Report, build_report
from segmentation_pipeline.report.snapshot import Snapshot, Tables
from segmentation_pipeline.selection.polishing import model_labels_table, polish_models
from segmentation_pipeline.selection.selecting import Selection, select_models
from segmentation_pipeline.selection.sweep_scores import customary_scores
from segmentation_pipeline.storage.schemas import SUMMARY, TABLES

STAGES = Stages()
_SPACES: dict[Space, str] = {
    "euclidean": "Scaled numbers and one-hot categories.",
    "cosine": "The Euclidean rows, each scaled to length 1.",
    "mixed": "Scaled numbers and category codes.",
}
_ASSIGNED = ["assignments"]


@STAGES.add("ingest")
def raw_customers(run: SnapshotRun) -> CheckedFile:
    """The file, typed and checked. One that fails a blocking check is not stored."""
    file, kin = run.read_file()
    rows = triage(file.customers)
    findings = check_file(file, rows, kin, run.store, run.source.settings)
    require_passed(findings)
    require_keepable(kin, file.customers, run.source)
    value_column(file.customers, run.source.settings)  # a wrong name is told before the work
    return CheckedFile(file, rows, findings)


@STAGES.add("ingest")
def clean_customers(raw_customers: CheckedFile) -> Customers:
    """One row per customer: repeated rows counted once, and rows without an id set aside."""
    return clean(raw_customers.file.customers, raw_customers.triage)


@STAGES.add("ingest")
def quality(raw_customers: CheckedFile) -> pd.DataFrame:
    """The result of every check."""
    return pd.DataFrame(map(asdict, raw_customers.findings))


@STAGES.add("ingest")
def rejected_rows(raw_customers: CheckedFile) -> pd.DataFrame:
    """The rows that were set aside, and why."""
    return rejected_rows_table(raw_customers.file, raw_customers.triage)


@STAGES.add("features")
def encoder(clean_customers: Customers, run: SnapshotRun) -> Encoder:
    """How each column is imputed, tamed, scaled, weighted or pruned."""
    settings = run.source.settings
    return fit_encoder(clean_customers, settings, column_weights(clean_customers, settings))


def _add_space(space: Space) -> None:
    @STAGES.add("features", name=f"features_{space}", description=_SPACES[space])
    def features(clean_customers: Customers, encoder: Encoder, run: SnapshotRun) -> Features:
        return encoder.features(clean_customers, space, _seed(run))


def _add_sweep(algorithm: Algorithm) -> None:
    name, inputs = f"sweep_{algorithm.name}", {"features": f"features_{algorithm.space}"}

    @STAGES.add("sweeps", name=name, description=algorithm.description, inputs=inputs)
    def sweep(features: Features, run: SnapshotRun) -> Sweep:
        return run_sweep(algorithm.name, features, run.source.settings)


for _space in _SPACES:
    _add_space(_space)
for _algorithm in ALGORITHMS.values():
    _add_sweep(_algorithm)


_SWEPT = {name: name for name in STAGES if name.startswith(("features_", "sweep_"))}


def _swept(found: Mapping[str, Features | Sweep]) -> tuple[list[Sweep], dict[Space, Features]]:
    sweeps = [each for each in found.values() if isinstance(each, Sweep)]
    return sweeps, {each.space: each for each in found.values() if isinstance(each, Features)}


@STAGES.add("selection", inputs=_SWEPT)
def selected_models(
    clean_customers: Customers, encoder: Encoder, run: SnapshotRun, **swept: Features | Sweep
) -> Selection:
    """The best model of each algorithm, polished on more rows, and the champion among them."""
    selection = select_models(*_swept(swept), clean_customers, encoder, run.source.settings)
    return polish_models(selection, clean_customers, encoder)


@STAGES.add("selection", inputs=_SWEPT)
def candidates(
    clean_customers: Customers,
    selected_models: Selection,
    run: SnapshotRun,
    **swept: Features | Sweep,
) -> pd.DataFrame:
    """Every model tried, with its scores and the reason it won or lost."""
    searched = clean_customers.take(selected_models.rows)
    separations = [outcome_separation(searched, labels) for labels in selected_models.labels]
    scores = customary_scores(*_swept(swept), _seed(run))
    return selected_models.candidates.assign(outcome_separation=separations, **scores)


@STAGES.add("selection")
def model_labels(
    clean_customers: Customers, encoder: Encoder, selected_models: Selection
) -> pd.DataFrame:
    """Every customer's cluster under each algorithm's selected model."""
    return model_labels_table(selected_models, clean_customers, encoder)


@STAGES.add("history")
def segmentation(
    clean_customers: Customers, encoder: Encoder, selected_models: Selection, run: SnapshotRun
) -> Segmentation:
    """The model to publish, inherited or refitted, with a permanent id for each segment."""
    return inherit_or_refit(
        clean_customers, encoder, selected_models, run.source, run.store, name_segments
    )


@STAGES.add("history")
def customers(clean_customers: Customers, segmentation: Segmentation) -> pd.DataFrame:
    """The cleaned, typed columns that are used or profiled, as the published model reads them."""
    return segmentation.view(clean_customers).to_table()


@STAGES.add("history")
def assignments(clean_customers: Customers, segmentation: Segmentation) -> pd.DataFrame:
    """Every customer's segment, with confidence, runner-up and an outlier flag."""
    return assignments_table(segmentation, segmentation.view(clean_customers))


@STAGES.add("history")
def columns(segmentation: Segmentation) -> pd.DataFrame:
    """Each input column's role, whether the published model uses it, and why."""
    return columns_table(segmentation)


@STAGES.add("history", tables=_ASSIGNED)
def migrations(
    clean_customers: Customers, segmentation: Segmentation, run: SnapshotRun
) -> pd.DataFrame:
    """How many customers moved between segments since the snapshot before, and why."""
    return Transition.into(run.store, membership(segmentation, run), clean_customers).migrations()


@STAGES.add("history", tables=_ASSIGNED)
def lineage(
    clean_customers: Customers, segmentation: Segmentation, run: SnapshotRun
) -> pd.DataFrame:
    """Which segments continued, split, merged, appeared or retired."""
    return Transition.into(run.store, membership(segmentation, run), clean_customers).lineage()


@STAGES.add("history")
def drift(clean_customers: Customers, segmentation: Segmentation, run: SnapshotRun) -> pd.DataFrame:
    """Each column's population stability index against the snapshot that this one inherits from."""
    parent, store = segmentation.inherits_from, run.store
    there = parent and store.has_snapshot(parent)
    before = Segmentation.load(store, parent).histograms if parent and there else ()
    return drift_table(before, clean_customers.as_inherited())


@STAGES.add("embedding")
def embeddings(
    clean_customers: Customers, segmentation: Segmentation, run: SnapshotRun
) -> pd.DataFrame:
    """Every customer's place by PCA, and by t-SNE in 2-D and 3-D, under the published encoder."""
    return embed_customers(segmentation.view(clean_customers), segmentation.encoder, _seed(run))


@STAGES.add("interpretation", tables=_ASSIGNED)
def segments(
    clean_customers: Customers, segmentation: Segmentation, run: SnapshotRun
) -> pd.DataFrame:
    """Each segment's name, size, worth, stability, description and SQL rule."""
    seen, ids, used = segmentation.view(clean_customers), _ids(run), segmentation.encoder.used
    table = segment_figures(segmentation, seen, ids)
    table["description"] = table["segment_id"].map(describe_segments(seen, ids, used))
    inherited = inherited_segments(segmentation, run.store, RULE_COLUMNS)
    table = table.merge(segment_rules(seen, ids, used, _seed(run), inherited), "left", "segment_id")
    value = value_column(seen, run.source.settings)
    table = table.merge(segment_worth(seen, ids, value), "left", "segment_id")
    # A kept model can have a segment that nobody is in this time.
    table = table.fillna({"value_total": 0, "value_share": 0} if value else {})
    return table.fillna({"description": "No customer is in this segment.", "rule_sql": "1 = 0"})


@STAGES.add("interpretation", tables=_ASSIGNED)
def alternatives(
    clean_customers: Customers,
    encoder: Encoder,
    selected_models: Selection,
    segmentation: Segmentation,
    run: SnapshotRun,
) -> pd.DataFrame:
    """The best cut at each k from 2 to 8 beside the published one, and how they nest."""
    return alternatives_table(
        selected_models.ladder, clean_customers, encoder, segmentation, _ids(run), name_segments
    )


@STAGES.add("interpretation", tables=_ASSIGNED)
def profiles(
    clean_customers: Customers, segmentation: Segmentation, run: SnapshotRun
) -> pd.DataFrame:
    """How each segment differs from all customers, column by column."""
    return profile_segments(segmentation.view(clean_customers), _ids(run))


@STAGES.add("interpretation", tables=_ASSIGNED)
def importances(
    clean_customers: Customers, segmentation: Segmentation, run: SnapshotRun
) -> pd.DataFrame:
    """The columns that tell the segments apart: by variance, by a validated forest and by SHAP."""
    once = segmentation.encoder.counted_once(segmentation.view(clean_customers))
    return importance.importances(once, _ids(run), segmentation.encoder.used, _seed(run))


@STAGES.add("interpretation", tables=_ASSIGNED)
def outcomes(
    clean_customers: Customers, segmentation: Segmentation, run: SnapshotRun
) -> pd.DataFrame:
    """Each held-out outcome by segment, with an interval and lift."""
    seen, used = segmentation.view(clean_customers), segmentation.encoder.used
    return outcomes_by_segment(seen, _ids(run), used, _seed(run))


@STAGES.add("interpretation", tables=_ASSIGNED)
def backtest(
    raw_customers: CheckedFile, segmentation: Segmentation, run: SnapshotRun
) -> pd.DataFrame:
    """What each segment's customers did next, beside the RFM grid, where the input is orders."""
    return latest_backtest(raw_customers.file, segmentation, _ids(run), run)


@STAGES.add("report", tables=TABLES_READ)
def report(
    clean_customers: Customers,
    segmentation: Segmentation,
    selected_models: Selection,
    encoder: Encoder,
    sweep_dbscan: Sweep,
    sweep_optics: Sweep,
    run: SnapshotRun,
) -> Report:
    """One HTML file that explains the segments, with its charts as PNG files beside it."""
    snapshot = Snapshot(
        tables=Tables(run.table),
        store=run.store,
        customers=clean_customers,
        segmentation=segmentation,
        selection=selected_models,
        encoder=encoder,
        dbscan=sweep_dbscan,
        optics=sweep_optics,
        seed=_seed(run),
        summary=summary(clean_customers, segmentation, run),
        unwanted=Unwanted.of(run.source.settings.columns.ignore, segmentation.columns),
    )
    if run.is_draft:
        compared = comparison(segmentation, clean_customers, run)
        snapshot = replace(snapshot, is_draft=True, comparison=compared)
    return build_report(snapshot)


@STAGES.add("publishing", tables=["report", *(name for name in TABLES if name != SUMMARY.name)])
def summary(
    clean_customers: Customers, segmentation: Segmentation, run: SnapshotRun
) -> pd.DataFrame:
    """The snapshot in one row. Materializing it publishes all the others."""
    seen, settings = segmentation.view(clean_customers), run.source.settings
    value, churn = value_column(seen, settings), churn_level(seen)
    return summary_table(segmentation, len(run.table("rejected_rows", ["row"]))).assign(
        filter=settings.input.condition,
        value_column=value,
        lost_when=" is ".join(churn) if value and churn else None,
    )


def comparison(
    segmentation: Segmentation, customers: Customers, run: SnapshotRun
) -> Comparison | None:
    return compare(run.store, membership(segmentation, run), customers, run.source.digest)


def membership(segmentation: Segmentation, run: SnapshotRun) -> Membership:
    assigned = run.table("assignments", ["customer_id", "segment_id"])
    return Membership.of(segmentation, assigned.to_pandas())


def _ids(run: SnapshotRun) -> np.ndarray:
    return run.table("assignments", ["segment_id"])[0].to_numpy()


def _seed(run: SnapshotRun) -> int:
    return run.source.settings.sweep.seed
