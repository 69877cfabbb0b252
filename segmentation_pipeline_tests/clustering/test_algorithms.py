import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, OPTICS, KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

from segmentation_pipeline.clustering.algorithms import ALGORITHMS, dbscan, run_sweep
from segmentation_pipeline.clustering.curves import knee
from segmentation_pipeline.clustering.density import order_by_reach
from segmentation_pipeline.clustering.distances import nearest_neighbours
from segmentation_pipeline.clustering.model import sharing_searches
from segmentation_pipeline.clustering.prototypes import best_of_starts, polish
from segmentation_pipeline.features.fitting import fit_encoder
from segmentation_pipeline.features.points import Points
from segmentation_pipeline.parallel import chunks
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.synthetic.population import Design, generate_table
from segmentation_pipeline_tests.segmenting import customers_of


def sweep(name, table):
    customers, settings = customers_of(table), Settings()
    features = fit_encoder(customers, settings).features(customers, ALGORITHMS[name].space, 0)
    return run_sweep(name, features, settings).candidates


@pytest.fixture(scope="module")
def blobs():
    return make_blobs(700, n_features=4, centers=4, random_state=3)[0].astype(np.float32)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_algorithm_finds_clear_segments(name):
    table, truth = generate_table(Design(k=3, separation=10, purity=0.97), 600, seed=4)
    fitted = [candidate for candidate in sweep(name, table) if candidate.model]
    assert max(adjusted_rand_score(truth, candidate.clusters) for candidate in fitted) > 0.9


def test_a_k_above_the_distinct_rows_is_recorded_and_the_sweep_goes_on():
    table = pd.DataFrame({"spend": [1.5, 20.5, 90.5] * 10, "weight": [7.5, 1.5, 4.5] * 10})
    candidates = sweep("kmeans", table)
    assert [candidate.k for candidate in candidates if candidate.model] == [2, 3]
    assert {c.failure for c in candidates[2:]} == {"there are only 3 different customers"}


@pytest.mark.parametrize("eps", [0.7, 1.0, 1.4, 5.0])
def test_dbscan_equals_scikit_learns(eps, blobs):
    points, oracle = Points.of_numbers(blobs.T), DBSCAN(eps, min_samples=6).fit(blobs)
    clusters, _, noise = dbscan.cut(points, order_by_reach(points, 6), eps).label(points)
    assert_array_equal(noise, oracle.labels_ == -1)
    core = oracle.core_sample_indices_  # a border point between two clusters may join either
    assert adjusted_rand_score(oracle.labels_[core], clusters[core]) == 1


def test_the_reachability_ordering_equals_scikit_learns(blobs):
    ordering, oracle = order_by_reach(Points.of_numbers(blobs.T), 6), OPTICS(min_samples=6)
    oracle.fit(blobs.astype(float))
    assert_array_equal(ordering.order, oracle.ordering_)
    assert_allclose(np.sqrt(ordering.reach), oracle.reachability_, rtol=1e-4)


def test_polishing_in_chunks_reaches_the_optimum_of_all_rows():
    rows = make_blobs(9000, n_features=5, centers=4, cluster_std=3, random_state=0)[0]
    points = Points.of_numbers(rows.T)
    rough = best_of_starts(points.take(np.arange(200)), 4, ["k-means++"] * 5, 0).centres
    parts = [points.take(np.arange(part.start, part.stop)) for part in chunks(9000, 2000)]
    centres = polish(rough, parts, lambda part: part).numbers.T
    oracle = KMeans(4, n_init=5, random_state=0).fit(rows).cluster_centers_
    assert_allclose(centres[np.argsort(centres[:, 0])], oracle[np.argsort(oracle[:, 0])], atol=0.03)


def test_the_knee_is_where_the_cost_stops_falling():
    assert knee(np.array([100, 60, 20, 18, 16, 15.0])) == 2


def test_sharing_a_search_finds_what_searching_each_part_does():
    random = np.random.default_rng(0)
    points = Points.of_numbers(random.normal(size=(3, 400)).round(1))
    pool = points.take(np.arange(0, 400, 3))
    nearest = sharing_searches(points, pool)
    for size in (1, 20, len(pool)):
        part = pool.take(np.sort(random.choice(len(pool), size, replace=False)))
        distances = cdist(points.numbers.T, part.numbers.T, "sqeuclidean")
        found, lengths = nearest(points, part)
        np.testing.assert_allclose(lengths, distances.min(axis=1), atol=1e-5)
        np.testing.assert_allclose(lengths, distances[np.arange(400), found], atol=1e-5)


def test_nearest_neighbours_are_scikit_learns():
    rows = np.random.default_rng(0).normal(size=(700, 5))
    distances, positions = NearestNeighbors(n_neighbors=11).fit(rows).kneighbors(rows)
    found, squares = nearest_neighbours(Points.of_numbers(rows.T), 11)
    np.testing.assert_array_equal(found, positions)
    np.testing.assert_allclose(squares, distances**2, atol=1e-4)
