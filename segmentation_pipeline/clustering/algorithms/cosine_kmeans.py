"""Cosine k-means: k-means on rows of length 1, which groups by pattern and not by amount."""

from segmentation_pipeline.clustering.algorithms.kmeans import fitter, params
from segmentation_pipeline.clustering.sweeping import algorithm_with_k

ALGORITHM = algorithm_with_k(
    "cosine_kmeans", "cosine", "k-means on rows scaled to length 1.", params, fitter, polishes=True
)
