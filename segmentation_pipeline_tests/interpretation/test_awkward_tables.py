"""Every explanation, on the tables that tend to break one."""

import numpy as np
import pandas as pd
import pytest

from segmentation_pipeline import parallel
from segmentation_pipeline.interpretation.descriptions import describe_segments
from segmentation_pipeline.interpretation.importance import importances, rank_by_forest
from segmentation_pipeline.interpretation.names import name_segments
from segmentation_pipeline.interpretation.outcomes import outcomes_by_segment
from segmentation_pipeline.interpretation.profiles import profile_segments
from segmentation_pipeline.interpretation.rules import segment_rules
from segmentation_pipeline.storage.files import conform
from segmentation_pipeline.storage.schemas import IMPORTANCES, OUTCOMES, PROFILES
from segmentation_pipeline_tests.interpretation.tables import customers_of, features, shop

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def explain(customers, ids):
    used = features(customers)
    tables = [
        conform(profile_segments(customers, ids), PROFILES).to_pandas(),
        conform(importances(customers, ids, used, 3), IMPORTANCES).to_pandas(),
        conform(outcomes_by_segment(customers, ids, used, 3), OUTCOMES).to_pandas(),
        segment_rules(customers, ids, used, 3),
    ]
    words = {
        "name": name_segments(customers, ids, used, {}),
        "description": describe_segments(customers, ids, used),
    }
    return [*tables, pd.DataFrame(words).reset_index(names="segment_id")]


@pytest.mark.parametrize(
    "sizes", [[20], [1, 1], [1, 2, 17], [2] * 10, [1] * 21 + [3], [300, 1, 300]], ids=str
)
def test_every_segment_is_explained(sizes):
    ids = np.repeat(np.arange(len(sizes)) * 7 + 3, sizes).astype(np.int32)
    rows, rng = len(ids), np.random.default_rng(0)
    data = {
        "gaps": np.where(ids == 3, np.nan, rng.random(rows)),
        "empty": np.full(rows, np.nan),
        "huge": rng.random(rows) * 1e300,
        "since": np.where(ids == 10, np.nan, ids * 100),
        "<i>town</i>": [None if i == 10 else f"'{rng.integers(5000)}" for i in ids],
        "left": ["yes"] + ["no"] * (rows - 1),
        "worth": np.where(ids == 10, np.nan, rng.random(rows)),
    }
    customers = customers_of(data, outcomes=["left", "worth"], dates=["since"])
    tables = explain(customers, ids)
    for table in tables:
        assert set(table["segment_id"].dropna()) == set(ids)
    assert tables[1]["importance"].notna().all()
    assert tables[-1]["name"].is_unique
    assert not tables[-1]["description"].str.contains("nan").any()
    assert len(rank_by_forest(customers, ids, features(customers), 0)) == 5


def test_neither_column_order_nor_threads_change_anything():
    customers, ids = shop(300)
    data = customers.values.assign(copy=customers.values["spend"])
    forwards = explain(customers_of(data, outcomes=["left"]), ids)
    backwards = customers_of(data[data.columns[::-1]], outcomes=["left"])
    # Work that starts inside a worker stays in that one thread.
    serial = parallel.thread_map(lambda run: run and explain(backwards, ids), [True, False], 2)[0]
    for one, other in zip(forwards, serial, strict=True):
        pd.testing.assert_frame_equal(one, other, check_exact=True)
