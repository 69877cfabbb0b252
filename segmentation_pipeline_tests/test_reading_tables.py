"""The calls in docs/tables.md, on snapshots whose columns come, go and change type."""

import datetime as dt
import re
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

from segmentation_pipeline.storage.files import conform, write_parquet
from segmentation_pipeline.storage.schemas import CUSTOMERS
from segmentation_pipeline.storage.store import Store, locate

PAGE = (Path(__file__).parents[1] / "docs" / "tables.md").read_text()
SQL, FILES, PANDAS, POLARS = re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL)
JANUARY, FEBRUARY = dt.date(2026, 1, 31), dt.date(2026, 2, 28)
SNAPSHOTS = {
    FEBRUARY: {"customer_id": ["007"], "plan": pd.Categorical(["gold"]), "size": ["large"]},
    JANUARY: {"customer_id": ["007"], "spend": [2.5], "size": [3.0]},
}


def python(code):
    names = {}
    exec(FILES + code, names)
    return names["table"]


READERS = {
    "duckdb": lambda: pa.table(duckdb.sql(SQL)),
    "pandas": lambda: pa.table(python(PANDAS).astype({"size": str})),  # which holds both types
    "polars": lambda: python(POLARS).to_arrow(),
}


@pytest.mark.parametrize("library", READERS)
def test_the_documented_call_reads_every_snapshot_and_column(library, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for date, columns in SNAPSHOTS.items():
        file = Store(locate("data/output")).table(CUSTOMERS.name, date)
        write_parquet(file, conform(pd.DataFrame(columns), CUSTOMERS))
    file.with_name(".being-written.partial").write_text("not Parquet yet")

    table = READERS[library]()
    dates = table["snapshot_date"]
    assert pa.types.is_temporal(dates.type)
    assert dates.cast(pa.date32()).to_pylist() == [JANUARY, FEBRUARY]
    assert table.drop_columns("snapshot_date").to_pydict() == {
        "customer_id": ["007", "007"],
        "spend": [2.5, None],
        "plan": [None, "gold"],
        "size": ["3.0", "large"],
    }
