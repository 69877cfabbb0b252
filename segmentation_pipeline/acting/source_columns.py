"""SQL that reads a column of the user's own table as the run read it.

It goes through text, so it holds whether the warehouse has typed the column or not. It is written
in DuckDB's dialect, with only what sqlglot can put into the others.
"""

import datetime as dt
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce

from segmentation_pipeline.columns import PART, Column, Reading
from segmentation_pipeline.ingest.values.dates import EPOCH
from segmentation_pipeline.ingest.values.layouts import MILLISECONDS, SECONDS, SERIAL
from segmentation_pipeline.ingest.values.meaning import bare_level
from segmentation_pipeline.ingest.values.tags import SEPARATORS, WRAPPING
from segmentation_pipeline.ingest.values.written import YEARS_AHEAD
from segmentation_pipeline.spelling import NO, YES, level_keys, quoted

_NUMBER = "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?$"
_MONTHS = "janfebmaraprmayjunjulaugsepoctnovdec"
_ANSWERS = {YES: ["1", "1.0", "true"], NO: ["0", "0.0", "false"]}  # as a loader may store them
_COUNTED = {SERIAL: (dt.date(1899, 12, 30), 1), SECONDS: (EPOCH, 86_400)}
_COUNTED[MILLISECONDS] = (EPOCH, 86_400_000)


@dataclass(frozen=True)
class Amount:
    """A number or a date. It is null where the run saw a gap."""

    sql: str
    bound: Callable[[str], str] = str  # from a rule's threshold to this expression's


@dataclass(frozen=True)
class Label:
    """A category, as text that is never null."""

    sql: str
    spellings: Callable[[str], list[str]]  # of a level
    gaps: list[str]


def source_column(column: Column, levels: list[str], date: dt.date, dialect: str) -> Amount | Label:
    name = quoted(column.tag_of or column.name, '"')
    reading = column.reading or Reading()
    text = f"LOWER(TRIM(CAST({name} AS {'NVARCHAR(4000)' if dialect == 'tsql' else 'TEXT'})))"
    if column.tag_of:
        return _tag(text, column.name.removeprefix(column.tag_of + PART))
    if column.kind == "category":
        return _label(text, reading, levels)
    if column.written_as == "date":
        return _date(text, reading, date, _number(name, text, Reading(), dialect))
    return Amount(_number(name, text, reading, dialect))


def _lowered(texts: Iterable[str]) -> list[str]:
    """SQLite lowers only ASCII."""
    forms = (form for text in texts for form in (text.lower(), text.encode().lower().decode()))
    return list(dict.fromkeys(forms))


def _label(text: str, reading: Reading, levels: list[str]) -> Label:
    keys = dict(zip(levels, level_keys(levels), strict=True))

    def spellings(level: str) -> list[str]:
        alike = (
            raw
            for raw, read in reading.spellings.items()
            if read and bare_level(read) == bare_level(level)
        )
        as_typed = (
            [str(int(level)), f"{int(level)}.0"] if re.fullmatch("[0-9]{1,15}", level) else []
        )
        if as_typed and str(int(level)) in {*levels} - {level}:
            as_typed = []
        return _lowered([level, *alike, *_ANSWERS.get(keys.get(level, ""), as_typed)])

    codes = [code if isinstance(code, str) else f"{code:.10g}" for code in reading.codes]
    markers = [raw for raw, read in reading.spellings.items() if not read]
    return Label(f"COALESCE({text}, '')", spellings, _lowered(["", *markers, *codes]))


def _tag(text: str, tag: str) -> Label:
    changes = [*((mark, "") for mark in WRAPPING), *((mark, ",") for mark in SEPARATORS[1:])]
    cell = f"',' || {_replaced(f'COALESCE({text}, {quoted(str())})', changes)} || ','"
    bare = (re.sub(f"[{re.escape(WRAPPING)}]", "", form) for form in _lowered([tag]))
    has = " OR ".join(f"STRPOS({cell}, {quoted(f',{form},')}) > 0" for form in bare)
    return Label(f"CASE WHEN {has} THEN 'yes' ELSE 'no' END", lambda level: [level], [""])


def _replaced(sql: str, changes: Iterable[tuple[str, str]]) -> str:
    return reduce(lambda s, c: f"REPLACE({s}, {quoted(c[0])}, {quoted(c[1])})", changes, sql)


def _number(name: str, text: str, reading: Reading, dialect: str) -> str:
    minus = {"(": "-", "\N{MINUS SIGN}": "-", "\N{EN DASH}": "-"}
    changes = [(each.lower(), minus.get(each, "")) for each in reading.symbols if each != "-"]
    bare = _replaced(text, [*changes, *[(",", ".")] * (reading.decimal == ",")])
    if "-" in reading.symbols:  # after the digits
        bare = f"CASE WHEN {bare} LIKE '%-' THEN '-' || REPLACE({bare}, '-', '') ELSE {bare} END"
    if dialect == "tsql":  # which has no patterns, and shortens a float that it turns into text
        when, value = (
            f"{bare} LIKE '%[0-9]%'",
            f"TRY_CAST({name if bare == text else bare} AS DOUBLE)",
        )
    else:
        by_glob = f"{bare} GLOB '*[0-9]*' AND NOT {bare} GLOB '*[^0-9.e+-]*'"
        when = by_glob if dialect == "sqlite" else f"REGEXP_MATCHES({bare}, '{_NUMBER}')"
        value = f"CAST({bare} AS DOUBLE)"
    worded = (f"WHEN {text} = {quoted(key)} THEN {n:.10g} " for key, n in reading.worded.items())
    codes = (code for code in reading.codes if not isinstance(code, str))
    number = f"CASE {''.join(worded)}WHEN {when} THEN {value} END"
    return reduce(lambda sql, code: f"NULLIF({sql}, {code:.15g})", codes, number)


def _date(text: str, reading: Reading, date: dt.date, as_number: str) -> Amount:
    """As the number 20260131, which every database can compare."""

    def day(bound: str) -> dt.date:
        if not reading.as_age:
            return dt.date.fromisoformat(bound)
        born = date.replace(day=min(date.day, 28) if date.month == 2 else date.day)
        return born.replace(year=date.year - math.ceil(float(bound))) + dt.timedelta(1)

    sign = "-" * reading.as_age  # the older, the earlier; half a unit keeps `>=` and `<` apart
    slack = 0.5 * reading.as_age
    if counted := next((_COUNTED[each] for each in reading.layouts if each in _COUNTED), None):
        zero, per_day = counted
        return Amount(
            f"{sign}({as_number})", lambda b: f"{sign}{(day(b) - zero).days * per_day - slack:.16g}"
        )
    latest = date.year + (0 if reading.as_age else YEARS_AHEAD)
    layouts = sorted(
        {"YYYY-MM-DD", *reading.layouts}, key=lambda each: (each.isalpha(), -len(each), each)
    )
    patterns = {quoted(re.sub("[A-Z]", "_", each) + "%"): each for each in layouts}
    cases = (
        f"WHEN {text} LIKE {p} THEN {_digits(text, each, latest)}" for p, each in patterns.items()
    )
    number = f"NULLIF(NULLIF(CASE {' '.join(cases)} END, 99991231), 0)"
    return Amount(f"{sign}{number}", lambda b: f"{sign}{int(f'{day(b):%Y%m%d}') - slack:.16g}")


def _digits(text: str, layout: str, latest_year: int) -> str:
    def part(letter: str) -> str:
        return f"CAST(SUBSTRING({text}, {layout.index(letter) + 1}, {layout.count(letter)}) AS INT)"

    year, century = part("Y"), latest_year // 100 * 100
    if layout.count("Y") == 2:
        is_late = f"{year} > {latest_year % 100}"
        year = f"({year} + CASE WHEN {is_late} THEN {century - 100} ELSE {century} END)"
    if "B" in layout:
        month = f"(STRPOS('{_MONTHS}', SUBSTRING({text}, {layout.index('B') + 1}, 3)) + 2) / 3"
    else:
        month = part("M")
    return f"{year} * 10000 + {month} * 100 + {part('D') if 'D' in layout else 1}"
