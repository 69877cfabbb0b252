"""`segmentation score`."""

import sys
from typing import Annotated

from typer import Argument, Option

from segmentation_pipeline.cli import options as shared


def score(
    file: Annotated[str, Argument(metavar="FILE", help="The customers, or their orders.")],
    to: Annotated[str, Option(metavar="PATH", help="The .csv, .xlsx or .parquet file to write.")],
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
    from segmentation_pipeline.storage.files import conform
    from segmentation_pipeline.storage.lists import list_target, write_list
    from segmentation_pipeline.storage.schemas import ASSIGNMENTS
    from segmentation_pipeline.storage.store import Store, locate

    reading = shared.reading(encoding, sheet, date_order, decimal, table, query)
    settings = shared.settings_from(config, out, input=reading)
    target = list_target(to, Store(locate(settings.output.path)), file)
    scores = scoring.score(
        file,
        model=model,
        date=date.date() if date else None,
        settings=settings,
        warn=lambda message: print(f"warning: {message}", file=sys.stderr),
    )
    write_list(conform(scores, ASSIGNMENTS), target)
    print(f"Assigned {len(scores):,} customers: {target}")
