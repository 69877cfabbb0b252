"""`segmentation export`."""

from typing import Annotated

from typer import Option

from segmentation_pipeline.cli import options as shared


def export(
    to: Annotated[str, Option(metavar="PATH", help="The .csv, .xlsx or .parquet file to write.")],
    segment: Annotated[
        list[int] | None, Option(metavar="ID", help="A segment to list.  [default: all]")
    ] = None,
    joined: Annotated[
        list[str] | None,
        Option("--with", metavar="COL", help="A column of the source, such as an email."),
    ] = None,
    where: Annotated[str | None, Option(metavar="SQL", help="List only these customers.")] = None,
    date: shared.Snapshot = None,
    config: shared.Config = None,
    out: shared.Out = None,
) -> None:
    """Write a list of customers for a campaign."""
    from segmentation_pipeline.acting.exporting import customer_list
    from segmentation_pipeline.ingest.sharing import reading_once
    from segmentation_pipeline.storage.lists import list_target, write_list
    from segmentation_pipeline.storage.source import source_of

    store, day = shared.published(config, out, date)
    source = source_of(store, day)
    target = list_target(to, store, source.location if source else "")
    with reading_once():
        customers = customer_list(store, day, segment or (), joined or (), where)
    write_list(customers, target)
    print(f"Listed {len(customers):,} customers of {day}: {target}")
