"""Refits of a candidate on other rows, under encoders that were fitted on other rows too."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, repeat

import numpy as np

from segmentation_pipeline.associations import crosstab, jaccard
from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.clustering.model import Candidate, CannotFit
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.features.fitting import fit_codings
from segmentation_pipeline.features.imputation import fill_gaps
from segmentation_pipeline.features.points import Features, Points, Space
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
        self.judged, self._rows, self._seed = judged, np.arange(len(searched)), settings.sweep.seed

        def encoded(at: int) -> tuple[Encoder, Points]:
            rows = searched.sample(int(np.ceil(ENCODER_SHARE * len(searched))), self._seed + at)
            coder = encoder
            with one_native_thread():
                with suppress(InputError):  # nothing varies in so few rows
                    coder = fit_codings(rows, settings, encoder.given)
                fill_gaps(compact := coder.encode(searched).compact, self._seed)
            return coder, compact

        self._encoded = thread_map(encoded, range(ENCODERS))
        self._resamples: dict[tuple[Space, int], list[tuple[Features, Features]]] = {}
        self._refits: dict[int, list[np.ndarray]] = {}

    def refits(self, candidate: Candidate) -> list[np.ndarray]:
        """The judged rows' clusters under each refit."""
        if id(candidate) not in self._refits:
            self._refits[id(candidate)] = self._refit(candidate)
        return self._refits[id(candidate)]

    def stability(self, candidate: Candidate) -> np.ndarray:
        return stability(candidate.clusters[self.judged], self.refits(candidate), candidate.k or 0)

    def _refit(self, candidate: Candidate) -> list[np.ndarray]:
        algorithm = ALGORITHMS[candidate.algorithm]
        share = DENSITY_SHARE if algorithm.by_density else SHARE
        key = algorithm.space, min(RESAMPLE_ROWS, int(len(self._rows) * share))
        if key not in self._resamples:
            self._resamples[key] = self._draw(*key)
        return thread_map(
            lambda at: refitted_clusters(candidate, *self._resamples[key][at], self._seed + at),
            range(RESAMPLES),
        )

    def _draw(self, space: Space, size: int) -> list[tuple[Features, Features]]:
        """For each refit, the rows that it is fitted on and those that it is judged on."""
        count = len(self._rows)

        def of_encoder(first: int) -> list[tuple[Features, Features]]:
            coder, compact = self._encoded[first]
            whole = coder.lay_out(compact, space, self._rows, count)
            seeds = ([self._seed, at] for at in range(first, RESAMPLES, ENCODERS))
            drawn = (np.random.default_rng(each).choice(count, size, False) for each in seeds)
            return list(zip(map(whole.take, drawn), repeat(whole.take(self.judged))))

        return list(chain(*zip(*thread_map(of_encoder, range(ENCODERS)), strict=True)))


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
