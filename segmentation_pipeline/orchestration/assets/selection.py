"""The choice among the candidates."""

import dagster as dg
import pandas as pd

from segmentation_pipeline.clustering.model import Sweep
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.features.points import Features
from segmentation_pipeline.interpretation.outcomes import outcome_separation
from segmentation_pipeline.orchestration.assets.declaring import WorkArea, as_table, snapshot_asset
from segmentation_pipeline.orchestration.assets.report import as_pictures
from segmentation_pipeline.orchestration.assets.sweeps import SWEEP_INS
from segmentation_pipeline.report.charts.sweeps import elbow_chart
from segmentation_pipeline.selection.polishing import model_labels_table, polish_models
from segmentation_pipeline.selection.selecting import Selection, select_models


@snapshot_asset("selection", ins=SWEEP_INS)
def selected_models(
    clean_customers: Customers,
    encoder: Encoder,
    features_euclidean: Features,
    features_cosine: Features,
    features_mixed: Features,
    work: WorkArea,
    **sweeps: Sweep,
) -> dg.Output[Selection]:
    """The best model of each algorithm, polished on all rows, and the champion among them."""
    spaces = {each.space: each for each in (features_euclidean, features_cosine, features_mixed)}
    selection = select_models([sweeps[name] for name in SWEEP_INS], spaces, encoder, work.settings)
    champion = selection.champion
    metadata = {"champion": champion.reason, "verdict": champion.verdict.sentence}
    return dg.Output(polish_models(selection, clean_customers, encoder), metadata=metadata)


@snapshot_asset("selection")
def candidates(clean_customers: Customers, selected_models: Selection) -> dg.Output[pd.DataFrame]:
    """Every model tried, with its scores and the reason it won or lost."""
    searched = clean_customers.take(selected_models.rows)
    separations = [outcome_separation(searched, labels) for labels in selected_models.labels]
    table = selected_models.candidates.assign(outcome_separation=separations)
    best = table.loc[table["selected"], ["algorithm", "k", "common_silhouette", "reason"]]
    elbow = as_pictures([elbow_chart(table)])
    return dg.Output(table, metadata={"selected": as_table(best)} | elbow)


@snapshot_asset("selection")
def model_labels(
    clean_customers: Customers, encoder: Encoder, selected_models: Selection
) -> pd.DataFrame:
    """Every customer's cluster under each algorithm's selected model."""
    return model_labels_table(selected_models, clean_customers, encoder)
