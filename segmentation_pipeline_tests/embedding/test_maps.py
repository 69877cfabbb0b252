import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from openTSNE.affinity import PerplexityBasedNN
from openTSNE.tsne import kl_divergence_bh
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from sklearn.neighbors import NearestNeighbors

from segmentation_pipeline.embedding.landmarks import nearest_landmarks
from segmentation_pipeline.embedding.maps import embed_customers
from segmentation_pipeline.embedding.tsne import objective
from segmentation_pipeline.features.fitting import fit_encoder
from segmentation_pipeline.features.points import Points
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.synthetic.population import Design, generate_table
from segmentation_pipeline_tests.segmenting import customers_of


def embedded(table):
    customers = customers_of(table)
    encoder = fit_encoder(customers, Settings())
    rows = encoder.features(customers, "euclidean", 0).points.numbers.T
    return rows, embed_customers(customers, encoder, 0)


def test_the_maps_keep_neighbours_also_for_customers_beyond_the_landmarks():
    rows, maps = embedded(generate_table(Design(), 4500, seed=0)[0])
    assert_allclose(maps.filter(like="pca_"), PCA(3).fit_transform(rows), atol=1e-3)
    for name in ("tsne2_", "tsne3_"):
        assert trustworthiness(rows[::2], maps.filter(like=name)[::2]) > 0.97


def test_the_three_nearest_landmarks_equal_scikit_learns():
    rows, marks = np.split(np.random.default_rng(0).normal(size=(900, 5)), [700])
    _, distances = nearest_landmarks(Points.of_numbers(rows.T), Points.of_numbers(marks.T))
    expected, _ = NearestNeighbors(n_neighbors=3).fit(marks).kneighbors(rows)
    assert_allclose(np.sqrt(distances.T), expected, rtol=1e-3)


@pytest.mark.parametrize("distinct", [2, 5, 20])
def test_few_or_equal_customers_are_all_embedded(distinct):
    table = pd.DataFrame({"spend": np.tile(np.arange(distinct) ** 2 + 0.5, 3)})
    maps = embedded(table)[1].drop(columns="customer_id").to_numpy()
    assert np.isfinite(maps).all()
    assert_array_equal(maps[:distinct], maps[-distinct:])
    assert len(np.unique(maps[:, 3:5], axis=0)) == distinct


@pytest.mark.parametrize("axes", [2, 3])
def test_the_gradient_is_opentsnes_without_its_approximation(axes):
    random = np.random.default_rng(0)
    affinities = PerplexityBasedNN(random.normal(size=(120, 5)), perplexity=10).P
    places = random.normal(size=(120, axes)) * 5
    _, expected = kl_divergence_bh(places, affinities, dof=1, bh_params={"theta": 0})
    np.testing.assert_allclose(objective(places, affinities)[1], expected, atol=1e-7)
