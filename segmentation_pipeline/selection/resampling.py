"""Refits of a candidate on other rows, under encoders that were fitted on other rows too."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from segmentation_pipeline.associations import crosstab, jaccard
from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.clustering.model import Candidate, CannotFit
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.features.fitting import fit_encoder
from segmentation_pipeline.features.points import Features, Space
from segmentation_pipeline.parallel import one_native_thread, thread_map
from segmentation_pipeline.settings import Settings

STABLE = 0.75  # Hennig's threshold for a mean Jaccard
RESAMPLES = 16
# Half of the rows vary as a bootstrap does. Density models need more to stay connected.
SHARE, DENSITY_SHARE = 0.5, 0.8
RESAMPLE_ROWS = 2_000  # a 1% segment still has 20 members
ENCODERS, ENCODER_SHARE = 4, 0.8  # they cost more than a refit, so each serves several


class Resampler:
    """Refits candidates on the `searched` customers, and judges them on the rows at `judged`."""

    def __init__(
        self, searched: Customers, judged: np.ndarray, encoder: Encoder, settings: Settings
    ) -> None:
        self.judged, self._searched, self._seed = judged, searched, settings.sweep.seed

        def refitted(at: int) -> Encoder:
            rows = searched.sample(int(np.ceil(ENCODER_SHARE * len(searched))), self._seed + at)
            with suppress(InputError), one_native_thread():  # nothing varies in so few rows
                return fit_encoder(rows, settings, encoder.given)
            return encoder

        self._encoders = thread_map(refitted, range(ENCODERS))
        self._spaces: dict[Space, list[tuple[Features, Features]]] = {}  # all rows, and judged
        self._refits: dict[int, list[np.ndarray]] = {}

    def refits(self, candidate: Candidate) -> list[np.ndarray]:
        """The judged rows' clusters under each refit."""
        if id(candidate) not in self._refits:
            self._refits[id(candidate)] = self._refit(candidate)
        return self._refits[id(candidate)]

    def stability(self, candidate: Candidate) -> np.ndarray:
        return stability(candidate.clusters[self.judged], self.refits(candidate), candidate.k or 0)

    def _refit(self, candidate: Candidate) -> list[np.ndarray]:
        algorithm, count = ALGORITHMS[candidate.algorithm], len(self._searched)
        if (space := algorithm.space) not in self._spaces:
            whole = thread_map(lambda e: e.features(self._searched, space, 0), self._encoders)
            self._spaces[space] = [(each, each.take(self.judged)) for each in whole]
        size = min(RESAMPLE_ROWS, int(count * (DENSITY_SHARE if algorithm.by_density else SHARE)))

        def refit(at: int) -> np.ndarray:
            rows = np.random.default_rng([self._seed, at]).choice(count, size, replace=False)
            whole, judged = self._spaces[space][at % ENCODERS]
            return refitted_clusters(candidate, whole.take(rows), judged, self._seed + at)

        return thread_map(refit, range(RESAMPLES))


def refitted_clusters(
    candidate: Candidate, fit_on: Features, label: Features, seed: int
) -> np.ndarray:
    """The clusters of `label` under the same fit on other rows; all 0 where that fit fails."""
    try:
        model = ALGORITHMS[candidate.algorithm].refit(fit_on, candidate, seed)
    except (CannotFit, ValueError):
        return np.zeros(len(label), np.int16)
    return model.label(model.view_of(label))[0]


def stability(clusters: np.ndarray, refits: Sequence[np.ndarray], k: int) -> np.ndarray:
    """Each cluster's mean Jaccard overlap with its best match in a refit (Hennig, 2007)."""
    return np.mean([jaccard(crosstab(clusters, again, k)).max(axis=1) for again in refits], axis=0)
