"""A small table, a suite beside it, and the checks as a run makes them."""

import datetime as dt
import json

import numpy as np
import pandas as pd
from upath import UPath

from segmentation_pipeline.history.checks import check_file
from segmentation_pipeline.history.relatives import Relatives
from segmentation_pipeline.ingest.reading import read_customers
from segmentation_pipeline.quality.cleaning import triage
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage.store import Store

DATE = dt.date(2026, 1, 31)
NO_HISTORY = Relatives(None, None, None, None, False)


def people(rows=60, seed=0):
    random, n = np.random.default_rng(seed), np.arange(rows)
    return pd.DataFrame(
        {
            "Customer ID": [f"C-{at:04}" for at in n],
            "E-Mail": [f"person{at}@private.example" for at in n],
            "spend": random.lognormal(3, 1, rows).round(2),
            "plan": random.choice(["basic", "plus"], rows),
            "active": n % 2,
            "joined": pd.Timestamp("2024-01-01") + pd.to_timedelta(n % 60, "D"),
            "birth_date": pd.Timestamp("1960-01-01") + pd.to_timedelta(n % 60 * 200, "D"),
        }
    )


def expect(type, severity=None, **kwargs):
    return {"type": f"expect_{type}", "kwargs": kwargs} | (
        {"severity": severity} if severity else {}
    )


def with_suite(folder, *expectations, **settings):
    (suite := folder / "suite.json").write_text(json.dumps({"expectations": expectations}))
    return Settings(quality={"suite": str(suite)}, **settings)


def read(folder, table, settings, known=(), date=DATE):
    table.to_csv(folder / "crm.csv", index=False)
    return read_customers(UPath(folder / "crm.csv"), date, settings, known)


def check(file, settings, kin=NO_HISTORY, out="nowhere"):
    return check_file(file, triage(file.customers), kin, Store(UPath(out)), settings)


def suite_findings(folder, table, *expectations, **settings):
    settings = with_suite(folder, *expectations, **settings)
    return [f for f in check(read(folder, table, settings), settings) if f.check == "suite_is_met"]
