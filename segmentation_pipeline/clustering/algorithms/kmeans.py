"""k-means: the kernel, on numbers and one-hot columns."""

from collections.abc import Callable

from segmentation_pipeline.clustering.model import Model, Params
from segmentation_pipeline.clustering.prototypes import best_of_starts, run_from
from segmentation_pipeline.clustering.starts import plan_starts
from segmentation_pipeline.clustering.sweeping import algorithm_with_k
from segmentation_pipeline.features.points import Features
from segmentation_pipeline.settings import Settings


def params(features: Features, settings: Settings) -> Params:
    return {"init": "k-means++", "starts": settings.sweep.starts}


def fitter(features: Features, params: Params, seed: int) -> Callable[[int], Model]:
    inits = plan_starts(str(params["init"]), int(params["starts"]))
    points, principal = features.points, features.principal

    def fit(k: int) -> Model:
        if not principal or k > principal.width:
            return Model.of_centres(features.space, best_of_starts(points, k, inits, seed).centres)
        means = points.means(best_of_starts(principal, k, inits, seed).labels, k)
        return Model.of_centres(features.space, run_from(points, means).centres)

    return fit


ALGORITHM = algorithm_with_k(
    "kmeans",
    "euclidean",
    "Puts each customer with the nearest of k centres. It suits compact, rounded groups.",
    params,
    fitter,
    polishes=True,
)
