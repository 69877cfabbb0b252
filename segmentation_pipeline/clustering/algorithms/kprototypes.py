"""k-prototypes: means for numbers and modes for categories."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from segmentation_pipeline.clustering.algorithms import kmeans
from segmentation_pipeline.clustering.model import Model, Params
from segmentation_pipeline.clustering.sweeping import algorithm_with_k
from segmentation_pipeline.features.points import Features
from segmentation_pipeline.settings import Settings

# A cut through a normal number removes 64% of its variance, and a cut along a category can
# remove all of its cost, so at this ratio neither kind is cut by preference.
CATEGORY_COST = 0.64


def balanced_gamma(features: Features) -> float:
    """The gamma at which a typical category's cost around its mode matches a number's variance."""
    points = features.points
    if not len(points.numbers) or not len(points.codes):
        return 1.0
    variances = points.numbers.var(axis=1, dtype=float)
    # Weighing each by itself leaves out the columns that the encoder turned down.
    variance = np.average(variances, weights=variances + 1e-12)
    mismatch = np.average(
        [1 - np.bincount(codes).max() / len(codes) for codes in points.codes],
        weights=points.weights,
    )
    # The floor keeps a table of rare flags from making each flag weigh like several numbers.
    return float(f"{CATEGORY_COST * variance / max(mismatch, 0.4):.3g}")


def params(features: Features, settings: Settings) -> Params:
    options = settings.sweep.kprototypes
    gamma = balanced_gamma(features) if options.gamma is None else options.gamma
    return {"gamma": gamma, "init": options.init, "starts": settings.sweep.starts}


def fitter(features: Features, params: Params, seed: int) -> Callable[[int], Model]:
    weighted = replace(features, points=features.points.weighted(float(params["gamma"])))
    return kmeans.fitter(weighted, params, seed)


ALGORITHM = algorithm_with_k(
    "kprototypes",
    "mixed",
    "Uses averages for numbers and the commonest level for categories.",
    params,
    fitter,
    polishes=True,
)
