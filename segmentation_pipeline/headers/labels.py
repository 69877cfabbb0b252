"""Headers in whole words: in full for a table, and as briefly as their siblings allow."""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

from segmentation_pipeline.headers.vocabulary import split

Words = tuple[str, ...]

BRIEF = 30  # characters, so that any one phrase fits in a name
LONGEST_ACRONYM = 4  # a longer word in capitals is only shouted
LONGEST_GLUED = 40  # letters; no header runs more words together
NOUN_WORDS = 2  # a longer shared start is a question or a path, and not what is measured
FOREIGN_HEADERS = 3  # with no English word among this many, capitals may be grammar


@dataclass(frozen=True)
class HeaderLabel:
    full: str  # "Total transaction count"
    words: Words  # all of them, in lower case
    brief: Words  # ("transactions",)
    counts: bool
    is_question: bool


@cache
def wording(table: str) -> dict[str, Any]:
    text = files(__package__).joinpath("wording.toml").read_text(encoding="utf-8")
    return tomllib.loads(text)[table]


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(wording("lists")[name].split())


@lru_cache(maxsize=8)
def labels_of(headers: Words) -> dict[str, HeaderLabel]:
    """No two have the same `brief`, unless their words are the same."""
    spelt = {header: spelt_out(header) for header in headers}
    is_foreign = all(h[:1].isupper() and _english().isdisjoint(spelt[h]) for h in headers)
    if is_foreign and len(headers) >= FOREIGN_HEADERS:
        spelt = {header: tuple(split(header)) or (header,) for header in headers}
    siblings = _Siblings(list(spelt.values()))
    labels = {header: _label(header, words, siblings) for header, words in spelt.items()}
    alike: dict[Words, list[str]] = {}
    for header, label in labels.items():
        alike.setdefault(label.brief, []).append(header)
    for clashing in (each for each in alike.values() if len(each) > 1):
        shared = set.intersection(*({*spelt[header]} for header in clashing)) | listed("links")
        for header in clashing:
            old = labels[header]
            own = [word for word in spelt[header] if word not in {*shared, *old.brief}]
            brief = (*old.brief, *whole_words(own, BRIEF))
            labels[header] = HeaderLabel(old.full, old.words, brief, old.counts, old.is_question)
    return labels


@lru_cache(maxsize=4096)
def spelt_out(header: str) -> Words:
    """`TotTransAmt` is total, transaction, amount. Acronyms and codes keep their capitals."""
    words: list[str] = []
    for part in filter(None, (each.strip("?:;,") for each in split(header))):
        lower = part.lower()
        is_known = lower in _english() and len(part) > 1
        is_shouted = part.isalpha() and len(part) > LONGEST_ACRONYM
        if words and re.fullmatch(r"([A-Z])\d+ \1\d+", f"{words[-1]} {part}"):
            words[-1] += f"/{part}"  # two periods that are compared, as in Q4/Q1
        elif part.isupper() and not is_known and not is_shouted:
            words.append(part)
        else:
            for piece in _unglued(lower) or (lower,):
                words += wording("abbreviations").get(piece, piece).split()
    if words[:2] in (["no", "of"], ["#", "of"]) or words[:1] == ["#"]:
        words[0] = "number"
    return tuple(words) or (header,)


def whole_words(words: Sequence[str], width: int) -> Words:
    """The first that fit, and at least one. A cut falls before a word such as "from" if it can."""
    if len(" ".join(words)) <= width:
        return tuple(words)
    fitting = max(n for n in range(1, len(words) + 1) if n == 1 or _length(words[:n]) <= width)
    ends = [n for n in range(1, fitting + 1) if words[n - 1].lower() not in listed("links")]
    clauses = [n for n in ends if n > NOUN_WORDS and listed("links") & {*words[n : n + 1]}]
    return tuple(words[: max(clauses or ends or [fitting])])


def without(words: Words, dropped: frozenset[str]) -> Words:
    """`words` less any of `dropped` at either end, as long as one is left."""
    while len(words) > 1 and words[0] in dropped:
        words = words[1:]
    while len(words) > 1 and words[-1] in dropped:
        words = words[:-1]
    return words


def plural(word: str) -> str:
    if word not in listed("countable"):
        return word
    return wording("plurals").get(word, re.sub(r"(?<=[^aeiou])y$", "ie", word) + "s")


def capitalised(text: str) -> str:
    """A word such as "iPhone" keeps its spelling."""
    return text[:1].upper() + text[1:] if text.split(" ")[0].islower() else text


def is_english(word: str) -> bool:
    return word in _english()


class _Siblings:
    """What the headers of one table share."""

    def __init__(self, headers: list[Words]) -> None:
        self._starts = Counter(words[:n] for words in headers for n in range(1, len(words) + 1))
        self._ends = Counter(words[-n:] for words in headers for n in range(1, len(words) + 1))
        self._having: dict[str, set[int]] = {}
        for at, words in enumerate(headers):
            for word in words:
                self._having.setdefault(word, set()).add(at)

    def start(self, words: Words) -> int:
        """How many of its first words another header starts with, short of all."""
        return max((n for n in range(1, len(words)) if self._starts[words[:n]] > 1), default=0)

    def end(self, words: Words) -> int:
        return max((n for n in range(1, len(words)) if self._ends[words[-n:]] > 1), default=0)

    def unpadded(self, words: Words) -> Words:
        """Without a "total" that others have too, unless it tells this header from another."""
        rest = tuple(w for w in words if w not in listed("padding") or len(self._having[w]) == 1)
        is_alone = rest and len(set.intersection(*(self._having[word] for word in rest))) == 1
        return rest if is_alone else words


def _label(header: str, words: Words, siblings: _Siblings) -> HeaderLabel:
    lower = tuple(word.lower() for word in words)
    is_question = "?" in header or (len(words) > 2 and lower[0] in listed("openers"))
    brief = _asked(_own(words, siblings, is_question))
    if listed("lengths") & {*brief}:  # "long tenure" needs no unit
        brief = without(brief, _time_units() | {"in"})
    counted = _counted(brief)
    brief = counted or brief
    brief = (*brief[:-1], "spend") if brief[-1] == "spent" and len(brief) <= NOUN_WORDS else brief
    counts = bool(counted) or (_is_count(brief) and listed("padding").isdisjoint(brief[:1]))
    full = _item_first(header) if is_question else capitalised(" ".join(_counted(words) or words))
    return HeaderLabel(full, lower, whole_words(brief, BRIEF), counts, is_question)


def _item_first(question: str) -> str:
    """In a grid of questions, the item is what the eye looks for."""
    asked, _, item = question.partition("?")
    item = item.strip(" -:_[]")
    return f"{capitalised(item)} ({asked}?)" if item and "?" not in item else question


def _own(words: Words, siblings: _Siblings, is_question: bool) -> Words:
    """The words that tell a header from its siblings, with the noun that they share."""
    start, end = siblings.start(words), siblings.end(words)
    stem, own = words[:start], words[start:]
    noun = tuple(word for word in stem if word not in listed("padding"))
    if is_question and start > 1 and _asked(words) == words:
        return own
    if not is_question and start > 1 and stem[-1] in listed("padding") and noun:
        return (*own, *noun)
    unpadded = siblings.unpadded(words)
    if _length(_asked(unpadded)) <= BRIEF:
        return unpadded
    if start > NOUN_WORDS:
        return without(own, listed("links"))
    return without(words[:-end], listed("links")) if end >= NOUN_WORDS else unpadded


def _asked(words: Words) -> Words:
    """A question as what it asks about."""
    for opening, meaning in wording("questions").items():
        size = len(opening.split())
        if words[:size] == tuple(opening.split()):
            rest = (word for word in words[size:] if word not in ("the", "our"))
            return (*meaning.split(), *rest) or words
    return words


def _counted(words: Words) -> Words:
    """What is counted, where the header says that it counts: "visit count" gives "visits"."""
    rest = without(tuple(w for w in words if w not in listed("counting")), frozenset({"of"}))
    marked = listed("counting") & {words[0], words[-1]} or any(
        noun in listed("countable") and word in listed("counting") for noun, word in pairwise(words)
    )
    if not marked or not rest or listed("padding") & {rest[-1]}:
        return ()
    if len(rest) > 1 and rest[-1] in wording("cycles") and rest[-2] in _plurals():
        return (*rest[:-1], "a", rest[-1])
    # The noun stands before the counting word, as in "order count online", or else last.
    at = next((at - 1 for at in range(1, len(words)) if words[at] in listed("counting")), -1)
    return (*rest[:at], plural(rest[at]), *rest[at:][1:]) if at < len(rest) else rest


def _is_count(words: Words) -> bool:
    """As "service calls" and "days on book" are, and "amount of products" is not."""
    head = next((words[at - 1] for at in range(1, len(words)) if words[at] in listed("links")), "")
    return (head or words[-1]) in _plurals() or words[0] in _time_units()


@cache
def _time_units() -> frozenset[str]:
    return frozenset(map(plural, listed("time_units")))


@cache
def _plurals() -> frozenset[str]:
    return frozenset(map(plural, listed("countable")))


@cache
def _english() -> frozenset[str]:
    return listed("common") | listed("countable") | _plurals() | {*wording("abbreviations")}


@lru_cache(maxsize=4096)
def _unglued(word: str) -> Words:
    """The known words that `word` is made of, the longest first; none if it is not."""
    if word in _english():
        return (word,)
    for cut in range(len(word) - 2, 1, -1) if len(word) <= LONGEST_GLUED else ():
        if word[:cut] in _english() and (rest := _unglued(word[cut:])):
            return (word[:cut], *rest)
    return ()


def _length(words: Sequence[str]) -> int:
    return len(" ".join(words))
