"""The sweep over k that all algorithms but the density ones share."""

from collections.abc import Callable
from functools import partial

from segmentation_pipeline.clustering.distances import nearest_centre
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
from segmentation_pipeline.features.points import Features, Space
from segmentation_pipeline.parallel import thread_map
from segmentation_pipeline.settings import Settings

REFIT_STARTS = 5  # few, so a cut that is hard to find counts as less stable

# Given the rows, the parameters and a seed: a function from k to a model.
Fitter = Callable[[Features, Params, int], Callable[[int], Model]]


def ks_to_try(settings: Settings) -> list[int]:
    pinned = [settings.select.k] if settings.select.k else []
    return sorted({*range(settings.sweep.k_min, settings.sweep.k_max + 1), *pinned})


def algorithm_with_k(
    name: str,
    space: Space,
    description: str,
    params: Callable[[Features, Settings], Params],
    fitter: Fitter,
    polishes: bool = False,
    most_rows: int | None = None,
    regroups: bool = False,
) -> Algorithm:
    """`regroups`: its models at every k have the same prototypes."""

    def sweep(features: Features, settings: Settings) -> Sweep:
        seed, chosen = settings.sweep.seed, params(features, settings)
        rows = features.sample(most_rows or len(features), seed)
        distinct, fit = len(rows.points.distinct()), fitter(rows, chosen, seed)

        nearest = (
            sharing_searches(features.points, fit(1).prototypes) if regroups else nearest_centre
        )

        def checked(k: int) -> Model:
            if k > distinct:
                raise CannotFit(f"there are only {distinct} different customers")
            return fit(k)

        def attempt(k: int) -> Candidate:
            return try_candidate(name, k, chosen, features, rows, partial(checked, k), nearest)

        slowest_first = ks_to_try(settings)[::-1]
        return Sweep(name, tuple(thread_map(attempt, slowest_first)[::-1]))

    def refit(features: Features, candidate: Candidate, seed: int) -> Model:
        assert candidate.k is not None
        quick: Params = {**candidate.params, "starts": REFIT_STARTS, "init": "k-means++"}
        return fitter(features, quick, seed)(candidate.k)

    return Algorithm(name, space, description, sweep, refit, polishes)
