"""What the winner is put through: the whole choice again, and the same fit on shuffled columns."""

import numpy as np

from segmentation_pipeline.associations import adjusted_rand
from segmentation_pipeline.clustering.model import Candidate
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.features.points import Features, Points
from segmentation_pipeline.selection.choice import Choice
from segmentation_pipeline.selection.resampling import STABLE as STABLE
from segmentation_pipeline.selection.resampling import Resampler, refitted_clusters
from segmentation_pipeline.selection.silhouette import mean_silhouette, silhouettes

HIGH, UNTRUSTWORTHY = 0.85, 0.6
# Both were fitted to reruns of real tables on nine tenths of their rows.
MERIT_NOISE = 0.3  # over the root of the rows; a rung so far behind wins e times less often
RERUN_CHANGE = 0.5  # at one k, such a rerun changes half as much as a refit on half of the rows
NULL_ROWS = 1_500


def repeatability(choice: Choice, resampler: Resampler) -> float:
    """The adjusted Rand index to expect of a rerun on other rows, which may choose another k."""
    clusters = choice.winner.candidate.clusters[resampler.judged]
    overlaps = []
    for rung in choice.merits:
        alike = np.mean(
            [adjusted_rand(clusters, each) for each in resampler.refits(rung.candidate)]
        )
        overlaps.append(1 - RERUN_CHANGE * (1 - alike) if rung is choice.winner else alike)
    merits = np.array(list(choice.merits.values()))
    noise = MERIT_NOISE / np.sqrt(choice.winner.cut.rows)
    return float(np.average(overlaps, weights=np.exp((merits - merits.max()) / noise)))


def null_silhouette(candidate: Candidate, features: Features, encoder: Encoder, seed: int) -> float:
    """With each column in an order of its own, which is what is left without any segments."""
    random, features = np.random.default_rng(seed), features.sample(NULL_ROWS, seed)
    compact = features.compact
    numbers, codes = (random.permuted(part, axis=1) for part in (compact.numbers, compact.codes))
    compact = Points(numbers, codes, compact.weights)
    null = encoder.lay_out(compact, features.space, features.rows, features.population)
    clusters = refitted_clusters(candidate, null, null, seed)
    return mean_silhouette(silhouettes(compact, [clusters])[0]) or 0.0
