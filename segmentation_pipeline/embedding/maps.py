"""The `embeddings` table: principal components and t-SNE for every customer."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from segmentation_pipeline.customers import Customers, sample_rows
from segmentation_pipeline.embedding.landmarks import interpolate, nearest_landmarks
from segmentation_pipeline.embedding.tsne import tsne_maps
from segmentation_pipeline.features.encoder import SEARCH_ROWS, Encoded, Encoder
from segmentation_pipeline.features.points import Points
from segmentation_pipeline.storage.schemas import EMBEDDINGS

LANDMARKS = 2_000  # at most 4,096, which is what `nearest_landmarks` has room to number
AXES = 3


def embed_customers(customers: Customers, encoder: Encoder, seed: int) -> pd.DataFrame:
    sample = encoder.encode(customers.sample(SEARCH_ROWS, seed)).compact
    onto_axes = _principal_components(encoder.project(sample, "euclidean").numbers, seed)
    distinct = sample.distinct()
    chosen = sample.take(distinct[sample_rows(len(distinct), LANDMARKS, seed)])

    def project(compact: Points) -> np.ndarray:
        return onto_axes(encoder.project(compact, "euclidean"))

    maps = tsne_maps(chosen, project(chosen), seed)

    def embed(encoded: Encoded) -> np.ndarray:
        nearest = nearest_landmarks(encoded.compact, chosen)
        return np.vstack(
            [project(encoded.compact), *(interpolate(each, *nearest) for each in maps)]
        )

    coordinates = np.hstack(encoder.map_chunks(customers, embed))
    columns = dict(zip(EMBEDDINGS.names[1:], coordinates, strict=True))
    return pd.DataFrame({"customer_id": customers.ids} | columns, copy=False)


def _principal_components(matrix: np.ndarray, seed: int) -> Callable[[Points], np.ndarray]:
    """A function from points to (3, points). Axes that the data lacks are 0."""
    from sklearn.decomposition import PCA

    pca = PCA(min(AXES, *matrix.shape), random_state=seed).fit(matrix.T.astype(float))
    axes = np.zeros((AXES, len(matrix)), np.float32)
    axes[: pca.n_components_] = pca.components_
    mean = pca.mean_.astype(np.float32)[:, None]
    return lambda points: axes @ (points.numbers - mean)
