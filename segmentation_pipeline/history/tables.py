"""The tables that describe a snapshot's published model."""

from contextlib import suppress

import numpy as np
import pandas as pd

from segmentation_pipeline.columns import FEATURE_ROLES, Column
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.errors import DamagedFile
from segmentation_pipeline.ingest.explaining import explain
from segmentation_pipeline.prediction.assigning import place
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.selection.scores import COMMON_ROWS
from segmentation_pipeline.selection.silhouette import mean_silhouette, silhouettes
from segmentation_pipeline.storage.store import Store


def columns_table(segmentation: Segmentation) -> pd.DataFrame:
    encoder = segmentation.encoder
    used = {*encoder.used, *(c.tag_of for c in segmentation.columns if c.name in encoder.used)}

    def reason(column: Column) -> str:
        note = encoder.notes.get(column.name) if column.role in FEATURE_ROLES else None
        if column.role in FEATURE_ROLES and column.name not in used and not note:
            note = f"left out: the model of {segmentation.fit.date} was fitted without it"
        return f"{explain(column)}; {note}" if note else explain(column)

    return pd.DataFrame(
        {"column": c.name, "role": c.role, "used": c.name in used, "reason": reason(c)}
        for c in segmentation.columns
    )


def segment_figures(
    segmentation: Segmentation, customers: Customers, segment_ids: np.ndarray
) -> pd.DataFrame:
    """The columns of `segments` that need no interpretation, in order of id."""
    sample = customers.sample(COMMON_ROWS, 0)
    clusters = place(segmentation.fit.assigner, sample).cluster
    widths = silhouettes(segmentation.encoder.encode(sample).compact, [clusters])[0]
    sizes = np.bincount(segment_ids, minlength=segmentation.ids.max() + 1)[segmentation.ids]
    by_cluster = [mean_silhouette(widths[clusters == cluster]) for cluster in range(len(sizes))]
    return pd.DataFrame(
        {
            "segment_id": segmentation.ids,
            "segment_name": segmentation.names,
            "customers": sizes,
            "share": sizes / len(customers),
            "silhouette": np.array(by_cluster, float),
            "stability": segmentation.fit.stability,
            "colour": [segment.colour for segment in segmentation.segments],
        }
    ).sort_values("segment_id", ignore_index=True)


def inherited_segments(
    segmentation: Segmentation, store: Store, columns: list[str]
) -> pd.DataFrame | None:
    """From the published table of the snapshot whose model this one keeps."""
    own = segmentation.date if segmentation.keeps_own else None
    parent = segmentation.inherits_from if segmentation.decision == "kept" else None
    for date in filter(None, (own, parent)):
        with suppress(DamagedFile):
            table = store.read("segments", date, columns).to_pandas()
            if sorted(table["segment_id"]) == sorted(segmentation.ids):
                return table
    return None


def summary_table(segmentation: Segmentation, rejected: int) -> pd.DataFrame:
    fit = segmentation.fit
    advice = (
        f" A refit is advised. {segmentation.refit_advice}" if segmentation.refit_advice else ""
    )
    row = {
        "rows_in": segmentation.rows + rejected + segmentation.left_out,
        "rows_segmented": segmentation.rows,
        "rows_rejected": rejected,
        "rows_filtered": segmentation.left_out,
        "algorithm": fit.algorithm,
        "k": len(segmentation.segments),
        "reason": fit.reason,
        "format_version": segmentation.format_version,
        "structure": fit.verdict.structure,
        "verdict": fit.verdict.sentence,
        "decision": segmentation.decision,
        "decision_reason": segmentation.decision_reason + advice,
        "inherits_from": segmentation.inherits_from,
        "refit_advised": bool(segmentation.refit_advice),
    }
    return pd.DataFrame([row])
