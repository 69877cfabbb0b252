"""`segmentation init`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from segmentation_pipeline.cli import options as shared
from segmentation_pipeline.errors import InputError


def init(
    file: Annotated[str, Argument(metavar="FILE", help="Customers or orders.")],
    config: shared.Config = None,
    out: shared.Out = None,
    table: shared.Table = None,
    query: shared.Query = None,
    encoding: shared.Encoding = None,
    sheet: shared.Sheet = None,
    date_order: shared.DateOrder = None,
    decimal: shared.Decimal = None,
) -> None:
    """Write a settings file that holds the roles inferred from a file, for you to edit."""
    from segmentation_pipeline.ingest.reading import read_customers
    from segmentation_pipeline.ingest.snapshots import origin_at, stated_date
    from segmentation_pipeline.ingest.template import settings_template
    from segmentation_pipeline.settings import DEFAULT_FILE, Settings
    from segmentation_pipeline.storage.files import write_bytes
    from segmentation_pipeline.storage.store import locate

    target = Path(config or DEFAULT_FILE)
    if target.exists():
        raise InputError(f"{target} exists already. Delete it, or name another with --config.")
    reading = shared.reading(encoding, sheet, date_order, decimal, table, query)
    settings = Settings().override(shared.given(input=reading))
    origin = origin_at(file)
    customers = read_customers(origin, stated_date(origin, None), settings)
    text = settings_template(customers, settings.input, str(locate(out)) if out else None)
    write_bytes(locate(target), text.encode())
    shown = file if origin.stamp else origin
    print(f"Wrote {target}. Check the roles in it, then: segmentation run {shown}")
