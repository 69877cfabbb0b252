"""Customers who shade into one another: the choice, the verdict and the ladder."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from segmentation_pipeline import segment
from segmentation_pipeline.associations import adjusted_rand
from segmentation_pipeline.synthetic.population import Design, generate_table
from segmentation_pipeline_tests.shared_data import real_file


def shoppers(rows, seed=0):
    """Many bought once and most returned nothing. Recency goes with no other column."""
    random = np.random.default_rng(seed)
    orders = 1 + random.poisson(random.lognormal(0.3, 1.2, rows))
    basket = random.lognormal(3.5, 0.6, rows)
    returns = random.random(rows) < 1 - 0.9**orders
    return pd.DataFrame(
        {
            "recency": random.exponential(60, rows).round(),
            "orders": orders,
            "average_order": basket.round(2),
            "spend": (orders * basket).round(2),
            "returned_share": (returns * random.beta(2, 8, rows)).round(3),
        }
    )


@pytest.fixture(scope="module")
def table():
    return shoppers(1500)


@pytest.fixture(scope="module")
def result(table):
    return segment(table)


def test_spikes_at_zero_and_one_are_not_gaps(result):
    assert result.summary.structure[0] != "distinct"
    assert 4 <= len(result.segments) <= 8
    assert result.segments.share.between(0.02, 0.5).all()


def test_a_column_that_goes_with_no_other_counts_in_full(table, result):
    assert {number.weight for number in result.stage("encoder").numbers} == {1}
    medians = table.recency.groupby(result.assignments.segment_id).median()
    assert medians.max() > 2 * medians.min()


def test_the_ladder_has_every_k_and_divides_all_customers(table, result):
    ladder = result.alternatives
    assert ladder.groupby("k").size().to_dict() == {k: k for k in range(2, 9)}
    assert set(ladder.groupby("k").customers.sum()) == {len(table)}
    assert not ladder.duplicated(["k", "name"]).any()
    assert ladder.parent_cluster.isna().tolist() == (ladder.k == 2).tolist()
    published = ladder[ladder.published][["cluster", "name", "customers", "stability"]]
    segments = result.segments[["segment_id", "segment_name", "customers", "stability"]]
    assert published.to_numpy().tolist() == segments.to_numpy().tolist()


def test_a_pin_publishes_exactly_its_rung(table, result):
    k = len(result.segments) - 1
    pinned = segment(table, settings={"select": {"k": k}})
    assert set(pinned.alternatives.query("published").k) == {k}
    assert_frame_equal(*(r.alternatives.drop(columns="published") for r in (pinned, result)))
    flows = pd.crosstab(result.assignments.segment_id, pinned.assignments.segment_id)
    parents = result.alternatives.query("published").parent_cluster
    assert parents.tolist() == flows.idxmax(axis=1).tolist()


def test_a_rung_of_a_sampled_table_is_polished_like_the_published_model():
    table, sweep = shoppers(12_000), {"algorithms": ["kmeans"], "k_max": 4, "starts": 3}
    three, four = (segment(table, settings={"sweep": sweep, "select": {"k": k}}) for k in (3, 4))
    assert three.alternatives.query("k == 4").customers.tolist() == four.segments.customers.tolist()


def test_a_cloud_that_can_be_cut_in_any_direction_is_arbitrary():
    factors = np.random.default_rng(0).normal(size=(800, 6))
    twins = factors + np.random.default_rng(1).normal(0, 0.5, factors.shape)
    summary = segment(pd.DataFrame(np.hstack([factors, twins])).add_prefix("measure_")).summary
    assert summary.structure[0] == "arbitrary"
    assert "another sample" in summary.verdict[0]


def test_the_adjusted_rand_index_equals_scikit_learns():
    first, noise = np.random.default_rng(0).integers(4, size=(2, 200))
    second = np.minimum(first, noise)
    assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))


def test_the_lapsed_and_the_active_are_not_two_curved_groups():
    """Those with no recent order are an island, as any column that is often 0 makes one."""
    result = segment(real_file("orders/online_retail.csv.gz"), date="2011-11-30")
    assert (result.summary.algorithm[0], result.summary.structure[0]) == ("kmeans", "reproducible")
    assert len(result.segments) >= 6


def test_rows_in_a_repeating_order_give_the_planted_groups_of_a_wide_table():
    random, truth = np.random.default_rng(0), np.arange(6_000) % 4
    rows = random.normal(size=(4, 40))[truth] + random.normal(size=(6_000, 40))
    settings = {"sweep": {"algorithms": ["kmeans"], "starts": 4}}
    result = segment(pd.DataFrame(rows).add_prefix("measure_"), settings=settings)
    assert adjusted_rand_score(truth, result.assignments.segment_id) > 0.99
    found = result.candidates.query("k == 4").cost.item()
    matrix = result.stage("features_euclidean").points.numbers.T
    assert found == pytest.approx(KMeans(4, n_init=3, random_state=0).fit(matrix).inertia_, 1e-4)


@pytest.mark.parametrize(("k", "is_arbitrary"), [(5, False), (1, True)])
def test_faint_groups_in_many_categories_are_told_from_none(k, is_arbitrary):
    design = Design(k, numbers=0, categories=60, noise_numbers=0, noise_categories=0, purity=0.4)
    table = generate_table(design, 5_000, seed=1)[0]
    summary = segment(table, settings={"sweep": {"algorithms": ["kmeans"]}}).summary
    assert (summary.structure[0] == "arbitrary") == is_arbitrary
