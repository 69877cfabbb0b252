"""DBSCAN. Every eps is a cut through one reachability ordering."""

from functools import partial

import numpy as np

from segmentation_pipeline.clustering.curves import knee
from segmentation_pipeline.clustering.density import (
    SAMPLE_ROWS,
    Ordering,
    default_min_samples,
    dense_model,
    order_by_reach,
)
from segmentation_pipeline.clustering.model import (
    NOISE,
    Algorithm,
    Candidate,
    Model,
    Params,
    Sweep,
    sharing_searches,
    try_candidate,
)
from segmentation_pipeline.features.points import Features, Points
from segmentation_pipeline.parallel import thread_map
from segmentation_pipeline.settings import Settings

CORE_SHARES = (0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98)  # points on the k-distance graph to try
WIDER = (1.3, 1.7)  # a thin, curved group holds together only at an eps above most k-distances


def cut(points: Points, ordering: Ordering, eps: float) -> Model:
    limit = np.float32(eps**2)
    core = ordering.core <= limit
    clusters = np.full(len(points), NOISE)
    in_order = ordering.order
    clusters[in_order] = np.cumsum((ordering.reach[in_order] > limit) & core[in_order]) - 1
    clusters[~core] = NOISE
    return dense_model(points, clusters, np.full(clusters.max() + 1, limit))


def sweep(features: Features, settings: Settings) -> Sweep:
    options = settings.sweep.dbscan
    # A given eps or count of neighbours is meant for the table's own density.
    whole = features.population == len(features) and (options.eps or options.min_samples)
    rows = features if whole else features.sample(SAMPLE_ROWS, settings.sweep.seed)
    min_samples = options.min_samples or default_min_samples(rows)
    ordering = order_by_reach(rows.compact, min_samples)
    nearest = sharing_searches(features.compact, rows.compact)
    graph = np.sqrt(np.sort(ordering.core).astype(float))

    def attempt(eps: float) -> Candidate:
        params: Params = {"eps": eps, "min_samples": min_samples}
        # What a refit on fewer rows needs to find the matching eps.
        params["eps_over_median"] = round(eps / max(float(np.median(graph)), 1e-3), 3)
        fit = partial(cut, rows.compact, ordering, eps)
        return try_candidate("dbscan", None, params, features, rows, fit, nearest)

    tried = [options.eps] if options.eps else _eps_from(graph)
    return Sweep("dbscan", tuple(thread_map(attempt, tried)), graph[np.isfinite(graph)])


def _eps_from(graph: np.ndarray) -> list[float]:
    if not np.isfinite(graph[-1]):  # fewer rows than min_samples
        return [1.0]
    along = np.quantile(graph, CORE_SHARES)
    found = [*along, graph[knee(graph)], *(along[-2] * factor for factor in WIDER)]
    return sorted({float(f"{max(eps * 1.005, 1e-3):.3g}") for eps in found})


def refit(features: Features, candidate: Candidate, seed: int) -> Model:
    ordering = order_by_reach(features.compact, int(candidate.params["min_samples"]))
    median = max(float(np.sqrt(np.median(ordering.core))), 1e-3)
    return cut(features.compact, ordering, median * float(candidate.params["eps_over_median"]))


ALGORITHM = Algorithm(
    "dbscan",
    "euclidean",
    "Follows crowded areas of any shape, and leaves customers in sparse ones out.",
    sweep,
    refit,
    by_density=True,
)
