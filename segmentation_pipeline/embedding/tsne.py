"""t-SNE of the landmarks, with openTSNE."""

import numpy as np

from segmentation_pipeline.clustering.distances import pairwise
from segmentation_pipeline.features.points import Points
from segmentation_pipeline.parallel import thread_map

PERPLEXITY = 20.0  # each landmark stands for several customers, so this is below the usual 30
EXAGGERATED_ROUNDS, ROUNDS = 75, 200
FEWEST_POINTS = 5  # fewer have no neighbourhoods to preserve


def tsne_maps(landmarks: Points, principal: np.ndarray, seed: int) -> list[np.ndarray]:
    """The 2-D and the 3-D map, as (axes, landmarks), from the `principal` components likewise."""
    from openTSNE import TSNEEmbedding
    from openTSNE.affinity import PerplexityBasedNN
    from openTSNE.nearest_neighbors import PrecomputedNeighbors

    if len(landmarks) < FEWEST_POINTS:
        return [principal[:2], principal]
    perplexity = min(PERPLEXITY, (len(landmarks) - 1) / 3)
    distances = pairwise(landmarks, landmarks)
    np.fill_diagonal(distances, np.inf)
    count = int(3 * perplexity)
    neighbours = np.argpartition(distances, count - 1)[:, :count].copy()
    lengths = np.sqrt(np.take_along_axis(distances, neighbours, axis=1), dtype=float)
    index = PrecomputedNeighbors(neighbours, lengths / max(np.median(lengths), 1e-12))

    def embed(axes: int) -> np.ndarray:
        affinities = PerplexityBasedNN(perplexity=count / 3, knn_index=index)  # it scales them
        start = np.ascontiguousarray(principal[:axes].T, float) * (1e-4 / principal[0].std())
        start += np.random.default_rng(seed).normal(0, 1e-6, start.shape)
        embedding = TSNEEmbedding(start, affinities, negative_gradient_method="bh", theta=0.8)
        embedding.optimize(EXAGGERATED_ROUNDS, exaggeration=12, momentum=0.5, inplace=True)
        embedding.optimize(ROUNDS, momentum=0.8, inplace=True)
        return np.array(embedding, np.float32).T

    return thread_map(embed, (2, 3))
