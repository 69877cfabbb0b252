"""Whether an input still gives what a snapshot was made from."""

import datetime as dt
import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from segmentation_pipeline.ingest.sources.database import takes_date
from segmentation_pipeline.ingest.sources.origin import Origin
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.calendar import Calendar, Span
from segmentation_pipeline.storage.source import Source
from segmentation_pipeline.storage.store import Store

KEPT_CALENDARS = 4


@dataclass(frozen=True)
class _Known:
    digests: dict[str, tuple[str, str]] = field(default_factory=dict)  # a stamp, and its digest
    calendars: dict[str, Calendar] = field(default_factory=dict)


class Changes:
    """What it learns is kept by stamp in the work area, so an unchanged file is read only once."""

    def __init__(self, store: Store) -> None:
        self._file, self._learnt = store.work / "inputs.json", False

    @cached_property
    def _known(self) -> _Known:
        with suppress(OSError, ValueError):
            return codec.load(self._file, _Known)
        return _Known()

    def is_source(self, origin: Origin, source: Source, date: dt.date) -> bool:
        """A database that is asked for a date is trusted to answer as it did."""
        if origin.stamp and origin.stamp == source.stamp:
            return True
        if not origin.stamp and takes_date(source.settings.input):
            return True
        if source.orders:
            return self.span(origin, source, date).digest == source.orders.digest
        if not origin.stamp:
            return date == dt.date.today()
        stamp, digest = self._known.digests.get(str(origin), ("", ""))
        if stamp != origin.stamp:
            digest, self._learnt = origin.digest(), True
            self._known.digests[str(origin)] = origin.stamp, digest
        return digest == source.digest

    def has_news(self, origin: Origin, source: Source, date: dt.date) -> bool:
        """Whether an order list tells of what happened next, and otherwise than is published."""
        is_same = (
            origin.stamp == source.stamp if origin.stamp else takes_date(source.settings.input)
        )
        if not source.orders or is_same:
            return False
        return self.span(origin, source, date).later not in (None, source.orders.later)

    def span(self, origin: Origin, source: Source, date: dt.date) -> Span:
        assert source.orders
        calendar = self.calendar(origin, source.settings, source.orders.key)
        return calendar.span(date, source.settings.orders.horizon_days) if calendar else _NOTHING

    def calendar(self, origin: Origin, settings: Settings, key: str | None) -> Calendar | None:
        """None unless it is an order list. `key` is the id column of the history's orders."""
        said = repr((str(origin), origin.stamp, settings.reading))
        entry, known = hashlib.sha256(said.encode()).hexdigest(), self._known.calendars
        if not origin.stamp or entry not in known:
            from segmentation_pipeline.ingest.reading import open_data

            if not (lines := open_data(origin, None, settings, key).lines):
                return None
            known[entry], self._learnt = lines.calendar, True
            for old in list(known)[:-KEPT_CALENDARS]:
                del known[old]
        return known[entry]

    def save(self) -> None:
        if self._learnt:
            with suppress(OSError):  # a folder that cannot be written to can still be up to date
                codec.save(self._file, self._known)


_NOTHING = Span("", dt.date.min, 0, "", None)
