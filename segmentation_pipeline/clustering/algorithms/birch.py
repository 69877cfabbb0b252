"""BIRCH: scikit-learn's tree of subclusters, built once and merged by Ward's method for each k."""

from collections.abc import Callable

import numpy as np

from segmentation_pipeline.clustering.distances import nearest_centre
from segmentation_pipeline.clustering.model import CannotFit, Model, Params
from segmentation_pipeline.clustering.prototypes import best_of_starts
from segmentation_pipeline.clustering.sweeping import algorithm_with_k
from segmentation_pipeline.features.points import Features, Points
from segmentation_pipeline.settings import Settings

FIT_ROWS = 3_000  # the tree is built a row at a time, in Python
FINE_CLUSTERS = 40  # subclusters are about as tight as k-means clusters at this k
TIGHTER = 0.8


def params(features: Features, settings: Settings) -> Params:
    sample = features.sample(FIT_ROWS, settings.sweep.seed)
    points = sample.principal or sample.points
    k = max(min(FINE_CLUSTERS, len(points) // 2), 1)
    cost = best_of_starts(points, k, ["k-means++"], settings.sweep.seed, rounds=3).cost
    return {"threshold": float(f"{max(TIGHTER * np.sqrt(cost / len(points)), 1e-3):.3g}")}


def fitter(features: Features, params: Params, seed: int) -> Callable[[int], Model]:
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import pdist
    from sklearn.cluster import Birch

    tree = Birch(threshold=params["threshold"], n_clusters=None, compute_labels=False)
    searched = features.principal or features.points
    centres = tree.fit(searched.numbers.T.astype(float)).subcluster_centers_
    prototypes = Points.of_numbers(centres.T)
    if features.principal:  # each subcluster is put back among all columns by its members
        kept, members = np.unique(nearest_centre(searched, prototypes)[0], return_inverse=True)
        centres, prototypes = centres[kept], features.points.means(members, len(kept))
    merges = ward(pdist(centres)) if len(centres) > 1 else None

    def fit(k: int) -> Model:
        if len(centres) < k:
            raise CannotFit(f"its tree has only {len(centres)} subclusters")
        groups = fcluster(merges, k, "maxclust") - 1 if k > 1 else np.zeros(len(centres))
        return Model("euclidean", prototypes, groups.astype(np.int16))

    return fit


ALGORITHM = algorithm_with_k(
    "birch",
    "euclidean",
    "Sums customers up in many small clumps, and then joins the clumps.",
    params,
    fitter,
    most_rows=FIT_ROWS,
    regroups=True,
)
