"""What the segments are, and where their customers lie on the maps."""

import dagster as dg
import pandas as pd

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.embedding.maps import embed_customers
from segmentation_pipeline.history.tables import segment_figures
from segmentation_pipeline.interpretation import importance
from segmentation_pipeline.interpretation.descriptions import describe_segments
from segmentation_pipeline.interpretation.outcomes import outcomes_by_segment
from segmentation_pipeline.interpretation.profiles import profile_segments
from segmentation_pipeline.interpretation.rules import segment_rules
from segmentation_pipeline.orchestration.assets.declaring import (
    SEGMENT_IDS,
    WorkArea,
    as_table,
    snapshot_asset,
)
from segmentation_pipeline.prediction.segmentation import Segmentation


@snapshot_asset("embedding")
def embeddings(
    clean_customers: Customers, segmentation: Segmentation, work: WorkArea
) -> pd.DataFrame:
    """Every customer's place by PCA, and by t-SNE in 2-D and 3-D, under the published encoder."""
    return embed_customers(segmentation.view(clean_customers), segmentation.encoder, work.seed)


@snapshot_asset("interpretation", ins=SEGMENT_IDS)
def segments(
    clean_customers: Customers,
    segmentation: Segmentation,
    assignments: pd.DataFrame,
    work: WorkArea,
) -> dg.Output[pd.DataFrame]:
    """Each segment's name, size, stability, description and SQL rule."""
    ids, used = assignments["segment_id"].to_numpy(), segmentation.encoder.used
    table = segment_figures(segmentation, segmentation.view(clean_customers), ids)
    table["description"] = table["segment_id"].map(
        describe_segments(segmentation.view(clean_customers), ids, used)
    )
    table = table.merge(
        segment_rules(segmentation.view(clean_customers), ids, used, work.seed),
        "left",
        "segment_id",
    )
    # A kept model can have a segment that nobody is in this time.
    table = table.fillna({"description": "No customer is in this segment.", "rule_sql": "1 = 0"})
    shown = table[["segment_id", "segment_name", "customers", "share", "stability"]]
    return dg.Output(table, metadata={"segments": as_table(shown)})


@snapshot_asset("interpretation", ins=SEGMENT_IDS)
def profiles(
    clean_customers: Customers, segmentation: Segmentation, assignments: pd.DataFrame
) -> pd.DataFrame:
    """How each segment differs from all customers, column by column."""
    return profile_segments(
        segmentation.view(clean_customers), assignments["segment_id"].to_numpy()
    )


@snapshot_asset("interpretation", ins=SEGMENT_IDS)
def importances(
    clean_customers: Customers,
    segmentation: Segmentation,
    assignments: pd.DataFrame,
    work: WorkArea,
) -> dg.Output[pd.DataFrame]:
    """The columns that tell the segments apart: by variance, by a validated forest and by SHAP."""
    ids, used = assignments["segment_id"].to_numpy(), segmentation.encoder.used
    table = importance.importances(
        segmentation.encoder.counted_once(segmentation.view(clean_customers)), ids, used, work.seed
    )
    top = table[table["segment_id"].isna() & (table["rank"] <= 5)].drop(columns="segment_id")
    return dg.Output(table, metadata={"top columns": as_table(top)})


@snapshot_asset("interpretation", ins=SEGMENT_IDS)
def outcomes(
    clean_customers: Customers,
    segmentation: Segmentation,
    assignments: pd.DataFrame,
    work: WorkArea,
) -> pd.DataFrame:
    """Each held-out outcome by segment, with an interval and lift."""
    ids, used = assignments["segment_id"].to_numpy(), segmentation.encoder.used
    return outcomes_by_segment(segmentation.view(clean_customers), ids, used, work.seed)
