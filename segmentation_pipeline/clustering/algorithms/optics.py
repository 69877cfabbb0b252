"""OPTICS: clusters as the valleys of the reachability plot, found by scikit-learn's xi method."""

from functools import partial
from itertools import product

import numpy as np

from segmentation_pipeline.clustering.density import (
    SAMPLE_ROWS,
    Ordering,
    default_min_samples,
    dense_model,
    order_by_reach,
)
from segmentation_pipeline.clustering.model import (
    Algorithm,
    Candidate,
    CannotFit,
    Model,
    Params,
    Sweep,
    sharing_searches,
    try_candidate,
)
from segmentation_pipeline.features.points import Features, Points
from segmentation_pipeline.parallel import thread_map
from segmentation_pipeline.settings import Settings

STEEPNESS = (0.02, 0.1)
SMALLEST_SHARES = (0.03, 0.1, 0.25)


def extract(points: Points, ordering: Ordering, params: Params) -> Model:
    from sklearn.cluster import cluster_optics_xi

    if params["min_samples"] > len(points):  # type: ignore[operator]
        raise CannotFit(f"it needs at least {params['min_samples']} customers")
    clusters, _ = cluster_optics_xi(
        reachability=np.sqrt(ordering.reach.astype(float)) + 1e-6,  # equal rows would give 0 / 0
        predecessor=ordering.predecessor,
        ordering=ordering.order,
        **params,
    )
    # A cluster reaches as far as the step to its loosest member. The first came from outside.
    steps = [
        ordering.reach[ordering.order][clusters[ordering.order] == c][1:]
        for c in range(clusters.max() + 1)
    ]
    return dense_model(points, clusters, np.array([step.max(initial=0) for step in steps]))


def sweep(features: Features, settings: Settings) -> Sweep:
    rows = features.sample(SAMPLE_ROWS, settings.sweep.seed)
    min_samples = default_min_samples(rows)
    ordering = order_by_reach(rows.compact, min_samples)
    nearest = sharing_searches(features.compact, rows.compact)

    def attempt(tried: tuple[float, float]) -> Candidate:
        xi, share = tried
        params: Params = {"xi": xi, "min_cluster_size": share, "min_samples": min_samples}
        fit = partial(extract, rows.compact, ordering, params)
        return try_candidate("optics", None, params, features, rows, fit, nearest)

    candidates = tuple(thread_map(attempt, product(STEEPNESS, SMALLEST_SHARES)))
    plot = np.sqrt(ordering.reach[ordering.order])
    return Sweep("optics", candidates, plot[np.isfinite(plot)])


def refit(features: Features, candidate: Candidate, seed: int) -> Model:
    ordering = order_by_reach(features.compact, int(candidate.params["min_samples"]))
    return extract(features.compact, ordering, candidate.params)


ALGORITHM = Algorithm(
    "optics",
    "euclidean",
    "Like DBSCAN, but lets some groups be more crowded than others.",
    sweep,
    refit,
    by_density=True,
)
