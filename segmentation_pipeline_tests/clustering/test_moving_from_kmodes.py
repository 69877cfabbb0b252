"""The same code, run with our estimators and with those of the `kmodes` package."""

from inspect import signature

import numpy as np
import pytest
from kmodes import kmodes, kprototypes
from kmodes.util.dissim import jaccard_dissim_label, ng_dissim
from kmodes.util.init_methods import init_cao
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from segmentation_pipeline import KModes, KPrototypes
from segmentation_pipeline.clustering.starts import cao_start

PAIRS = [(KModes, kmodes.KModes), (KPrototypes, kprototypes.KPrototypes)]


def letters(seed, rows=120):
    return np.random.default_rng(seed).choice(list("abcd"), (rows, 6), p=[0.4, 0.3, 0.2, 0.1])


def mixed(rows=40):
    numbers = np.random.default_rng(0).normal(size=(rows, 2)) * [1, 3]
    return np.hstack([numbers.astype(object), letters(0, rows)[:, :2]])


def assert_same_fit(ours, theirs):
    for name in ("labels_", "cluster_centroids_", "cost_", "n_iter_", "epoch_costs_"):
        assert_array_equal(getattr(ours, name), getattr(theirs, name), err_msg=name)


@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
def test_parameters_have_the_same_order_and_defaults(ours, theirs):
    assert list(signature(ours).parameters) == list(signature(theirs).parameters)
    assert ours(n_jobs=1).get_params() == theirs(n_init=1).get_params() | {"n_init": 10}
    named = [name for name in signature(theirs.fit).parameters if name != "kwargs"]
    assert list(signature(ours.fit).parameters)[: len(named)] == named


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("weighted", [False, True])
def test_the_default_kmodes_gives_the_same_fit(seed, weighted):
    table, new = letters(seed, 300), np.char.replace(letters(99), "d", "z")
    weights = np.random.default_rng(seed).integers(0, 9, 300).tolist() if weighted else None
    ours, theirs = (each(2 + seed).fit(table, sample_weight=weights) for each in PAIRS[0])
    assert_same_fit(ours, theirs)
    assert_array_equal(ours.predict(new), theirs.predict(new))


@pytest.mark.parametrize("max_iter", [1, 100])
def test_given_modes_give_the_same_fit(max_iter):
    start = np.array([[0] * 6, [1] * 6, [2, 0] * 3, [0, 1] * 3])
    assert_same_fit(*(each(4, max_iter, init=start).fit(letters(3)) for each in PAIRS[0]))


def test_a_start_that_leaves_a_cluster_empty_still_fills_it():
    model = KModes(3, init=np.zeros((3, 6), int)).fit(letters(0))
    assert set(model.labels_) == {0, 1, 2}


def test_caos_start_is_the_same():
    codes = np.random.default_rng(0).integers(0, 3, (400, 7))
    assert_array_equal(codes[cao_start(codes.T, 9)], init_cao(codes, 9, kmodes.matching_dissim))


@pytest.mark.parametrize("dissimilarity", [ng_dissim, jaccard_dissim_label])
def test_another_dissimilarity_gives_the_same_fit(dissimilarity):
    table = letters(1, 30)
    ours, theirs = (each(3, 5, dissimilarity, random_state=0).fit(table) for each in PAIRS[0])
    assert_same_fit(ours, theirs)
    assert_array_equal(ours.predict(letters(2, 20)), theirs.predict(letters(2, 20)))


def test_another_dissimilarity_for_numbers_gives_the_same_fit():
    def manhattan(centres, row, **_):
        return np.abs(centres - row).sum(axis=1)

    models = [each(3, num_dissim=manhattan, n_init=2, random_state=0) for each in PAIRS[1]]
    ours, theirs = (model.fit(mixed(), categorical=[3, 2]) for model in models)
    assert_array_equal(ours.predict(mixed(60)), theirs.predict(mixed(60), categorical=[3, 2]))
    assert_allclose(ours.epoch_costs_, theirs.epoch_costs_)


def test_another_dissimilarity_refuses_the_starts_that_only_the_kernel_has():
    with pytest.raises(ValueError, match="default dissimilarities"):
        KModes(2, cat_dissim=ng_dissim, init="auto").fit(letters(0))


def test_gamma_is_the_fitted_value_but_does_not_stick():
    ours, theirs = (each(2, n_init=1).fit(mixed(), categorical=[2, 3]) for each in PAIRS[1])
    assert ours.gamma == pytest.approx(theirs.gamma)
    assert clone(ours).gamma is None
    doubled = mixed() * [2, 2, 1, 1]
    assert ours.fit(doubled, categorical=[2, 3]).gamma == pytest.approx(2 * theirs.gamma)


@pytest.mark.parametrize(("rows", "max_iter"), [(500, 2), (500, 100), (33_000, 100)])
def test_epoch_costs_fall_to_the_cost(rows, max_iter):
    model = KPrototypes(4, max_iter, n_init=2, random_state=0).fit(mixed(rows), categorical=[2, 3])
    costs = np.array(model.epoch_costs_)
    assert 2 <= model.n_iter_ == len(costs) - 1 <= max_iter
    assert costs[0] > costs[-1] == model.cost_
    assert (np.diff(costs) <= 1e-6 * model.cost_).all()
