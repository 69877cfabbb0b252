"""A trait in a few words, such as "no partner", "long tenure" or "two year contract".

The word lists only polish English headers. Any other column is named as it is written.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from segmentation_pipeline.columns import PART
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.headers.labels import (
    BRIEF,
    HeaderLabel,
    Words,
    capitalised,
    is_english,
    labels_of,
    listed,
    spelt_out,
    whole_words,
    without,
    wording,
)
from segmentation_pipeline.headers.name import Name
from segmentation_pipeline.interpretation.groups import is_category
from segmentation_pipeline.interpretation.traits import Trait
from segmentation_pipeline.spelling import NO, YES, level_key, level_keys, printable

CODE_LENGTH = 2  # a level or header this short means nothing alone
YEARS = (1900, 2100)
BATTERY = 3  # this many columns on one scale are a survey's ratings
RATING_TOPS = (5, 7, 10)


@dataclass(frozen=True)
class Phrase:
    lead: str  # such as "high" or "no", which neighbouring phrases can share; may be empty
    subject: str

    def __str__(self) -> str:
        return f"{self.lead} {self.subject}".strip()


def shorten(text: str, width: int) -> str:
    """`text` on one line of at most `width` characters, ending after a word where it can."""
    text = " ".join(printable(text).split())
    if len(text) <= width:
        return text
    return (text[:width].rpartition(" ")[0].rstrip(",;:") or text[: width - 1]) + "…"


def briefly(text: str, width: int = BRIEF) -> str:
    """The first whole words of `text`. Only a word that would fill two phrases is cut."""
    return shorten(" ".join(whole_words(shorten(text, len(text)).split(), width)), 2 * BRIEF)


def is_calendar_year(column: str, typical: float) -> bool:
    return "year" in spelt_out(column) and YEARS[0] <= typical <= YEARS[1]


class Wording:
    """The words for one table's columns and levels. `customers` may be a sample."""

    def __init__(self, customers: Customers) -> None:
        self._customers = customers
        self._columns = {column.name: column for column in customers.columns if column.kind}
        self._labels = labels_of(tuple(sorted(self._columns)))

    def column(self, name: str) -> str:
        """For a table's row. A column that this snapshot lacks is spelt out alone."""
        if name in self._columns and self._columns[name].is_age:
            return "Age"
        return (self._labels.get(name) or labels_of((name,))[name]).full

    def level(self, name: str, level: str) -> str:
        """For a table's row: "Senior citizen", "No partner" or "Contract: Two year"."""
        key = self._keys(name).get(level, "")
        if self._is_answer(name, key) and not self._labels[name].is_question:
            return capitalised(str(self._answer(name, key == YES)))
        return f"{self.column(name).removesuffix('?')}: {level}"

    def is_flag(self, name: str) -> bool:
        column = self._customers.values[name]
        if is_category(column):
            return {*self._keys(name).values()} == {YES, NO}
        return self._columns[name].kind == "number" and {*column.dropna().unique()} == {0, 1}

    def phrase(self, trait: Trait) -> Phrase:
        name, subject = trait.column, " ".join(self._subject(trait.column))
        match trait.form:
            case "missing":
                return Phrase("unknown", subject)
            case "often":
                return Phrase("often", subject)
            case "zero" | "some" if self.is_flag(name):
                return self._answer(name, trait.form == "some")
            case "zero" | "some" if len(subject) <= CODE_LENGTH:
                return Phrase("", f"{subject} {'above' if trait.form == 'some' else 'of'} 0")
            case "zero" | "some":
                return Phrase("with" if trait.form == "some" else "no", subject)
            case "is" | "is_not" if len(trait.levels) == 1 and self._is_answer(name, trait.key):
                return self._answer(name, (trait.key == YES) == (trait.form == "is"))
            case "is":
                return _level_phrase(trait.levels, self._subject(name))
            case "is_not":
                return Phrase("not", str(_level_phrase(trait.levels, self._subject(name))))
        return self._amount(trait)

    def _subject(self, name: str) -> Words:
        if tags := self._columns[name].tag_of:
            tag = briefly(name.removeprefix(f"{tags}{PART}"))
            return (*spelt_out(tags), tag) if len(tag) <= CODE_LENGTH else tuple(tag.split())
        words = without(self._labels[name].brief, listed("storage"))
        return tuple(briefly(" ".join(words), 2 * BRIEF).split()) or ("unnamed",)

    def _keys(self, name: str) -> dict[str, str]:
        levels = self._customers.values[name].cat.categories
        return dict(zip(levels, level_keys(levels), strict=True))

    def _is_answer(self, name: str, key: str) -> bool:
        """Among other numbers, 0 and 1 are codes."""
        coded = any(k.isdigit() and k not in (YES, NO) for k in self._keys(name).values())
        return key in (YES, NO, "none") and not coded

    def _answer(self, name: str, yes: bool) -> Phrase:
        if level := self._one_hot(name):
            return level if yes else _denied(level)
        words, brief = self._subject(name), self._labels[name].brief
        subject = " ".join(words)
        if len(subject) <= CODE_LENGTH and subject.isascii() and "has" not in brief:
            return Phrase("marked" if yes else "not marked", subject)
        if words[0] in ("no", "not") and len(words) > 1:
            stated = Phrase(words[0], " ".join(words[1:]))
            return stated if yes else _denied(stated)
        if brief[0] in ("is", "was") or (brief[0] != "has" and _is_state(words)):
            return Phrase("" if yes else "not", subject)
        if len(words) > 1 and words[0] in listed("doings") | listed("verbs"):
            return Phrase("" if yes else "no to" if words[0] in listed("verbs") else "not", subject)
        is_activity = subject.endswith("ing") and listed("not_activities").isdisjoint(words)
        stands_alone = is_activity or (len(words) > 1 and not words[-1].isdigit())
        return Phrase(("" if stands_alone else "with") if yes else "no", subject)

    def _one_hot(self, name: str) -> Phrase | None:
        """The level that a flag such as `Plan_Gold` stands for, if no customer has two of them."""
        stem, _, level = name.rpartition("_")
        family = [each for each in self._columns if each.rpartition("_")[0] == stem]
        if not stem or not level or len(family) < 2 or not all(map(self.is_flag, family)):
            return None
        words = spelt_out(stem)
        ticks = np.sum([self._ticked(each) for each in family], axis=0)
        if words[-1] in listed("storage") or ticks.max() > 1:
            return None
        if level_key(level) in ("no", "none"):
            return Phrase("no", " ".join(words))
        return _level_phrase((level,), words)

    def _ticked(self, name: str) -> np.ndarray:
        column = self._customers.values[name]
        if not is_category(column):
            return column.to_numpy() == 1
        return column.isin([lv for lv, key in self._keys(name).items() if key == YES]).to_numpy()

    def _amount(self, trait: Trait) -> Phrase:
        column, label = self._columns[trait.column], self._labels[trait.column]
        words, amounts = self._subject(column.name), self._customers.amounts(column.name)
        is_date = column.kind == "date"
        is_year = not is_date and is_calendar_year(column.name, np.nanmedian(amounts))
        is_birth = (is_date or is_year) and Name(column.name).has("birth")
        if column.is_age or is_birth or ("age" in words and {*words} <= listed("ages")):
            scale, words = "age", ()
        elif is_date or is_year:
            scale = "ago"
        elif "since" in words[1:-1] and label.counts:
            scale, words = "since", words[words.index("since") + 1 :]
        elif period := _period(words, np.nanmax(amounts)):
            scale, words = "clock", ("in", "the", period)
        else:
            scale = self._scale(column.name, label, words)
        # Dates are held as days ago, and years run the other way.
        step = trait.degree * (1 if (trait.form == "high") != is_year else -1)
        degrees = wording("degrees")[scale]
        if scale == "since" and step < 0:
            words = without(words, frozenset({"last"}))
        return Phrase(degrees[len(degrees) // 2 + step], " ".join(words))

    def _scale(self, name: str, label: HeaderLabel, words: Words) -> str:
        if name in self._ratings:
            return "rating"
        if label.counts:
            return "count"
        if listed("lengths") & {*words}:
            return "length"
        return "size" if "size" in words else "amount"

    @cached_property
    def _ratings(self) -> set[str]:
        """The columns that share a scale of answers, or one such as 1 to 5."""
        scales: dict[str, object] = {}
        for name, column in self._columns.items():
            if column.ranks:
                scales[name] = max(column.ranks, key=column.ranks.__getitem__)
            elif column.kind == "number" and not self._labels[name].counts:
                values = self._customers.values[name]
                if values.max() in RATING_TOPS and values.min() >= 1 and not (values % 1).any():
                    scales[name] = values.max()
        sharing = Counter(scales.values())
        return {name for name, scale in scales.items() if sharing[scale] >= BATTERY}


def _period(words: Words, highest: float) -> str | None:
    """ "month" for a `day` that runs up to 31."""
    cycles = wording("cycles").get(words[0], {}) if words[1:2] in ((), ("of",)) else {}
    return next((period for period, length in cycles.items() if highest <= length), None)


def _denied(phrase: Phrase) -> Phrase:
    if phrase.lead in ("no", "not"):
        return Phrase("with" if phrase.lead == "no" else "", phrase.subject)
    return Phrase("not", str(phrase))


def _is_state(words: Words) -> bool:
    """Whether its opposite takes "not", as that of "retired" or "senior citizen" does."""
    endings = tuple(listed("state_endings"))
    return words[-1] in listed("states") or any(
        word.endswith(endings) and word not in listed("not_states")
        for word in (words[-1], words[0] if words[0].endswith("ed") else "")
    )


def _level_phrase(levels: tuple[str, ...], words: Words) -> Phrase:
    subject, key = " ".join(words), level_key(levels[0])
    if len(levels) > 2:
        return Phrase("", f"{subject} such as {briefly(levels[0])}")
    level = " or ".join(map(briefly, levels))
    if sum(map(str.isalpha, levels[0])) <= CODE_LENGTH or not levels[0][:1].isalpha():
        return Phrase("", f"{subject} {level}")
    noun, is_vague = without(words, listed("heads")), key in listed("vague")
    if noun in (("month",), ("weekday",)) and not is_vague:
        return Phrase("in", level.title().replace(" Or ", " or "))
    level = " or ".join(_in_a_sentence(briefly(each)) for each in levels)
    repeats_column = {*key.split()} & {word.casefold() for word in noun}
    if repeats_column or key.startswith("no ") or (noun[-1] in listed("obvious") and not is_vague):
        return Phrase("", level)
    return Phrase("", f"{level} {' '.join(noun)}")


def _in_a_sentence(level: str) -> str:
    """ "Two year" loses its capital. "Leeds", "New York" and "DSL" keep theirs."""
    is_phrase = level[1:].islower() and (" " in level or "-" in level)
    return level.lower() if is_phrase or (level.istitle() and is_english(level.lower())) else level
