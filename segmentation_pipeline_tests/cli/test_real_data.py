import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from segmentation_pipeline import KModes
from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.storage.schemas import TABLES
from segmentation_pipeline_tests.running import segmentation, table
from segmentation_pipeline_tests.shared_data import TELCO, real_file


def run_with_its_settings(name, out):
    file, settings = real_file(f"telco/{name}.csv"), real_file(f"telco/{name}.toml")
    segmentation("run", file, "--config", settings, "--out", out)
    return table(out, "candidates")


def test_telco_with_no_settings(tmp_path):
    segmentation("run", real_file(TELCO), "--out", tmp_path)
    found = {name: table(tmp_path, name) for name in TABLES}
    assert found["assignments"].segment_id.notna().sum() == 7043
    assert found["columns"].set_index("column").loc["Churn", ["role", "used"]].tolist() == [
        "outcome",
        False,
    ]
    assert sorted(found["candidates"].query("selected").algorithm) == sorted(ALGORITHMS)
    segments = found["segments"]
    assert 3 <= len(segments) <= 8
    assert segments.share.min() >= 0.02
    joined = duckdb.from_df(found["customers"].merge(found["assignments"]))
    rules = zip(segments.segment_id, segments.rule_sql, strict=True)
    assert (
        sum(len(joined.filter(f"segment_id = {i} AND ({sql})")) for i, sql in rules) >= 0.9 * 7043
    )


@pytest.mark.parametrize(
    ("name", "rows", "outcomes"),
    [("bank", 4521, ["y"]), ("marketing_campaign", 2240, ["Response"]), ("wholesale", 440, [])],
)
def test_public_files_with_no_settings(name, rows, outcomes, tmp_path):
    segmentation("run", real_file(f"public/{name}.csv"), "--out", tmp_path)
    segments = table(tmp_path, "segments")
    assert segments.customers.sum() == rows
    assert segments.share.between(0.02, 0.8).all()
    assert table(tmp_path, "columns").query("role == 'outcome'")["column"].tolist() == outcomes


def test_the_published_figures_for_numeric_27(tmp_path):
    candidates = (
        run_with_its_settings("numeric_27", tmp_path).query("k == 4").set_index("algorithm")
    )
    assert candidates.silhouette["kmeans"] == pytest.approx(0.602, abs=5e-4)
    assert candidates.silhouette["cosine_kmeans"] == pytest.approx(0.8635, abs=5e-4)
    labels = table(tmp_path, "model_labels").query("algorithm == 'dbscan'").label
    assert np.bincount(labels + 1).tolist() == [6533, 179, 160, 123, 37]


def test_the_published_figures_for_mixed_15(tmp_path):
    costs = run_with_its_settings("mixed_15", tmp_path).set_index("k").cost
    assert table(tmp_path, "segments").customers.tolist() == [2314, 1819, 1528, 1371]
    assert costs[4] == pytest.approx(14_695.52, abs=0.01)
    lowest = [22_011.1, 15_945.4, 14_695.5, 13_677.9, 12_940.2, 12_324.8, 11_863.1, 11_573.7]
    assert (costs.to_numpy() <= np.array(lowest) + 0.05).all(), costs


def test_the_published_figure_for_soybean():
    soybean = pd.read_csv(real_file("public/soybean.csv"), header=None)
    labels = KModes(4, init="Cao", n_init=1).fit_predict(soybean.iloc[:, :-1])
    assert adjusted_rand_score(soybean.iloc[:, -1], labels) == 1
