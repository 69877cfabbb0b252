"""scikit-learn's MiniBatchKMeans."""

from collections.abc import Callable

import numpy as np

from segmentation_pipeline.clustering.lloyd import plus_plus
from segmentation_pipeline.clustering.model import Model, Params
from segmentation_pipeline.clustering.sweeping import algorithm_with_k
from segmentation_pipeline.features.points import Features, Points
from segmentation_pipeline.parallel import one_native_thread
from segmentation_pipeline.settings import Settings

SEEDING_TRIES = 8  # it gets a single start, so that start is chosen with more care


def params(features: Features, settings: Settings) -> Params:
    return {"batch_size": 1024, "init": "k-means++"}


def fitter(features: Features, params: Params, seed: int) -> Callable[[int], Model]:
    from sklearn.cluster import MiniBatchKMeans

    matrix = np.ascontiguousarray(features.points.numbers.T)

    def fit(k: int) -> Model:
        draws = np.random.default_rng([seed, k]).random((k, SEEDING_TRIES))
        estimator = MiniBatchKMeans(
            k,
            init=matrix[plus_plus(features.points.arrays, draws, None)],
            n_init=1,
            batch_size=int(params["batch_size"]),
            compute_labels=False,
            reassignment_ratio=0,  # it would move the centre of a small segment into a large one
            random_state=seed,
        )
        with one_native_thread():
            centres = estimator.fit(matrix).cluster_centers_
        return Model.of_centres("euclidean", Points.of_numbers(centres.T))

    return fit


ALGORITHM = algorithm_with_k(
    "minibatch_kmeans",
    "euclidean",
    "Like k-means, but learnt from small batches: quicker and a little rougher.",
    params,
    fitter,
)
