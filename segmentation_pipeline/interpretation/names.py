"""A name and a description for each segment."""

from collections.abc import Iterable, Mapping

import numpy as np

from segmentation_pipeline.ingest.customers import Customers


def name_segments(
    customers: Customers, segment_ids: np.ndarray, used: Iterable[str], kept: Mapping[int, str]
) -> dict[int, str]:
    return {i: kept.get(i, f"Segment {i}") for i in np.unique(segment_ids).tolist()}
