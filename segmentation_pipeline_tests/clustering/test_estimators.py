import pickle

import numpy as np
import pandas as pd
import pytest
from kmodes import kmodes, kprototypes
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from segmentation_pipeline import KModes, KPrototypes
from segmentation_pipeline.synthetic.population import Design, generate_table

FOUR = [[0.0, "a"], [2.0, "a"], [10.0, "b"], [14.0, "c"]]


@pytest.fixture(scope="module")
def planted():
    table, truth = generate_table(Design(k=3, gaps=0, skewed=0), 700, seed=2)
    numbers = table.select_dtypes("number")
    return table.assign(**(numbers - numbers.mean()) / numbers.std()), truth


def test_four_points_worked_by_hand():
    model = KPrototypes(2, gamma=3, random_state=0).fit(FOUR, categorical=[1])
    assert sorted(model.cluster_centroids_.tolist()) == [[1.0, "a"], [12.0, "b"]]
    assert model.cost_ == 1 + 1 + 4 + 4 + 3
    assert_array_equal(model.predict([[3, "unseen"], [9, "a"]]), model.labels_[[0, 2]])


def test_given_our_centres_kmodes_gives_our_labels_and_cost(planted):
    table = planted[0]
    model = KPrototypes(5, gamma=0.7, random_state=0).fit(table)
    numbers = table.select_dtypes("number").to_numpy()
    categories = table.select_dtypes("category").to_numpy()
    means, modes = np.hsplit(model.cluster_centroids_, [numbers.shape[1]])
    labels, cost = kprototypes.labels_cost(
        numbers,
        categories,
        [means.astype(float), modes],
        kprototypes.euclidean_dissim,
        kprototypes.matching_dissim,
        0.7,
    )
    assert_array_equal(model.labels_, labels)
    assert model.cost_ == pytest.approx(cost, rel=1e-12)


def test_the_same_for_kmodes_where_ties_abound(planted):
    categories = planted[0].select_dtypes("category").apply(lambda c: c.cat.codes).to_numpy()
    model = KModes(6, init="Huang", random_state=0).fit(categories)
    labels, cost = kmodes.labels_cost(categories, model.cluster_centroids_, kmodes.matching_dissim)
    assert_array_equal(model.labels_, labels)
    assert model.cost_ == cost


def test_with_numbers_only_it_is_kmeans(planted):
    numbers = planted[0].select_dtypes("number").to_numpy()
    oracle = KMeans(4, init=numbers[:4], n_init=1, tol=0).fit(numbers)
    ours = KPrototypes(4, init=[numbers[:4], np.empty((4, 0))]).fit(numbers, categorical=[])
    assert_array_equal(ours.labels_, oracle.labels_)
    assert_allclose(ours.cluster_centroids_, oracle.cluster_centers_, atol=1e-5)


@pytest.mark.parametrize("init", ["auto", "k-means++", "Huang", "Cao", "random"])
def test_every_start_recovers_planted_segments(init, planted):
    labels = KPrototypes(3, init=init, random_state=0).fit_predict(planted[0])
    assert adjusted_rand_score(planted[1], labels) > 0.9


def test_starting_modes_may_be_levels_or_their_codes():
    for init in ([["c"], ["a"]], [[2], [0]]):
        assert KModes(2, init=init).fit_predict([["a"], ["c"], ["b"], ["a"]]).tolist() == [
            1,
            0,
            0,
            1,
        ]


def test_starting_modes_are_all_codes_if_one_is_not_a_level():
    model = KModes(2, init=[[0, 1], [1, 2]]).fit([[1, 1], [1, 2], [2, 3], [2, 3]])
    assert model.epoch_costs_[0] == 1
    assert model.predict([[1, 2], [2, 3]]).tolist() == [0, 1]


def test_weights_worked_by_hand():
    model = KPrototypes(2, gamma=3, random_state=0)
    model.fit(FOUR, categorical=[1], sample_weight=[1.5, 0.5, 1, 3])
    assert sorted(model.cluster_centroids_.tolist()) == [[0.5, "a"], [13.0, "c"]]
    assert model.cost_ == 1.5 * 0.25 + 0.5 * 2.25 + (9 + 3) + 3 * 1


def test_a_weight_counts_as_that_many_rows(planted):
    table = planted[0]
    weights = np.random.default_rng(0).integers(0, 5, len(table))
    start = [table.select_dtypes(kind).to_numpy()[:5] for kind in ("number", "category")]
    weighted = KPrototypes(5, init=start, gamma=1).fit(table, sample_weight=weights)
    repeated = KPrototypes(5, init=start, gamma=1).fit(table.loc[table.index.repeat(weights)])
    assert_array_equal(weighted.labels_.repeat(weights), repeated.labels_)
    assert_allclose(weighted.epoch_costs_, repeated.epoch_costs_, rtol=1e-5)


@pytest.mark.parametrize(("copies", "n_init"), [(1, 1), (1, 50), (7_000, 2)])
def test_rows_without_weight_get_no_cluster(copies, n_init):
    table = pd.DataFrame([*FOUR, [1000.0, "z"]] * copies)
    model = KPrototypes(2, gamma=3, init="auto", n_init=n_init, random_state=0)
    model.fit(table, sample_weight=[0.1, 0.1, 0.1, 0.1, 0] * copies)
    assert model.cost_ == pytest.approx(1.3 * copies)


def test_threads_do_not_change_the_result(planted):
    one, four = (KPrototypes(7, random_state=3, n_jobs=n).fit(planted[0]) for n in (1, 4))
    assert_array_equal(one.labels_, four.labels_)
    assert one.cost_ == four.cost_


def test_a_large_offset_costs_no_precision():
    shifted = [[number + 1e12, level] for number, level in FOUR]
    assert KPrototypes(2, gamma=3, random_state=0).fit(shifted, categorical=[1]).cost_ == 13


def test_more_levels_than_a_byte_holds():
    table = pd.DataFrame({"shop": [f"s{n}" for n in range(600)] + ["s599"] * 5})
    assert KModes(1).fit(table).cluster_centroids_.tolist() == [["s599"]]


def test_fewer_distinct_rows_than_clusters_leaves_no_twins():
    model = KModes(4, random_state=0).fit([["a"], ["a"], ["b"], ["b"], ["a"]])
    assert sorted(model.cluster_centroids_.ravel()) == ["a", "b"]


def test_it_clones_and_pickles_like_an_estimator(planted):
    model = clone(KPrototypes(3, gamma=2, random_state=0)).fit(planted[0])
    reordered = planted[0].iloc[:, ::-1]
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(reordered), model.labels_)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (FOUR, {}, "categorical"),
        (FOUR, {"categorical": [5]}, "2 columns"),
        (FOUR, {"categorical": [0]}, "Column 1 is not all numbers"),
        ([[np.nan, "a"], [1, "b"]], {"categorical": [1]}, "NaN"),
        (FOUR, {"categorical": [1], "sample_weight": [1, 1]}, "X has 4 rows"),
        (FOUR, {"categorical": [1], "sample_weight": [1, 1, 1, -1]}, "negative"),
        (FOUR, {"categorical": [1], "sample_weight": [1, 1, 1, np.nan]}, "NaN"),
        (FOUR, {"categorical": [1], "sample_weight": [1, 0, 0, 0]}, "each of 2 clusters"),
        (FOUR[:1], {"categorical": [1]}, "more than the 1 rows"),
    ],
)
def test_bad_input_is_named(rows, options, message):
    with pytest.raises(ValueError, match=message):
        KPrototypes(2).fit(rows, **options)
