"""Cosine k-means: k-means on rows of length 1, which groups by pattern and not by amount."""

from segmentation_pipeline.clustering.algorithms.kmeans import fitter, params
from segmentation_pipeline.clustering.sweeping import algorithm_with_k

ALGORITHM = algorithm_with_k(
    "cosine_kmeans",
    "cosine",
    "Groups customers by their mix, whatever their scale.",
    params,
    fitter,
    polishes=True,
)
