import datetime as dt

import numpy as np
import pandas as pd
import pytest

from segmentation_pipeline.ingest.reading import read_customers
from segmentation_pipeline.prediction.drift import compare, drift_table, histograms
from segmentation_pipeline.settings import Settings

JANUARY, JULY = dt.date(2026, 1, 31), dt.date(2026, 7, 31)


def drifted(before, after):
    old, new = (
        read_customers(table, date, Settings()).customers
        for table, date in ((before, JANUARY), (after, JULY))
    )
    return drift_table(histograms(old), new).set_index("column").drifted.to_dict()


def test_psi_worked_by_hand():
    expected = 0.2 * np.log(0.7 / 0.5) - 0.2 * np.log(0.3 / 0.5)
    psi = compare("plan", (50_000, 50_000), np.array([70_000, 30_000])).psi
    assert psi == pytest.approx(expected, rel=1e-3)


def test_dates_that_merely_age_are_not_drift():
    days = pd.to_timedelta(np.random.default_rng(0).integers(300, size=2000), unit="D")
    then, now = pd.Timestamp(JANUARY) - days, pd.Timestamp(JULY) - days
    before = pd.DataFrame({"joined": then, "last_order": then, "last_login": then})
    after = pd.DataFrame({"joined": then, "last_order": now, "last_login": now - 3 * days})
    assert drifted(before, after) == {"joined": False, "last_order": False, "last_login": True}


def test_sampling_noise_in_a_small_table_is_not_drift():
    before, after = (
        pd.DataFrame(rows).add_prefix("m")
        for rows in np.random.default_rng(0).normal(size=(2, 80, 20))
    )
    after["m0"] += 2
    assert [name for name, moved in drifted(before, after).items() if moved] == ["m0"]
