"""What every source of rows offers."""

import datetime as dt
from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

from segmentation_pipeline.settings import Input

if TYPE_CHECKING:
    from segmentation_pipeline.ingest.formats.raw_table import RawTable


class Origin(Protocol):
    """As a string it is its location, which may be stored and shown."""

    @property
    def name(self) -> str: ...

    @property
    def stamp(self) -> str:
        """Changes with the rows, and costs no reading. Empty where there is no such thing."""

    @property
    def modified(self) -> float: ...

    def digest(self) -> str: ...

    def pieces(self, stated: Input, date: dt.date) -> Iterator["RawTable"]:
        """At least one, and each small enough to hold."""
