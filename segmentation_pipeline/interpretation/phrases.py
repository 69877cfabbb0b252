"""A trait in a few words, such as "no partner", "long tenure" or "two year contract".

The word lists only polish English headers. Any other column is named as it is written.
"""

from dataclasses import dataclass

import numpy as np

from segmentation_pipeline.columns import PART, Column
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.headers.name import Name
from segmentation_pipeline.headers.vocabulary import split
from segmentation_pipeline.interpretation.traits import Trait
from segmentation_pipeline.spelling import level_keys

WORDS_WIDTH = 26  # of a column or a level, so that any one phrase fits in a name
CODE_LENGTH = 2  # a level this short means nothing without its column
YEARS = (1900, 2100)

_COUNTS = {"num", "number", "nb", "nr", "n", "cnt", "count"}
# Words that say how a column is stored or measured, which the phrase says in its own way.
_FILLERS = _COUNTS | {
    "of",
    "mnt",
    "amt",
    "dt",
    "date",
    "at",
    "flag",
    "flg",
    "ind",
    "yn",
    "is",
    "has",
}
_HEADS = {"type", "status", "method", "category", "name", "mode", "service"}
# Their levels are understood alone: "Married", "Leeds".
_OBVIOUS = {"marital", "gender", "sex", "city", "country", "job", "occupation"}
_VAGUE = {"unknown", "other", "others", "low", "medium", "high", "small", "large", "standard"}
_ADJECTIVE_ENDINGS = ("ed", "ive", "ible", "able")
_SCALES = (  # the words of a header, then how its low and high values are told
    ({"days", "weeks", "months", "years", "hours", "minutes"} | _COUNTS, "few", "many"),
    ({"tenure", "duration", "length", "distance"}, "short", "long"),
    ({"size"}, "small", "large"),
)


@dataclass(frozen=True)
class Phrase:
    lead: str  # such as "high" or "no", which neighbouring phrases can share; may be empty
    subject: str

    def __str__(self) -> str:
        return f"{self.lead} {self.subject}".strip()


def shorten(text: str, width: int) -> str:
    """`text` on one line, with an ellipsis where it would be over `width` characters."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def phrase(trait: Trait, customers: Customers) -> Phrase:
    (column,) = (each for each in customers.columns if each.name == trait.column)
    words = _words(column.name.removeprefix(f"{column.tag_of}{PART}"))
    subject = _joined(_without(words, _FILLERS))
    match trait.form:
        case "missing":
            return Phrase("unknown", subject)
        case "zero":
            return Phrase("no", subject)
        case "some":
            return Phrase("with", subject)
        case "is" | "is_not":
            keys = level_keys(customers.values[trait.column].cat.categories)
            # Among other numbers, 0 and 1 are codes and not answers.
            coded = any(key.isdigit() and key not in ("0", "1") for key in keys)
            stated = _level_phrase(trait.levels, trait.key, words, coded)
            if trait.form == "is":
                return stated
            if stated.lead == "with":
                return Phrase("no", stated.subject)
            return Phrase("not", str(stated))
        case _:
            return _amount_phrase(trait, column, words, subject, customers)


def is_calendar_year(column: str, typical: float) -> bool:
    return "year" in _words(column) and YEARS[0] <= typical <= YEARS[1]


def _words(column: str) -> list[str]:
    """`OrderValue` and `order_value` both give order, value. Acronyms keep their case."""
    shouted = column.isupper() and len(column) > 4
    words = [w if (w.isupper() and not shouted) else w.lower() for w in split(column)]
    return words or [column]


def _without(words: list[str], dropped: set[str]) -> list[str]:
    """`words` less any of `dropped` at either end, as long as one is left."""
    while len(words) > 1 and words[0] in dropped:
        words = words[1:]
    while len(words) > 1 and words[-1] in dropped:
        words = words[:-1]
    return words


def _joined(words: list[str]) -> str:
    return shorten(" ".join(words), WORDS_WIDTH)


def _level_phrase(levels: tuple[str, ...], key: str, words: list[str], coded: bool) -> Phrase:
    stem = _without(words, _FILLERS)
    subject = _joined(stem)
    if len(levels) > 2:
        return Phrase("", f"{subject} such as {shorten(levels[0], WORDS_WIDTH)}")
    if len(levels) == 1 and key in ("1", "0", "none") and not coded:
        if key == "1":
            return Phrase("" if len(stem) > 1 or _is_adjective(words) else "with", subject)
        return Phrase("not" if _is_adjective(words) else "no", subject)
    level = " or ".join(shorten(level, WORDS_WIDTH // len(levels)) for level in levels)
    letters = sum(character.isalpha() for character in levels[0])
    if letters <= CODE_LENGTH or not levels[0][:1].isalpha():
        return Phrase("", f"{subject} {level}")
    noun = _without(stem, _HEADS)
    if noun in (["month"], ["weekday"]) and key not in _VAGUE:
        return Phrase("in", level.title().replace(" Or ", " or "))
    repeats_column = set(key.split()) & {word.casefold() for word in noun}
    if repeats_column or key.startswith("no ") or (noun[-1] in _OBVIOUS and key not in _VAGUE):
        return Phrase("", level)
    return Phrase("", f"{level} {_joined(noun)}")


def _is_adjective(words: list[str]) -> bool:
    return words[0] == "is" or words[0].endswith(_ADJECTIVE_ENDINGS)


def _amount_phrase(
    trait: Trait, column: Column, words: list[str], subject: str, customers: Customers
) -> Phrase:
    is_date, typical = column.kind == "date", np.nanmedian(customers.amounts(column.name))
    is_year = not is_date and is_calendar_year(column.name, typical)
    is_birth = column.is_age or ((is_date or is_year) and Name(column.name).has("birth"))
    if is_birth or words in (
        ["age"],
        ["customer", "age"],
        ["age", "years"],
        ["your", "age"],
        ["age", "group"],
    ):
        low, middle, high, subject = "younger", "mid-age", "older", ""
    elif is_date or is_year:
        low, middle, high = "recent", "mid-period", "early"
    elif words[0] in ("day", "hour", "week", "month") and words[1:2] in ([], ["of"]):
        low, middle, high = "early", "middle", "late"
    else:
        scales = [(low, high) for marks, low, high in _SCALES if marks & set(words)]
        middle, (low, high) = "medium", scales[0] if scales else ("low", "high")
    if is_year:  # dates are held as days ago, which run the other way
        low, high = high, low
    return Phrase({"low": low, "middle": middle, "high": high}[trait.form], subject)
