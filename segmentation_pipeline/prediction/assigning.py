"""Placing customers in segments: the nearest, the runner-up, the confidence and the outliers."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from segmentation_pipeline.clustering.distances import group_distances
from segmentation_pipeline.clustering.model import Model
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.features.encoder import Encoded, Encoder
from segmentation_pipeline.prediction.ageing import aged
from segmentation_pipeline.prediction.segmentation import Assigner, Segmentation

FAR = 2.0  # interquartile ranges above the third quartile: about 1 in 500 of a normal segment
LITTLE_KNOWN = 0.3  # with less of a row than this, gaps and unseen levels aside, it is a guess
NEVER_FAR = 0.97  # where most members are equal that range is 0, so this quantile is the floor


class Placement(NamedTuple):
    cluster: np.ndarray
    runner_up: np.ndarray
    confidence: np.ndarray
    outlier: np.ndarray


def fit_assigner(encoder: Encoder, model: Model, sample: Customers) -> Assigner:
    encoded = encoder.encode(sample)
    clusters, distances, _ = model.label_encoded(encoded, encoder)
    members = [clusters == cluster for cluster in range(model.k)]
    if model.reach is None:
        spread = float(distances.mean(dtype=float))
        far = [_far(distances[rows] if rows.any() else distances) for rows in members]
    else:  # members are prototypes themselves, at no distance
        spread, far = float(model.reach.mean()), model.reach.tolist()
    wild = [bool(encoded.wild[rows].sum() > rows.sum() / 2) for rows in members]
    return Assigner(encoder, model, max(spread, 1e-6), tuple(far), tuple(wild))


def _far(distances: np.ndarray) -> float:
    low, high, floor = np.quantile(np.sqrt(distances.astype(float)), [0.25, 0.75, NEVER_FAR])
    return float(max(high + FAR * (high - low), floor) ** 2 * 1.0001 + 1e-6)


def place(assigner: Assigner, customers: Customers) -> Placement:
    encoder, model = assigner.encoder, assigner.model
    far, mostly_wild = np.array(assigner.far), np.array(assigner.mostly_wild)

    def place_chunk(encoded: Encoded) -> Placement:
        points = model.view(encoded.compact, encoder)
        distances = group_distances(points, model.prototypes, model.groups)
        first, nearest = _take_nearest(distances)
        second, next_nearest = _take_nearest(distances)
        # The difference of two squared distances grows in step with the distance from the border.
        confidence = -np.expm1((nearest.astype(float) - next_nearest) / assigner.spread)
        outlier = (nearest > far[first]) | (encoded.wild & ~mostly_wild[first])
        confidence = (confidence * encoded.known).round(6) + 0.0
        return Placement(first, second, confidence, outlier | (encoded.known < LITTLE_KNOWN))

    parts = encoder.map_chunks(_with_gaps_for(encoder, customers), place_chunk)
    return Placement(*map(np.concatenate, zip(*parts, strict=True)))


def _take_nearest(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's smallest entry and its row. That entry is then struck out."""
    smallest = distances.min(axis=0)
    nearest = np.zeros(len(smallest), np.int16)
    for cluster in reversed(range(len(distances))):  # several times quicker than argmin down rows
        nearest[distances[cluster] == smallest] = cluster
    distances[nearest, np.arange(len(nearest))] = np.inf
    return nearest, smallest


def lacking(encoder: Encoder, customers: Customers) -> list[str]:
    """The encoder's columns that these customers do not have, or have as another kind."""
    amounts = {c.name for c in customers.columns if c.kind in ("number", "date") or c.ranks}
    levels = {column.name for column in customers.columns if column.kind == "category"}
    lacks = [number.name for number in encoder.numbers if number.name not in amounts]
    return lacks + [category.name for category in encoder.categories if category.name not in levels]


def _with_gaps_for(encoder: Encoder, customers: Customers) -> Customers:
    """An earlier model can still be asked about rows that have since lost a column."""
    values = customers.values.copy(deep=False)
    for name in lacking(encoder, customers):
        is_number = any(number.name == name for number in encoder.numbers)
        values[name] = pd.Series(np.nan, range(len(customers)), float if is_number else "category")
    return replace(customers, values=values)


def assignments_table(segmentation: Segmentation, customers: Customers) -> pd.DataFrame:
    placed, ids = place(aged(segmentation, customers.date), customers), segmentation.ids
    return pd.DataFrame(
        {
            "customer_id": customers.ids,
            "segment_id": ids[placed.cluster],
            "segment_name": pd.Categorical(segmentation.names).take(placed.cluster),
            "confidence": placed.confidence,
            "runner_up_segment_id": ids[placed.runner_up],
            "is_outlier": placed.outlier,
        },
        copy=False,
    )
