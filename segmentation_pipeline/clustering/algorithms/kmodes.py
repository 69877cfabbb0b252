"""k-modes: the kernel, on the categories alone."""

from collections.abc import Callable
from dataclasses import replace

from segmentation_pipeline.clustering.algorithms import kmeans
from segmentation_pipeline.clustering.model import CannotFit, Model, Params
from segmentation_pipeline.clustering.sweeping import algorithm_with_k
from segmentation_pipeline.features.points import Features
from segmentation_pipeline.settings import Settings


def params(features: Features, settings: Settings) -> Params:
    return {"init": settings.sweep.kmodes.init, "starts": settings.sweep.starts}


def fitter(features: Features, params: Params, seed: int) -> Callable[[int], Model]:
    categories = features.points.categories_only()

    def fit(k: int) -> Model:
        if not categories.width:
            raise CannotFit("k-modes needs a category column")
        return kmeans.fitter(replace(features, points=categories), params, seed)(k)

    return fit


ALGORITHM = algorithm_with_k(
    "kmodes",
    "mixed",
    "Counts the categories on which customers differ, and ignores numbers.",
    params,
    fitter,
    polishes=True,
)
