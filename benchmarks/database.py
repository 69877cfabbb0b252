"""A million rows from a PostgreSQL server of its own, beside `pandas.read_sql`."""

import datetime as dt
import tempfile
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import pandas as pd
from adbc_driver_postgresql import dbapi

from benchmarks.timing import compare, timed
from segmentation_pipeline.ingest.formats.pieces import joined
from segmentation_pipeline.ingest.reading import read_customers
from segmentation_pipeline.ingest.snapshots import origin_at
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.synthetic.population import Design, generate_table
from segmentation_pipeline_tests.cluster.servers import postgres, program

ROWS, DATE = 1_000_000, dt.date(2026, 1, 31)
SETTINGS = Settings(input={"table": "customers"})


def main() -> None:
    if not program("initdb", required=False):
        print("Skipped: PostgreSQL is not installed.")
        return
    table = generate_table(Design(), ROWS, seed=0)[0].reset_index(names="customer_id")
    table = table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))
    quiet = redirect_stdout(StringIO())  # the server's log
    with quiet, tempfile.TemporaryDirectory() as folder, postgres(Path(folder)) as url:
        with dbapi.connect(url, autocommit=True) as connection:
            table.to_sql("customers", connection, index=False)
        ours, _ = timed(lambda: joined(origin_at(url).pieces(SETTINGS.input, DATE)), 3)
        typed, _ = timed(lambda: read_customers(url, DATE, SETTINGS), 3)
        by_psycopg = url.replace("://", "+psycopg2://", 1)
        theirs, _ = timed(lambda: pd.read_sql("SELECT * FROM customers", by_psycopg), 3)
    compare(f"{ROWS:,} rows", ours, "pandas.read_sql", theirs, f"Typed too: {typed:.3g} s.")
