import numpy as np
import pandas as pd
import pytest

from segmentation_pipeline_tests.report.awkward import (
    CJK,
    DATES,
    LEVELS,
    LONG,
    MARKUP,
    MONEY,
    customer_id,
)
from segmentation_pipeline_tests.running import segmentation


def awkward_table(seed, rows=240):
    """Three plain groups under unfriendly names. The last one churns, and one row is repeated."""
    rng, group = np.random.default_rng(seed), np.resize([0, 0, 0, 1, 1, 2], rows)
    table = pd.DataFrame(
        {
            "customer_id": [customer_id(row) for row in range(rows)],
            MARKUP: np.array(LEVELS)[group],
            MONEY: (np.array([10, 50, 90])[group] + rng.normal(0, 3, rows)).round(2),
            CJK: (np.array([60, 10, 60])[group] + rng.normal(0, 3, rows)).round(2),
            LONG: (np.array([20, 20, 70])[group] + rng.normal(0, 3, rows)).round(2),
            "churn": np.where((group == 2) | (np.arange(rows) % 12 == 0), "yes", "no"),
        }
    )
    return pd.concat([table, table.iloc[[7]]])


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """An output folder with two snapshots of the awkward table."""
    folder = tmp_path_factory.mktemp("awkward")
    for seed, date in enumerate(DATES):
        awkward_table(seed).to_csv(folder / f"customers_{date}.csv", index=False)
    assert segmentation("run", folder, "--out", folder / "out").err == ""
    return folder / "out"
