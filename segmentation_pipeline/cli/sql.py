"""`segmentation sql`."""

import sys
from typing import Annotated

from typer import Option

from segmentation_pipeline.cli import options as shared


def sql(
    dialect: Annotated[
        str,
        Option(
            metavar="NAME",
            help="duckdb, sqlite, postgres, mysql, spark, bigquery, snowflake or sqlserver.",
        ),
    ],
    date: shared.Snapshot = None,
    config: shared.Config = None,
    out: shared.Out = None,
) -> None:
    """Print one CASE expression that gives segment_id on your own table."""
    from segmentation_pipeline.acting.warehouse import case_expression
    from segmentation_pipeline.storage.source import source_of

    store, day = shared.published(config, out, date)
    print(case_expression(store, day, dialect))
    if (source := source_of(store, day)) and source.orders:
        print("note: this is for a row per customer, as in the table `customers`.", file=sys.stderr)
