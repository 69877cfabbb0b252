"""t-SNE of the landmarks: openTSNE's affinities and optimiser, with an exact gradient."""

from typing import Any

import numpy as np

from segmentation_pipeline.clustering.distances import kernel, nearest_neighbours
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
    count = int(3 * perplexity)
    neighbours, distances = (each[:, 1:] for each in nearest_neighbours(landmarks, count + 1))
    lengths = np.sqrt(distances, dtype=float)
    index = PrecomputedNeighbors(neighbours.copy(), lengths / max(np.median(lengths), 1e-12))

    def embed(axes: int) -> np.ndarray:
        affinities = PerplexityBasedNN(perplexity=count / 3, knn_index=index)  # it scales them
        start = np.ascontiguousarray(principal[:axes].T, float) * (1e-4 / principal[0].std())
        start += np.random.default_rng(seed).normal(0, 1e-6, start.shape)
        embedding = TSNEEmbedding(start, affinities, negative_gradient_method=objective)
        embedding.optimize(EXAGGERATED_ROUNDS, exaggeration=12, momentum=0.5, inplace=True)
        embedding.optimize(ROUNDS, momentum=0.8, inplace=True)
        return np.array(embedding, np.float32).T

    return thread_map(embed, (2, 3))


def objective(places: np.ndarray, affinities: Any, **_: Any) -> tuple[float, np.ndarray]:
    """As openTSNE asks for it, but with no divergence, which it would only log.

    For a few thousand points, visiting every pair in vectors is quicker than a Barnes-Hut tree.
    """
    axes, padded = places.shape[1], np.zeros((3, len(places)), np.float32)
    padded[:axes] = places.T
    forces = _gradient(*padded, affinities.indptr, affinities.indices, affinities.data)
    return np.nan, forces[:, :axes]


@kernel
def _gradient(
    x: np.ndarray,
    y: np.ndarray,
    z: np.ndarray,
    starts: np.ndarray,
    neighbours: np.ndarray,
    affinities: np.ndarray,
) -> np.ndarray:
    """A quarter of the gradient, as (points, 3): the neighbours' pull less everyone's push."""
    count, one = len(x), np.float32(1)
    near, push_x = np.zeros(count, np.float32), np.zeros(count, np.float32)
    push_y, push_z = np.zeros(count, np.float32), np.zeros(count, np.float32)
    # Two points push in each pass, which halves the stores and the divisions.
    for j in range(0, count, 2):
        twin = min(j + 1, count - 1)
        a, b, c, d, e, f = x[j], y[j], z[j], x[twin], y[twin], z[twin]
        is_there = np.float32(twin > j)
        for i in range(count):
            ax, by, cz, dx, ey, fz = x[i] - a, y[i] - b, z[i] - c, x[i] - d, y[i] - e, z[i] - f
            first, second = one + ax * ax + by * by + cz * cz, one + dx * dx + ey * ey + fz * fz
            both = one / (first * second)
            p, q = both * second, both * first * is_there
            near[i] += p + q
            p, q = p * p, q * q
            push_x[i] += p * ax + q * dx
            push_y[i] += p * by + q * ey
            push_z[i] += p * cz + q * fz
    scale = -1 / (near.astype(np.float64).sum() - count)  # no point is its own neighbour
    forces = np.empty((count, 3))
    for i in range(count):
        a, b, c = push_x[i] * scale, push_y[i] * scale, push_z[i] * scale
        for at in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            other = np.uint64(neighbours[at])
            dx, dy, dz = x[i] - x[other], y[i] - y[other], z[i] - z[other]
            pull = affinities[at] / (one + dx * dx + dy * dy + dz * dz)
            a, b, c = a + pull * dx, b + pull * dy, c + pull * dz
        forces[i, 0], forces[i, 1], forces[i, 2] = a, b, c
    return forces
