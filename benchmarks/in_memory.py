"""The stages up to the choice, called directly, for measuring many tables quickly."""

import datetime as dt
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from segmentation_pipeline.clustering.algorithms import ALGORITHMS, run_sweep
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.features.fitting import fit_encoder
from segmentation_pipeline.features.points import Space
from segmentation_pipeline.ingest.reading import customers_from_frame
from segmentation_pipeline.parallel import one_native_thread
from segmentation_pipeline.prediction.assigning import Placement, fit_assigner, place
from segmentation_pipeline.selection.polishing import polish_models
from segmentation_pipeline.selection.selecting import Selection, select_models
from segmentation_pipeline.settings import Settings

DATE = dt.date(2026, 1, 31)
DEFAULTS = Settings()


@dataclass(frozen=True)
class Segmented:
    customers: Customers
    encoder: Encoder
    selection: Selection
    placed: Placement

    @property
    def labels(self) -> np.ndarray:
        return self.placed.cluster

    @property
    def k(self) -> int:
        return len(np.unique(self.labels))

    @property
    def structure(self) -> str:
        return self.selection.champion.verdict.structure


def customers_of(table: pd.DataFrame, settings: Settings = DEFAULTS) -> Customers:
    return customers_from_frame(table, DATE, settings).customers


def segment(table: pd.DataFrame, settings: Settings = DEFAULTS) -> Segmented:
    with one_native_thread():
        customers = customers_of(table, settings)
        encoder, seed = fit_encoder(customers, settings), settings.sweep.seed
        spaces = {space: encoder.features(customers, space, seed) for space in get_args(Space)}
        sweeps = [run_sweep(name, spaces[a.space], settings) for name, a in ALGORITHMS.items()]
        selection = select_models(sweeps, spaces, encoder, settings)
        selection = polish_models(selection, customers, encoder)
        assigner = fit_assigner(encoder, selection.models[selection.champion.algorithm], customers)
        return Segmented(customers, encoder, selection, place(assigner, customers))
