"""Dates in their usual spellings, as days since 1970. The time of day is dropped."""

import datetime as dt
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation_pipeline.columns import Order
from segmentation_pipeline.ingest.cells import (
    NO_AMOUNT,
    PLAINLY,
    SLIP_SHARE,
    Cells,
    among,
    distinct,
    flags,
    is_text,
)
from segmentation_pipeline.ingest.values.layouts import date_layouts

EPOCH = dt.date(1970, 1, 1)
YEARS = (1800, 2200)  # outside these, a date such as 9999-12-31 stands for "none"
_SERIALS = (3_000, 80_000)  # a spreadsheet's day numbers from 1908 to 2119
_LAID_OUT = 5_000  # different dates, among which every layout shows
_SERIAL_OF_1970 = 25_569
_SECONDS = (1e8, 5e9)  # Unix time from 1973 to 2128
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelling: number
    for number, month in enumerate(_MONTHS.split(), 1)
    for spelling in (month, month[:3], month[:4])
}

_TIME = (
    r"(?:(?:t|,? +|_)\d{1,2}[:.]\d\d[\d:.,]* ?(?:[ap]m)? ?(?:[a-z]{1,4})? ?(?:[-+][\d:]{2,5})?)?$"
)
_WEEKDAY = r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _NAME = r"(?P<d>\d{1,2})(?:st|nd|rd|th)?", r"(?P<m>[a-z]{3,9})\.?"
_YEAR = r"(?P<y>\d{4}|\d\d)"
_EITHER_ORDER = (
    rf"^(?P<d>\d{{1,2}})[-/](?P<m>\d{{1,2}})[-/]{_YEAR}{_TIME}",
    rf"^(?P<d>\d{{1,2}})\. ?(?P<m>\d{{1,2}})\. ?(?P<y>\d{{4}}){_TIME}",
    rf"^(?P<d>\d\d)\.(?P<m>\d\d)\.(?P<y>\d\d){_TIME}",  # 1.2.10 is a version
)
_ONE_ORDER = (
    rf"^(?P<y>\d{{4}})[-/.年](?P<m>\d{{1,2}})[-/.月](?P<d>\d{{1,2}})日?{_TIME}",
    r"^(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)(?:t?[0-2]\d[0-5]\d(?:[0-5]\d)?z?)?$",
    rf"{_WEEKDAY}{_DAY}\.?[-/ ]?{_NAME},?[-/ ]?{_YEAR}{_TIME}",
    rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}{_TIME}",
    r"^(?P<y>(?:19|20)\d\d)[-/](?P<m>\d\d)(?P<d>)$",
    r"^(?P<m>\d{1,2})[-/](?P<y>(?:19|20)\d\d)(?P<d>)$",
    rf"^{_NAME}[-/ ](?P<y>\d{{4}})(?P<d>)$",
)


@dataclass(frozen=True)
class Dates:
    days: np.ndarray  # since 1970; NaN where missing or unreadable
    unreadable: np.ndarray
    order: Order | None = None  # None where the spelling leaves no choice
    doubt: Literal["ambiguous", "mixed"] | None = None  # set where `order` is only a guess
    layouts: tuple[str, ...] = ()


def read_dates(cells: Cells, order: Order | None, latest_year: int, known: bool) -> Dates:
    """A column's dates. `order` decides what its values leave open and, if `known` from an earlier
    file, all that they do not plainly contradict.
    """
    if pa.types.is_date32(cells.type):
        return _plausible(cells.cast(pa.int32()).cast(pa.float64()).to_numpy())
    if is_text(cells) and not pa.types.is_dictionary(cells.type):
        with suppress(pa.ArrowInvalid):  # as a program writes them
            days = pc.utf8_slice_codeunits(cells, 0, len("2026-01-31")).cast(pa.date32())
            return read_dates(days, order, latest_year, known)
        # Moments are nearly all distinct, but their days are few.
        cells = _without_time(cells)
    found = distinct(cells)
    read = parse_dates(found.texts, order, latest_year, known)
    if read.unreadable.any():
        counted = counted_days(found.texts.filter(read.unreadable))
        read.days[read.unreadable] = counted
        read.unreadable[read.unreadable] = np.isnan(counted)
    readable = found.texts.filter(np.isfinite(read.days))[:_LAID_OUT].to_pylist()
    layouts = date_layouts(readable, read.order, _MONTH_NUMBERS)
    days, unreadable = read.days[found.codes], read.unreadable[found.codes]
    return Dates(days, unreadable, read.order, read.doubt, layouts)


def parse_dates(
    texts: pa.Array, order: Order | None = None, latest_year: int = 2050, known: bool = False
) -> Dates:
    """Two-digit years fall in the hundred years that end with `latest_year`."""
    filled = ~among(texts, NO_AMOUNT)
    lowered = pc.ascii_lower(texts)
    parts = np.zeros((3, len(texts)), dtype=np.int64)  # year, month, day
    left, swappable = filled.copy(), np.zeros(len(texts), dtype=bool)
    for pattern in (*_ONE_ORDER[:1], *_EITHER_ORDER, *_ONE_ORDER[1:]):
        if not left.any():
            break
        found = pc.extract_regex(lowered.filter(left), pattern)
        at = np.flatnonzero(left)[flags(found.is_valid())]
        if len(at):
            parts[:, at] = _year_month_day(found.drop_null(), latest_year)
            left[at], swappable[at] = False, pattern in _EITHER_ORDER
    year, month, day = parts
    day_first = _days(year, month, day)
    month_first = np.where(swappable, _days(year, day, month), day_first)
    only_dmy = (np.isfinite(day_first) & np.isnan(month_first)).sum()
    only_mdy = (np.isfinite(month_first) & np.isnan(day_first)).sum()
    either = np.isfinite(day_first + month_first) & (day_first != month_first)

    doubt: Literal["ambiguous", "mixed"] | None = None
    shown: Order = "dmy" if only_dmy > only_mdy else "mdy"
    if min(only_dmy, only_mdy) > SLIP_SHARE * max(only_dmy, only_mdy):
        doubt = None if order else "mixed"
    elif max(only_dmy, only_mdy) >= (PLAINLY if known else 1):
        order = shown
    elif either.any() and (not order or (only_dmy + only_mdy and shown != order)):
        doubt = "ambiguous"
    usual, other = (month_first, day_first) if order == "mdy" else (day_first, month_first)
    days = _plausible(np.where(np.isnan(usual), other, usual)).days
    return Dates(days, filled & np.isnan(days), order if swappable.any() else None, doubt)


def counted_days(texts: pa.Array) -> np.ndarray:
    """Spreadsheet day numbers, and Unix time in seconds or milliseconds, as days since 1970."""
    digits = pc.match_substring_regex(texts, r"^\d+(\.\d*)?$")
    counts = pc.if_else(digits, texts, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    spellings = [
        (_SERIALS, counts, counts - _SERIAL_OF_1970),
        (_SECONDS, counts, counts / 86_400),
        (_SECONDS, counts / 1000, counts / 86_400_000),
    ]
    fits = [(low <= count) & (count <= high) for (low, high), count, _ in spellings]
    return np.floor(np.select(fits, [days for _, _, days in spellings], np.nan))


def _without_time(cells: Cells) -> Cells:
    if pc.any(pc.match_substring(cells[:100], ":")).as_py():
        return pc.replace_substring_regex(cells, r"[T ]\d\d?:\d\d[\d:.+Z-]*( ?[AP]M)?$", "")
    return cells


def _year_month_day(found: pa.StructArray, latest_year: int) -> list[np.ndarray]:
    parts = []
    for field in "ymd":
        written = distinct(pa.chunked_array([found.field(field)]))
        numbers = [_part(text, field, latest_year) for text in written.texts.to_pylist()]
        parts.append(np.array(numbers)[written.codes])
    return parts


def _part(text: str, field: str, latest_year: int) -> int:
    if not text:
        return 1  # a month alone is its first day
    if not text.isdigit():
        return _MONTH_NUMBERS.get(text, 0)
    if field == "y" and len(text) == 2:
        return latest_year - (latest_year - int(text)) % 100
    return int(text)


def _days(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    first, following = (m.astype("datetime64[D]").astype(np.int64) for m in (months, months + 1))
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return np.where(valid, first + day - 1, np.nan)


def _plausible(days: np.ndarray) -> Dates:
    low, high = (np.datetime64(f"{year}-01-01").astype(np.int64) for year in YEARS)
    wild = (days < low) | (days >= high)
    return Dates(np.where(wild, np.nan, days), wild)
