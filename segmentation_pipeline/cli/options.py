"""The options that several commands take."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from segmentation_pipeline.settings import Settings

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
        help="The file's date.  [default: the one in its name, else today]",
    ),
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
    encoding: str | None, sheet: str | None, date_order: str | None, decimal: str | None
) -> dict[str, Any]:
    return {"encoding": encoding, "sheet": sheet, "date_order": date_order, "decimal": decimal}


def settings_from(config: Path | None, out: str | None, **sections: dict[str, Any]) -> "Settings":
    from segmentation_pipeline.settings import load_settings

    return load_settings(config).override(given(output={"path": out}, **sections))
