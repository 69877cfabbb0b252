import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chi2_contingency, norm, skew
from sklearn.datasets import make_circles
from sklearn.metrics import pairwise_distances
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from upath import UPath

from segmentation_pipeline.associations import associate
from segmentation_pipeline.clustering.distances import pairwise
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.features.fitting import fit_encoder
from segmentation_pipeline.features.numbers import fit_number
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage import codec
from segmentation_pipeline.synthetic.population import Design, generate_table
from segmentation_pipeline_tests.segmenting import customers_of


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def table():
    return generate_table(Design(k=3, gaps=0), 900, seed=1)[0]


def fitted(table, **features):
    return fit_encoder(customers_of(table), Settings(features=features))


def encoded(encoder, table):
    return encoder.encode(customers_of(table)).compact


@pytest.mark.parametrize(
    ("method", "oracle"), [("standard", StandardScaler), ("minmax", MinMaxScaler)]
)
def test_plain_scalings_equal_scikit_learns(method, oracle, random):
    values = random.lognormal(size=200)
    expected = oracle().fit_transform(values[:, None]).ravel()
    assert_allclose(fit_number("x", values, method).encode(values)[0], expected, atol=1e-12)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_heavy_tail_on_either_side_is_tamed(sign, random):
    values = sign * random.lognormal(3, 1.2, 5000)
    assert abs(skew(values)) > 4
    assert abs(skew(fit_number("x", values, "auto").encode(values)[0])) < 0.5


def test_a_small_distant_group_is_not_mistaken_for_a_tail(random):
    values = np.concatenate([random.normal(0, 1, 900), random.normal(12, 1, 100)])
    assert fit_number("x", values, "auto").bend is None


def test_nor_is_one_beside_a_lumpy_column(random):
    lumps = [random.normal(20, 1, 200), random.uniform(45, 118, 700), random.normal(200, 8, 100)]
    assert fit_number("x", np.concatenate(lumps), "auto").bend is None


def test_wild_values_are_flagged_and_do_not_shrink_the_rest(random):
    values = np.concatenate([random.normal(50, 5, 500), [1e9, -1e7]])
    scaled, wild = fit_number("x", values, "auto").encode(values)
    assert_array_equal(np.flatnonzero(wild), [500, 501])
    assert scaled[:500].std() == pytest.approx(1)


def test_numbers_too_small_to_square_encode_finitely(random):
    tiny = random.normal(size=200) * 1e-300
    table = pd.DataFrame({"dust": tiny, "specks": np.r_[tiny[2:], 1, 2], "spend": tiny * 1e300})
    encoder = fitted(table)
    assert encoder.used == ["specks", "spend"]
    assert np.isfinite(encoded(encoder, table).numbers).all()


def test_the_three_spaces_agree(table):
    encoder = fitted(table)
    compact = encoded(encoder, table[:300])
    euclidean = encoder.project(compact, "euclidean").numbers.T
    expected = pairwise_distances(euclidean, metric="sqeuclidean")
    assert_allclose(pairwise(compact, compact), expected, atol=1e-3)
    assert_allclose(np.linalg.norm(encoder.project(compact, "cosine").numbers, axis=0), 1, 1e-5)
    assert_array_equal(encoder.project(compact, "mixed").codes, compact.codes)


def test_copies_are_pruned_unless_pruning_is_off(table):
    copied = table.assign(
        tenure_years=(table.tenure_months / 12).round(2), tier="tier " + table.plan.astype(str)
    )
    encoder = fitted(copied)
    assert encoder.used == fitted(table).used
    assert "tenure_months" in encoder.notes["tenure_years"]
    assert {"tier", "tenure_years"} <= set(fitted(copied, prune=False).used)


def test_columns_correlated_only_by_distant_segments_are_both_kept(random):
    place = 40 * random.integers(2, size=600)
    table = pd.DataFrame({name: place + random.normal(size=600) for name in ("spend", "weight")})
    assert table.spend.corr(table.weight) > 0.99
    assert fitted(table).used == ["spend", "weight"]


def test_one_fact_in_several_columns_counts_once(random):
    online = random.random(600) < 0.7
    table = pd.DataFrame(
        {"line": np.where(online, random.choice(["dsl", "fibre"], 600), "offline")}
    )
    for name in ("backup", "tv", "support"):
        table[name] = np.where(online, random.choice(["off", "off", "on"], 600), "no line")
    codes = encoded(fitted(table), table).codes
    offline = np.flatnonzero(~online)[0]
    plain = np.flatnonzero((table[["backup", "tv", "support"]] == "off").all(axis=1))[0]
    assert (codes[:, offline] != codes[:, plain]).sum() == 1
    once = fitted(table).counted_once(customers_of(table)).values
    assert once.iloc[offline].tolist() == ["offline", "off", "off", "off"]


def test_noise_columns_are_turned_down(table):
    encoder = fitted(table)
    weights = {each.name: each.weight for each in (*encoder.numbers, *encoder.categories)}
    assert max(weights["age"], weights["region"]) <= 0.05
    assert weights["plan"] == 1


def test_a_gap_is_filled_from_similar_customers(random):
    group = random.integers(2, size=400)
    table = pd.DataFrame({name: 10 * group + random.normal(size=400) for name in "abc"})
    table.loc[:39, "a"] = np.nan
    filled = encoded(fitted(table), table).numbers[0, :40]
    assert_array_equal(np.rint(filled * 1.25).clip(-1, 1), 2 * group[:40] - 1)


def test_rare_and_unseen_levels_share_a_code(table):
    table["plan"] = table.plan.astype(str)
    table.loc[:1, "plan"] = ["Trial", "Staff"]
    encoder = fitted(table)
    table.loc[2, "plan"] = "Brand new"
    codes = encoded(encoder, table).codes[[c.name for c in encoder.categories].index("plan")]
    assert_array_equal(np.flatnonzero(codes == codes[0]), [0, 1, 2])


def test_a_stored_encoder_encodes_exactly_as_before(table, tmp_path):
    encoder, path = fitted(table), UPath(tmp_path / "encoder.json")
    codec.save(path, encoder, one_file=True)
    table.iloc[::7, 1] = np.nan
    again = encoded(codec.load(path, Encoder), table)
    assert_array_equal(again.numbers, encoded(encoder, table).numbers)


def test_association_strength_follows_the_g_test(random):
    first = random.integers(3, size=500)
    second = np.where(random.random(500) < 0.3, first, random.integers(4, size=500))
    test = chi2_contingency(pd.crosstab(first, second), lambda_="log-likelihood")
    strength = associate(np.array([first, second], np.uint8)).strength[0, 1]
    assert strength == pytest.approx(np.sqrt((test.statistic - test.dof) / 500))


def test_a_given_weight_is_kept_by_noise_and_by_a_repeated_column():
    random = np.random.default_rng(0)
    visits, luck = random.normal(size=(2, 500))
    table = pd.DataFrame({"visits": visits, "spend": visits + random.normal(size=500) / 2})
    customers = customers_of(table.assign(luck=luck, visits_again=2 * visits))
    encoder = fit_encoder(customers, Settings(), {"luck": 0.5, "visits_again": 2})
    numbers = encoder.encode(customers).compact.numbers
    variances = dict(zip(encoder.used, numbers.var(axis=1), strict=True))
    assert variances == pytest.approx(
        {"spend": 1, "visits": 1, "luck": 0.5, "visits_again": 2}, rel=0.05
    )


@pytest.mark.parametrize(
    ("related", "weight"),
    [
        (lambda random: random.normal(size=(800, 1)) + random.normal(size=(800, 2)) / 2, 1),
        (lambda random: 6 * random.integers(3, size=(800, 1)) + random.normal(size=(800, 2)), 0.05),
        (lambda random: make_circles(800, noise=0.05, factor=0.4, random_state=0)[0], 0.05),
    ],
)
def test_an_unrelated_column_is_noise_only_beside_groups(related, weight, random):
    table = pd.DataFrame(related(random), columns=["spend", "visits"])
    encoder = fitted(table.assign(recency=random.uniform(0, 99, 800)))
    weights = {number.name: number.weight for number in encoder.numbers}
    assert weights == pytest.approx({"recency": weight, "spend": 1, "visits": 1})


def test_a_tail_is_bent_by_degrees_as_it_lengthens():
    scores = norm.ppf(np.linspace(0.001, 0.999, 2000))
    columns = [np.exp(spread * scores) for spread in np.arange(0.2, 0.6, 0.01)]
    scaled = np.array([fit_number("spend", x, "auto").encode(x)[0] for x in columns])
    assert np.abs(np.diff(scaled, axis=0)).mean(axis=1).max() < 0.04
    assert np.abs(scaled[-1] - scores).mean() < 0.1
