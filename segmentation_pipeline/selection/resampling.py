"""Refits of a candidate: on resampled rows for its stability, on shuffled columns for a null."""

from dataclasses import replace

import numpy as np

from segmentation_pipeline.associations import crosstab
from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.clustering.model import Candidate, CannotFit
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.features.points import Features, Points
from segmentation_pipeline.parallel import thread_map

RESAMPLES = 12
RESAMPLE_ROWS = 3_000  # a 1% segment still has 30 members
DENSITY_SHARE = 0.8  # density models get a subsample, since a bootstrap's twins look dense


def refitted_clusters(
    candidate: Candidate, fit_on: Features, label: Features, seed: int
) -> np.ndarray:
    """The clusters of `label` under the same fit on other rows; all 0 where that fit fails."""
    try:
        model = ALGORITHMS[candidate.algorithm].refit(fit_on, candidate, seed)
    except (CannotFit, ValueError):
        return np.zeros(len(label), np.int16)
    return model.label(model.view_of(label))[0]


def stability(
    candidate: Candidate, features: Features, judged: np.ndarray, seed: int
) -> np.ndarray:
    """Each cluster's mean Jaccard overlap with its best match in a refit (Hennig, 2007).

    The overlaps are counted on the search rows at the positions `judged`.
    """
    subsample = ALGORITHMS[candidate.algorithm].by_density
    size = min(RESAMPLE_ROWS, int(len(features) * (DENSITY_SHARE if subsample else 1)))
    clusters, label = candidate.clusters[judged], features.take(judged)

    def overlaps(resample: int) -> np.ndarray:
        rows = np.random.default_rng([seed, resample]).choice(len(features), size, not subsample)
        again = refitted_clusters(candidate, features.take(rows), label, seed + resample)
        return jaccard(crosstab(clusters, again, candidate.k or 0)).max(axis=1)

    return np.mean(thread_map(overlaps, range(RESAMPLES)), axis=0)


def jaccard(table: np.ndarray) -> np.ndarray:
    return table / np.maximum(table.sum(axis=1, keepdims=True) + table.sum(axis=0) - table, 1)


def shuffled(features: Features, encoder: Encoder, seed: int) -> Features:
    """The same columns, each in an order of its own: what is left without any segments."""
    random, compact = np.random.default_rng(seed), features.compact
    numbers, codes = (random.permuted(part, axis=1) for part in (compact.numbers, compact.codes))
    compact = Points(numbers, codes, compact.weights)
    return replace(features, compact=compact, points=encoder.project(compact, features.space))
