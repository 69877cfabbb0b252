"""The options that several commands take."""

from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from segmentation_pipeline.settings import Settings
    from segmentation_pipeline.storage.store import Store

ISO = ["%Y-%m-%d"]

Config = Annotated[
    Path | None,
    Option(metavar="FILE", help="The settings file.  [default: segmentation.toml, if it exists]"),
]
Out = Annotated[
    str | None, Option(metavar="DIR", help="The output folder.  [default: data/output]")
]
Date = Annotated[
    datetime | None,
    Option(
        formats=ISO,
        metavar="YYYY-MM-DD",
        help="The snapshot's date.  [default: the file name's, the last order's, or today's]",
    ),
]
Snapshot = Annotated[
    datetime | None,
    Option(
        "--date", formats=ISO, metavar="YYYY-MM-DD", help="The snapshot.  [default: the latest]"
    ),
]
Table = Annotated[str | None, Option(metavar="NAME", help="The database's table.")]
Query = Annotated[
    str | None, Option(metavar="SQL", help="In place of a table. It may use :snapshot_date.")
]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The text encoding, such as cp1252.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")]
DateOrder = Annotated[
    str | None, Option(metavar="dmy|mdy", help="How to read 01/02/2026, if the column cannot tell.")
]
Decimal = Annotated[
    str | None, Option(metavar=".|,", help="The decimal mark, if the column cannot tell.")
]


def given(**sections: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The options that were set, laid out like the settings file."""
    kept = {
        section: {key: value for key, value in values.items() if value not in (None, [])}
        for section, values in sections.items()
    }
    return {section: values for section, values in kept.items() if values}


def reading(
    encoding: str | None,
    sheet: str | None,
    date_order: str | None,
    decimal: str | None,
    table: str | None = None,
    query: str | None = None,
) -> dict[str, Any]:
    of_files = {"encoding": encoding, "sheet": sheet, "date_order": date_order, "decimal": decimal}
    return of_files | {"table": table, "query": query}


def settings_from(config: Path | None, out: str | None, **sections: dict[str, Any]) -> "Settings":
    from segmentation_pipeline.settings import load_settings

    return load_settings(config).override(given(output={"path": out}, **sections))


def published(config: Path | None, out: str | None, day: datetime | None) -> tuple["Store", date]:
    from segmentation_pipeline.storage.publishing import published_date
    from segmentation_pipeline.storage.store import Store, locate

    store = Store(locate(settings_from(config, out).output.path))
    return store, published_date(store, day.date() if day else None)
