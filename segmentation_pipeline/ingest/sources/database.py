"""A table or a query in a database. Nothing is ever committed to it."""

import datetime as dt
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.settings import Input
from segmentation_pipeline.urls import PASSWORD_VARIABLE, name_at

if TYPE_CHECKING:
    from segmentation_pipeline.ingest.formats.raw_table import RawTable

_DATE_OR_TEXT = re.compile(
    r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|(?<![:\w])(:snapshot_date)\b""", re.DOTALL
)


def around_dates(query: str) -> list[str]:
    """The query, cut at each `:snapshot_date` that is not within quotes or a comment."""
    cuts = [at for found in _DATE_OR_TEXT.finditer(query) if found[1] for at in found.span()]
    ends = [0, *cuts, len(query)]
    return [query[start:stop] for start, stop in zip(ends[::2], ends[1::2], strict=True)]


def takes_date(stated: Input) -> bool:
    return len(around_dates(stated.query or "")) > 1


@dataclass(frozen=True)
class Database:
    url: str  # without its password
    stamp: str = ""
    modified: float = 0

    def __str__(self) -> str:
        return self.url

    @property
    def name(self) -> str:
        return name_at(self.url)

    def digest(self) -> str:
        return "of a database"

    def pieces(self, stated: Input, date: dt.date) -> Iterator["RawTable"]:
        from segmentation_pipeline.ingest.formats.columnar import arrow_piece
        from segmentation_pipeline.ingest.sources.drivers import fetch

        if bool(stated.table) == bool(stated.query):
            raise InputError(f"{self} is a database. Give either --table NAME or --query SQL.")
        name, rows, secrets = stated.table or "the query", 0, [os.getenv(PASSWORD_VARIABLE, "")]

        def from_environment(text: str) -> str:
            def value(found: re.Match[str]) -> str:
                if found[1] not in os.environ:
                    raise InputError(f"{self} needs the environment variable {found[1]}. Set it.")
                secrets.append(os.environ[found[1]])
                return secrets[-1]

            return re.sub(r"\$\{(\w+)\}", value, text)

        try:
            for table in fetch(self.url, from_environment, stated, date):
                yield arrow_piece(name, table, rows)
                rows += table.num_rows
        except (InputError, MemoryError):
            raise
        except Exception as error:  # each driver has errors of its own
            cause = " ".join(str(getattr(error, "orig", None) or error).split())
            for secret in filter(None, secrets):
                cause = cause.replace(secret, "***")
            remedy = f" Set {PASSWORD_VARIABLE} to the password." * ("password" in cause.lower())
            raise InputError(f"cannot read {name} from {self}: {cause[:400]}{remedy}") from None
