"""A sentence or two on what sets each segment apart."""

from collections.abc import Iterable

import numpy as np

from segmentation_pipeline.ingest.customers import Customers


def describe_segments(
    customers: Customers, segment_ids: np.ndarray, used: Iterable[str]
) -> dict[int, str]:
    ids, sizes = np.unique(segment_ids, return_counts=True)
    return {int(i): f"{size:,} customers." for i, size in zip(ids, sizes, strict=True)}
