"""`segmentation score`."""

import sys
from typing import Annotated

from typer import Argument, Option

from segmentation_pipeline.cli import options as shared
from segmentation_pipeline.errors import InputError


def score(
    file: Annotated[str, Argument(metavar="FILE", help="The customers, or their orders.")],
    to: Annotated[str, Option(metavar="PATH", help="The .parquet or .csv file to write.")],
    model: Annotated[
        str | None,
        Option(metavar="DATE", help="The snapshot whose model to use.  [default: latest]"),
    ] = None,
    date: shared.Date = None,
    config: shared.Config = None,
    out: shared.Out = None,
    table: shared.Table = None,
    query: shared.Query = None,
    encoding: shared.Encoding = None,
    sheet: shared.Sheet = None,
    date_order: shared.DateOrder = None,
    decimal: shared.Decimal = None,
) -> None:
    """Assign the rows of a file to the published segments."""
    from segmentation_pipeline.prediction import scoring
    from segmentation_pipeline.storage.store import Store, locate
    from segmentation_pipeline.urls import is_database

    target = locate(to)
    if target.suffix.lower() not in (".parquet", ".csv"):
        raise InputError(f"--to is {to}: it must end in .parquet or .csv.")
    if not is_database(file) and target.resolve() == locate(file).resolve():
        raise InputError(f"--to would overwrite {file}. Give another path.")
    reading = shared.reading(encoding, sheet, date_order, decimal, table, query)
    settings = shared.settings_from(config, out, input=reading)
    if Store(locate(settings.output.path)).holds(target):
        raise InputError(f"--to {to} lies among the published results. Give another path.")
    scores = scoring.score(
        file,
        model=model,
        date=date.date() if date else None,
        settings=settings,
        warn=lambda message: print(f"warning: {message}", file=sys.stderr),
    )
    scoring.write_scores(scores, target)
    print(f"Assigned {len(scores):,} customers: {target}")
