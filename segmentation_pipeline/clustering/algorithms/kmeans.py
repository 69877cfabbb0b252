"""k-means: the kernel, on numbers and one-hot columns."""

from collections.abc import Callable

from segmentation_pipeline.clustering.model import Model, Params
from segmentation_pipeline.clustering.prototypes import best_of_starts
from segmentation_pipeline.clustering.starts import plan_starts
from segmentation_pipeline.clustering.sweeping import algorithm_with_k
from segmentation_pipeline.features.points import Features
from segmentation_pipeline.settings import Settings


def params(features: Features, settings: Settings) -> Params:
    return {"init": "k-means++", "starts": settings.sweep.starts}


def fitter(features: Features, params: Params, seed: int) -> Callable[[int], Model]:
    inits = plan_starts(str(params["init"]), int(params["starts"]))
    return lambda k: Model.of_centres(
        features.space, best_of_starts(features.points, k, inits, seed).centres
    )


ALGORITHM = algorithm_with_k(
    "kmeans", "euclidean", "k-means from k-means++ starts.", params, fitter, polishes=True
)
