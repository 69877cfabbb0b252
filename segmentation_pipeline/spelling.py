"""What two spellings of one name or level share, within a file and across snapshots."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import TypeVar

Value = TypeVar("Value")

UNNAMED = "column"  # with its position, the name of a column that has none
YES, NO = "1", "0"
_SPELLED_OUT = {"yes": YES, "true": YES, "no": NO, "false": NO}
_ANSWERS = (
    _SPELLED_OUT
    | dict.fromkeys("1 y ja j wahr oui vrai sí si sì sim tak да 是 はい".split(), YES)  # noqa: SIM905
    | dict.fromkeys("0 n nein falsch non faux não nao nee nie нет 否 いいえ".split(), NO)  # noqa: SIM905
)


def tidy_name(name: str) -> str:
    plain = re.sub(r"[\x00-\x1f\x7f]", " ", name.replace("\ufeff", ""))
    return " ".join(unicodedata.normalize("NFC", plain).split())


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal would take for a command."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def quoted(text: str, mark: str = "'") -> str:
    """For SQL: a value or, with a double quote, a name."""
    return mark + text.replace(mark, mark * 2) + mark


def shape_of(text: str) -> str:
    """What C-0017 and C-0942 share."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d_]+", "a", text))


def name_key(name: str) -> str:
    return tidy_name(name).casefold()


def level_key(level: str) -> str:
    return " ".join(level.casefold().split())


def level_keys(levels: Iterable[str]) -> list[str]:
    """For all of a column's levels, with `YES` and `NO` for those that are answers.

    That takes the whole column: beside SE, NO is Norway, and beside X, Y is a generation.
    """
    keys = [level_key(level) for level in levels]
    distinct = set(keys)
    answers, others = distinct & _ANSWERS.keys(), distinct - _ANSWERS.keys()
    both = {_ANSWERS[key] for key in answers} == {YES, NO}
    are_codes = sum(len(key) <= 2 for key in others) > len(others) / 2
    if not others or (both and len(answers) >= len(others) and not (are_codes and len(others) > 1)):
        return [_ANSWERS.get(key, key) for key in keys]
    return keys if are_codes else [_SPELLED_OUT.get(key, key) for key in keys]


def in_order(levels: Iterable[str], ranks: Mapping[str, float]) -> list[str]:
    """Those that have a rank, the lowest first."""
    ranked = (level for level in levels if level_key(level) in ranks)
    return sorted(ranked, key=lambda level: ranks[level_key(level)])


def find_level(known: Mapping[str, Value], level: str, default: Value) -> Value:
    """What is `known` of a level under the `level_keys` of another file's column."""
    key = level_key(level)
    other = key.lstrip("0") if key.isdigit() and key.strip("0") else _ANSWERS.get(key, key)
    return known[key] if key in known else known.get(other, default)
