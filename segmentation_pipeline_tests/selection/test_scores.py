import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import calinski_harabasz_score, silhouette_samples, silhouette_score

from segmentation_pipeline.associations import crosstab, jaccard
from segmentation_pipeline.features.points import Points
from segmentation_pipeline.selection.silhouette import silhouettes
from segmentation_pipeline.synthetic.population import Design, generate_table
from segmentation_pipeline_tests.segmenting import segment


def test_silhouettes_equal_scikit_learns_with_noise_left_out():
    random = np.random.default_rng(0)
    rows, labels = random.normal(size=(1100, 4)), random.integers(-1, 4, 1100)
    labels[0] = 4  # a cluster of one scores 0
    widths = silhouettes(Points.of_numbers(rows.T), [labels])[0]
    kept = labels >= 0
    assert_allclose(widths[kept], silhouette_samples(rows[kept], labels[kept]), atol=1e-5)
    assert np.isnan(widths[~kept]).all()


@pytest.mark.parametrize(
    ("name", "space"),
    [("kmeans", "euclidean"), ("cosine_kmeans", "cosine"), ("dbscan", "euclidean")],
)
def test_the_candidates_figures_equal_scikit_learns(name, space):
    found = segment(generate_table(Design(k=3), 400, seed=0)[0])
    table = found.result.candidates
    at = table.index[(table.algorithm == name) & table.selected][0]
    labels = found.selection.labels[at]
    rows = found.encoder.features(found.customers, space, 0).points.numbers.T[labels >= 0]
    labels = labels[labels >= 0]
    assert table.silhouette[at] == pytest.approx(silhouette_score(rows, labels, metric=space), 1e-4)
    assert table.calinski_harabasz[at] == pytest.approx(calinski_harabasz_score(rows, labels), 1e-4)


def test_jaccard_worked_by_hand():
    table = crosstab(np.array([0, 0, 0, 1]), np.array([1, 1, 0, 0]))
    assert_allclose(jaccard(table), [[1 / 4, 2 / 3], [1 / 2, 0]])
