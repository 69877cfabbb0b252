"""What a column's values mean: learning that, and giving them that meaning."""

import datetime as dt
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from segmentation_pipeline.columns import PART, Column, Reading, Reason
from segmentation_pipeline.customers import dates_before
from segmentation_pipeline.ingest.values.codes import missing_codes
from segmentation_pipeline.ingest.values.scales import extend_ranks, learn_ranks
from segmentation_pipeline.ingest.values.tags import common_tags, tag_flags
from segmentation_pipeline.ingest.values.written import Values
from segmentation_pipeline.spelling import level_key

COMMON_LEVELS = 30  # as many as the encoder tells apart
COUNTED_LISTS = 20_000  # the commonest different ones show which tags are common
_STRAY = " .,;:!*\u3002"


@dataclass(frozen=True)
class Stated:
    """What the settings, or the look of the cells, say that a column is."""

    codes: tuple[float | str, ...] | None = None  # None: to be inferred
    order: tuple[str, ...] | None = None  # None: to be inferred
    is_list: bool = False


@dataclass(frozen=True)
class Typed:
    column: Column
    series: pd.Series | None  # None for a list, whose tags' flags follow it


def learn(column: Column, values: Values, wanted: Stated, known: Reading | None) -> Reading:
    """What this file does not show, such as a code that nobody has this month, stays known."""
    reading, series, known = values.reading, values.series, known or Reading()
    if column.kind == "number":
        codes = wanted.codes
        if codes is None:
            codes = tuple(dict.fromkeys([*missing_codes(series.to_numpy()), *known.codes]))
        return replace(reading, codes=codes)
    if column.kind != "category":
        return reading
    reading = replace(reading, codes=wanted.codes or ())
    if wanted.is_list:
        counts = _counts(series, COUNTED_LISTS)
        return replace(reading, tags=common_tags(counts, len(series)) or known.tags)
    common: dict[str, str] = {}
    for level in _counts(series, 2 * COMMON_LEVELS):
        common.setdefault(bare_level(level), level)
    reading = replace(reading, levels=tuple(sorted(list(common.values())[:COMMON_LEVELS])))
    if wanted.order is not None:
        ranks = {level_key(level): at + 1.0 for at, level in enumerate(wanted.order)}
        return replace(reading, ranks=ranks)
    counts = _counts(_tidied(series, reading), 2 * COMMON_LEVELS)
    return replace(reading, ranks=learn_ranks(counts) or known.ranks)


def as_known(values: Values, known: Reading) -> Reading:
    meaning = {key: getattr(known, key) for key in ("codes", "levels", "ranks", "tags")}
    return replace(values.reading, **meaning)


def apply(column: Column, values: Values, reading: Reading, date: dt.date) -> list[Typed]:
    """The column as later stages see it. The series is `values`' own where nothing changes."""
    series = values.series
    column = replace(column, unreadable=values.unreadable, reading=reading)
    if reading.as_age:
        series, column = _ages(series, date), replace(column, kind="number")
    elif column.kind == "number" and reading.codes:
        coded = series.isin([code for code in reading.codes if not isinstance(code, str)])
        series = series.mask(coded) if coded.any() else series
    elif reading.tags:
        flags = zip(reading.tags, tag_flags(series, reading.tags), strict=True)
        flag = Column("", column.role, "category", Reason.TAG, column.name, levels=2)
        parts = [Typed(replace(flag, name=column.name + PART + tag), has) for tag, has in flags]
        return [Typed(replace(column, kind=None, missing=int(series.isna().sum())), None), *parts]
    elif column.kind == "category":
        series = _tidied(series, reading)
        levels = series.cat.categories.tolist()
        ranks = extend_ranks(reading.ranks, levels) if reading.ranks else {}
        column = replace(column, levels=len(levels), reading=replace(reading, ranks=ranks))
    if column.role in ("categorical", "date") and (reading.ranks or reading.as_age):
        column = replace(column, role="numeric")
    return [Typed(replace(column, missing=int(series.isna().sum())), series)]


def _counts(series: pd.Series, most: int) -> dict[str, int]:
    """The commonest first."""
    counts = np.bincount(
        series.array.codes.astype(np.intp) + 1, minlength=len(series.cat.categories) + 1
    )[1:]
    order = np.argsort(-counts, kind="stable")[:most]
    return dict(zip(series.cat.categories[order].tolist(), counts[order].tolist(), strict=True))


def bare_level(level: str) -> str:
    return level_key(level).strip(_STRAY) or level


def _tidied(series: pd.Series, reading: Reading) -> pd.Series:
    """With a stray "Plus." as "Plus", and without the levels that are codes for missing."""
    levels = series.cat.categories.tolist()
    usual = {bare_level(level): level for level in reading.levels}
    codes = {level_key(code if isinstance(code, str) else f"{code:.10g}") for code in reading.codes}
    spelled = {level_key(level): level for level in levels}

    def tidied(level: str) -> str | None:
        common = usual.get(bare_level(level), level)
        return None if level_key(common) in codes else spelled.get(level_key(common), common)

    renamed = list(map(tidied, levels)) if usual or codes else levels
    if renamed == levels:
        return series
    kept = pd.Index(sorted({level for level in renamed if level is not None}), dtype="str")
    lookup = np.append(kept.get_indexer(pd.Index(renamed, dtype="str")), -1)
    return pd.Series(pd.Categorical.from_codes(lookup[series.array.codes], kept))


def _ages(days_before: pd.Series, date: dt.date) -> pd.Series:
    born = dates_before(date, days_before).dt
    before_birthday = born.month * 100 + born.day > date.month * 100 + date.day
    return (date.year - born.year - before_birthday).astype(float)
