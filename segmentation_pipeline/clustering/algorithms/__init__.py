"""The registry. An algorithm's asset, settings entry and report rows follow from its line here."""

from segmentation_pipeline.clustering.algorithms import (
    birch,
    cosine_kmeans,
    dbscan,
    kmeans,
    kmodes,
    kprototypes,
    minibatch_kmeans,
    optics,
)
from segmentation_pipeline.clustering.model import Algorithm, Sweep
from segmentation_pipeline.errors import InputError, suggest
from segmentation_pipeline.features.points import Features
from segmentation_pipeline.settings import AUTO, Settings

# Between equal results, the earlier algorithm wins.
ALGORITHMS: dict[str, Algorithm] = {
    algorithm.name: algorithm
    for algorithm in (
        kmeans.ALGORITHM,
        kprototypes.ALGORITHM,
        cosine_kmeans.ALGORITHM,
        kmodes.ALGORITHM,
        minibatch_kmeans.ALGORITHM,
        birch.ALGORITHM,
        dbscan.ALGORITHM,
        optics.ALGORITHM,
    )
}


def enabled_algorithms(settings: Settings) -> set[str]:
    """The algorithms to sweep, which include a pinned one."""
    names = list(settings.sweep.algorithms or ALGORITHMS)
    names += (
        [str(settings.select.algorithm)] if settings.select.algorithm not in (None, AUTO) else []
    )
    for name in names:
        if name not in ALGORITHMS:
            raise InputError(f'there is no algorithm "{name}". {suggest(name, ALGORITHMS)}')
    return set(names)


def run_sweep(name: str, features: Features, settings: Settings) -> Sweep:
    if name not in enabled_algorithms(settings):
        return Sweep(name, ())
    return ALGORITHMS[name].sweep(features, settings)
