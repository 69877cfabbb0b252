"""The customary scores, each in the candidate's own space. They are shown and do not decide."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from segmentation_pipeline.associations import indicators, variance_explained
from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.clustering.curves import knee
from segmentation_pipeline.clustering.model import NOISE, Candidate, Sweep
from segmentation_pipeline.features.points import Features, Space
from segmentation_pipeline.selection.scores import common_rows
from segmentation_pipeline.selection.silhouette import mean_silhouette, silhouettes


def customary_scores(
    sweeps: Sequence[Sweep], spaces: Mapping[Space, Features], seed: int
) -> pd.DataFrame:
    """Indexed by the candidates' places in the sweeps, for those that have a model."""
    tried = [candidate for sweep in sweeps for candidate in sweep.candidates]
    fitted = {at: candidate for at, candidate in enumerate(tried) if candidate.model}
    scores = {
        "silhouette": own_silhouettes(list(fitted.values()), spaces, seed),
        "calinski_harabasz": calinski_harabasz(list(fitted.values()), spaces),
    }
    return pd.DataFrame(scores, list(fitted), dtype=float)


def own_silhouettes(
    candidates: Sequence[Candidate], spaces: Mapping[Space, Features], seed: int
) -> list[float | None]:
    """Exact where the table was fitted whole, else on the common sample."""
    by_distance = defaultdict(list)
    for at, candidate in enumerate(candidates):
        space = ALGORITHMS[candidate.algorithm].space
        by_distance[space, candidate.algorithm if space == "mixed" else ""].append(at)

    found: list[float | None] = [None] * len(candidates)
    for (space, _), group in by_distance.items():
        features, model = spaces[space], candidates[group[0]].model
        assert model is not None
        whole = features.population == len(features)
        rows = np.arange(len(features)) if whole else common_rows(features, seed)
        points = features.compact if space == "euclidean" else model.view_of(features)
        # Between rows of length 1, the squared distance is twice the cosine distance.
        labellings = [candidates[at].labels[rows] for at in group]
        widths = silhouettes(points.take(rows), labellings, root=space == "euclidean")
        for at, each in zip(group, widths, strict=True):
            found[at] = mean_silhouette(each)
    return found


def calinski_harabasz(
    candidates: Sequence[Candidate], spaces: Mapping[Space, Features]
) -> list[float | None]:
    """Modes have no variance, so mixed candidates are measured in the Euclidean space."""
    matrices = {}
    for space in ("euclidean", "cosine"):
        matrix = spaces[space].points.numbers.astype(float)
        matrix -= matrix.mean(axis=1, keepdims=True)
        matrices[space] = matrix, np.square(matrix).sum(axis=0)

    def score(candidate: Candidate) -> float | None:
        matrix, lengths = matrices.get(ALGORITHMS[candidate.algorithm].space, matrices["euclidean"])
        labels = candidate.labels
        members = indicators(labels)
        sums, sizes = matrix @ members, members.sum(axis=0, dtype=float)
        share = variance_explained(sums.T, sizes, lengths[labels != NOISE].sum())
        if len(sizes) < 2 or not share < 1 - 1e-9:
            return None
        return float(share / (1 - share) * (sizes.sum() - len(sizes)) / (len(sizes) - 1))

    return [score(candidate) for candidate in candidates]


def elbow(candidates: Sequence[Candidate]) -> Candidate | None:
    """The candidate at the bend of one algorithm's cost curve."""
    curve = [candidate for candidate in candidates if candidate.cost is not None]
    if len(curve) < 3:
        return None
    return curve[knee(np.array([c.cost for c in curve]), np.array([c.k for c in curve]))]
