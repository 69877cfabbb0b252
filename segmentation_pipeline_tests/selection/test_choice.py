import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from segmentation_pipeline.associations import crosstab
from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.prediction.assigning import fit_assigner, place
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.synthetic.population import Design, generate_table
from segmentation_pipeline_tests.segmenting import segment


def frame(rows):
    return pd.DataFrame(rows).add_prefix("measure_")


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def mixed():
    table, truth = generate_table(Design(k=4), 800, seed=5)
    return table, truth, segment(table)


@pytest.mark.parametrize(
    "design",
    [
        Design(k=2),
        Design(k=8, imbalance=4),
        Design(k=5, categories=0, noise_categories=0, skewed=1),
        Design(k=4, numbers=0, noise_numbers=0, categories=14, purity=0.9),
        Design(k=3, numbers=3, categories=0, noise_numbers=20, noise_categories=10),
        Design(k=3, numbers=0, categories=8, purity=0.95, noise_numbers=15),
        Design(k=4, gaps=0.1, separation=8),
        Design(k=3, correlation=0.4, separation=8),
    ],
)
def test_planted_segments_are_found_unaided(design):
    table, truth = generate_table(design, 1000, seed=7)
    found = segment(table)
    assert (found.k, found.structure) == (design.k, "distinct")
    assert adjusted_rand_score(truth, found.labels) > 0.93


@pytest.mark.parametrize(
    "shape",
    [
        make_moons(800, noise=0.06, random_state=0),
        make_circles(800, noise=0.05, factor=0.4, random_state=0),
    ],
)
def test_a_density_model_wins_where_the_shapes_call_for_it(shape):
    found = segment(frame(np.vstack([shape[0], [[0.2, 2.0]]])))
    assert ALGORITHMS[found.selection.champion.algorithm].by_density
    assert adjusted_rand_score(shape[1], found.labels[:-1]) > 0.97
    assert found.outlier[-1]


@pytest.mark.parametrize("seed", range(3))
def test_independent_columns_are_arbitrary(seed):
    assert segment(generate_table(Design(k=1, purity=0.5), 700, seed)[0]).structure == "arbitrary"


def test_shuffled_segments_are_not_distinct(mixed, random):
    table = mixed[0].apply(lambda column: column.sample(frac=1, random_state=random).array)
    assert segment(table).structure != "distinct"


@pytest.mark.parametrize("correlation", [0.5, 0.9])
def test_one_correlated_blob_is_reproducible_and_no_more(correlation):
    design = Design(k=1, categories=0, correlation=correlation)
    assert segment(generate_table(design, 1000, seed=0)[0]).structure == "reproducible"


def test_a_flag_cut_from_a_blob_is_not_a_gap(random):
    factor = random.normal(size=3000)
    table = frame(factor[:, None] + 0.3 * random.normal(size=(3000, 3)))
    assert segment(table.assign(tier=np.where(factor > 0, "high", "low"))).structure != "distinct"


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.assign(monthly_spend=table.monthly_spend * 1000),
        lambda table: table.assign(monthly_spend=table.monthly_spend - 5000, age=table.age + 1e6),
        lambda table: table.iloc[:, ::-1],
    ],
)
def test_units_shifts_and_column_order_change_nothing(change, mixed):
    assert_array_equal(segment(change(mixed[0])).labels, mixed[2].labels)


def test_a_few_wild_values_are_outliers_and_not_a_segment(mixed):
    table = mixed[0].copy()
    table.loc[:7, ["tenure_months", "basket_value"]] = 750_000.0
    found = segment(table)
    assert found.k == 4
    assert adjusted_rand_score(mixed[1][8:], found.labels[8:]) > 0.97
    assert found.outlier[:8].all()
    assert found.outlier[8:].mean() < 0.02


def test_a_separate_segment_of_one_percent_is_found_through_a_sample():
    rows, truth = make_blobs([9_900, 9_900, 9_900, 300], n_features=6, random_state=4)
    found = segment(frame(rows))
    assert adjusted_rand_score(truth, found.labels) > 0.999
    assert np.bincount(found.labels).min() == 300
    assert found.selection.candidates.fit_rows.max() == 10_000


def test_a_handful_of_separate_customers_is_a_sliver():
    found = segment(frame(make_blobs([400, 400, 6], n_features=4, random_state=4)[0]))
    table = found.selection.candidates.query("algorithm == 'kmeans' and k == 3")
    assert found.k == 2
    assert "sliver" in table.reason.item()


def test_low_confidence_marks_the_customers_who_move_under_resampling(random):
    design = Design(k=4, separation=2.5, categories=0, noise_numbers=0, noise_categories=0)
    table = generate_table(design, 1500, seed=1)[0]
    pinned = Settings(select={"k": 4}, sweep={"algorithms": ["kmeans"], "k_min": 4, "k_max": 4})
    found, moved = segment(table, pinned), np.zeros(1500, bool)
    for _ in range(5):
        again = segment(table.sample(frac=0.6, random_state=random), pinned)
        assigner = fit_assigner(again.encoder, again.selection.models["kmeans"], again.customers)
        labels = place(assigner, found.customers).cluster
        moved |= crosstab(labels, found.labels).argmax(axis=1)[labels] != found.labels
    assert moved.sum() > 30
    assert roc_auc_score(moved, -found.confidence) > 0.9


def test_every_candidate_says_why_and_each_algorithm_has_one_selected(mixed):
    table = mixed[2].selection.candidates
    losers = table[~table.champion]
    assert losers.reason.str.match("Failed a gate: |Lost to |Not fitted: ").all()
    assert table.groupby("algorithm").selected.sum().to_dict() == dict.fromkeys(ALGORITHMS, 1)
    assert table.selected[table.champion].tolist() == [True]
    assert 0 < table.stability.notna().sum() < len(table) / 3
    assert table.reason[table.noise_share > 0.2].str.contains("noise").all()


def test_a_pin_is_honoured_whatever_its_scores(mixed):
    found = segment(mixed[0], Settings(select={"algorithm": "birch", "k": 14}))
    assert (found.selection.champion.algorithm, found.k) == ("birch", 14)


def test_a_pin_that_cannot_be_fitted_says_why(mixed):
    with pytest.raises(InputError, match="k-modes needs a category column"):
        segment(mixed[0].select_dtypes("number"), Settings(select={"algorithm": "kmodes"}))
