"""The selected models applied to every customer, not just those that were searched on."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.clustering.model import NOISE, Model
from segmentation_pipeline.clustering.prototypes import polish
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.features.encoder import Encoded, Encoder
from segmentation_pipeline.selection.selecting import Selection

POLISH_ROWS = 1_000_000  # a centre is then within a few thousandths of a standard deviation


def polish_models(selection: Selection, customers: Customers, encoder: Encoder) -> Selection:
    if len(selection.rows) == len(customers):
        return selection
    parts = encoder.map_chunks(customers.sample(POLISH_ROWS, 0), lambda encoded: encoded.compact)

    done: dict[int, Model] = {}  # a selected model is often a rung as well

    def polished(algorithm: str, model: Model) -> Model:
        if ALGORITHMS[algorithm].polishes and id(model) not in done:
            view = partial(model.view, encoder=encoder)
            done[id(model)] = replace(model, prototypes=polish(model.prototypes, parts, view))
        return done.get(id(model), model)

    models = {name: polished(name, model) for name, model in selection.models.items()}
    ladder = [replace(r, model=polished(r.algorithm, r.model)) for r in selection.ladder]
    return replace(selection, models=models, ladder=tuple(ladder))


def label_customers(
    selection: Selection, customers: Customers, encoder: Encoder
) -> dict[str, np.ndarray]:
    """Each selected model's labels, with -1 for noise."""

    def label(encoded: Encoded) -> np.ndarray:
        found = [m.label_encoded(encoded, encoder) for m in selection.models.values()]
        return np.array([np.where(noise, NOISE, clusters) for clusters, _, noise in found])

    labels = np.hstack(encoder.map_chunks(customers, label))
    return dict(zip(selection.models, labels, strict=True))


def model_labels_table(
    selection: Selection, customers: Customers, encoder: Encoder
) -> pd.DataFrame:
    labels = label_customers(selection, customers, encoder)
    models = np.arange(len(labels), dtype=np.int8).repeat(len(customers))
    return pd.DataFrame(
        {
            "customer_id": pd.concat([customers.ids] * len(labels), ignore_index=True),
            "algorithm": pd.Categorical.from_codes(models, list(labels), validate=False),
            "label": np.concatenate(list(labels.values())),
        },
        copy=False,
    )
