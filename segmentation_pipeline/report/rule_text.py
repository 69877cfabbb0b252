"""A segment's rule as a query for people: indented, for one snapshot, with no idle null tests.

Rules have only AND, OR and brackets. sqlglot would add a tenth of a second to each run.
"""

import datetime as dt
import re
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass

from segmentation_pipeline.interpretation.rules import EVERYONE, NOBODY

INDENT = "  "
_QUOTED = r"'(?:[^']|'')*'|\"(?:[^\"]|\"\")*\""
_TOKEN = re.compile(rf"{_QUOTED}|[()]| AND | OR |.", re.DOTALL)
_NULL_TEST = re.compile(r'"((?:[^"]|"")*)" IS (NOT )?NULL', re.DOTALL)


@dataclass(frozen=True)
class _Joined:
    link: str  # AND or OR
    parts: tuple["_Joined | str", ...]  # tests are kept as they were written


def rule_query(rule_sql: str, date: dt.date, complete: Collection[str]) -> str:
    """Selects the rule's rows of that snapshot, in which the `complete` columns have no null."""
    rule = _parsed(deque(_TOKEN.findall(rule_sql)))
    query = _simplified(_Joined("AND", (f"snapshot_date = '{date}'", rule)), complete)
    return f"SELECT customer_id\nFROM customers\nWHERE {_written(query, 1)}"


def _parsed(tokens: deque[str], link: str = "OR") -> _Joined:
    parts: list[_Joined | str] = []
    while not parts or (tokens and tokens[0] == f" {link} " and tokens.popleft()):
        parts.append(_parsed(tokens, "AND") if link == "OR" else _term(tokens))
    return _Joined(link, tuple(parts))


def _term(tokens: deque[str]) -> _Joined | str:
    if tokens[0] == "(":
        tokens.popleft()
        inner = _parsed(tokens)
        tokens.popleft()
        return inner
    test, depth = "", 0
    while tokens and (depth or tokens[0] not in (")", " AND ", " OR ")):
        depth += {"(": 1, ")": -1}.get(tokens[0], 0)
        test += tokens.popleft()
    return test


def _simplified(rule: _Joined | str, complete: Collection[str]) -> _Joined | str:
    if isinstance(rule, str):
        found = _NULL_TEST.fullmatch(rule)
        is_idle = found and found[1].replace('""', '"') in complete
        return (EVERYONE if found[2] else NOBODY) if found and is_idle else rule
    idle, decisive = (EVERYONE, NOBODY) if rule.link == "AND" else (NOBODY, EVERYONE)
    parts: list[_Joined | str] = []
    for part in (_simplified(each, complete) for each in rule.parts):
        is_alike = isinstance(part, _Joined) and part.link == rule.link
        parts += part.parts if isinstance(part, _Joined) and is_alike else [part]
    parts = [part for part in parts if part != idle]
    if decisive in parts or not parts:
        return decisive if parts else idle
    return _Joined(rule.link, tuple(parts)) if len(parts) > 1 else parts[0]


def _written(rule: _Joined | str, depth: int) -> str:
    if isinstance(rule, str):
        return rule
    margin = "\n" + INDENT * depth
    parts = (
        part if isinstance(part, str) else f"({margin}{INDENT}{_written(part, depth + 1)}{margin})"
        for part in rule.parts
    )
    return f"{margin}{rule.link} ".join(parts)
