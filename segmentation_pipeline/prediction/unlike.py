"""Columns that are far from what a model was fitted on, as when amounts come in cents."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.ingest.roles.sample import TINY
from segmentation_pipeline.prediction.segmentation import Fit

SAMPLE_ROWS = 20_000
MANY = 0.2  # of the rows; a model is fitted with a few percent of outliers at most
OTHER_UNIT = 30  # times; cents are 100 apart, and even the best customers are seldom this


@dataclass(frozen=True)
class Unlike:
    column: str
    typical: float
    fitted: float


def unlike_columns(fit: Fit, customers: Customers, outliers: np.ndarray) -> Iterator[Unlike]:
    """Those that make many rows outliers, or whose values are of another size altogether."""
    step = -(-len(customers) // SAMPLE_ROWS)
    deciles = {
        each.column: np.array(each.edges) for each in fit.histograms if each.kind != "category"
    }
    for number in fit.assigner.encoder.numbers:
        edges = deciles.get(number.name, np.empty(0))
        if number.name not in customers.values or not len(edges):
            continue
        values = customers.values[number.name].to_numpy()[::step]
        filled = values[~np.isnan(values) & (values != 0)]
        if not len(filled):
            continue
        typical = float(np.median(filled))
        fitted = float(np.median(edges[edges != 0])) if edges.any() else 0.0
        wild = number.encode(values)[1]
        if not number.fences:
            wild = np.abs(values - edges.mean()) > 3 * np.ptp(edges)
        sizes = sorted((abs(typical), abs(fitted)))
        rescaled = len(filled) >= TINY and edges.min() >= 0 and sizes[1] > OTHER_UNIT * sizes[0] > 0
        if rescaled or (wild & outliers[::step]).mean() >= MANY:
            yield Unlike(number.name, typical, fitted)
