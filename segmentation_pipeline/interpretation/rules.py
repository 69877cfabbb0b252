"""One SQL predicate for each segment."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from segmentation_pipeline.ingest.customers import Customers


def segment_rules(
    customers: Customers, segment_ids: np.ndarray, used: Iterable[str], seed: int
) -> pd.DataFrame:
    """The rule of a tree with one leaf, which selects everyone for the largest segment."""
    ids, sizes = np.unique(segment_ids, return_counts=True)
    largest = np.arange(len(ids)) == sizes.argmax()
    return pd.DataFrame(
        {
            "segment_id": ids,
            "rule_sql": np.where(largest, "1 = 1", "1 = 0"),
            "rule_precision": np.where(largest, sizes / sizes.sum(), np.nan),
            "rule_recall": largest.astype(float),
        }
    )
