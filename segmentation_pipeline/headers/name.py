"""What a column's name says about it."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property

from segmentation_pipeline.headers.vocabulary import Vocabulary, words_of
from segmentation_pipeline.spelling import UNNAMED

WORDS = Vocabulary("segmentation_pipeline.headers", "words.toml")

_ID_WORDS = {"id", "uid", "uuid", "guid", "identifier", "key", "ref", "reference", "hash", "token"}
_PLAIN_IDS = {"id", "uid", "uuid", "guid", "identifier", "cid", "recordid", "identifiant", "ид"}
_COUNTING = {"num", "number", "nr", "no", "nb"}
_FLAG = {"is", "has", "was", "flag", "ind", "indicator"}
_INDEX = re.compile(
    rf"(unnamed|{UNNAMED}|level|indexlevel)\d+|index|idx|row(num|number|no|id|index|names?)?"
    r"|s[rl]?no|c0|"
)


class Key(IntEnum):
    """Whose id a header names. The higher, the more plainly it is the customer's."""

    NONE = 0
    OTHER = 1
    PLAIN = 2
    HOLDER = 3
    CUSTOMER = 4


@cache
def _key_of(*parties: str, within: bool = False) -> re.Pattern[str]:
    party, key, link = WORDS.pattern(*parties), WORDS.pattern("key"), WORDS.pattern("filler")
    if within:
        return re.compile(f".*{party}{key}")
    # "Number of customers" counts them.
    return re.compile(f"{link}?{party}(unique)?{key}|{key}(?!of){link}{{0,2}}{party}")


@dataclass(frozen=True)
class Name:
    text: str

    @cached_property
    def words(self) -> tuple[str, ...]:
        """`customerID` and `Customer Id` are the same words."""
        return words_of(self.text)

    @property
    def joined(self) -> str:
        return "".join(self.words)

    @property
    def last(self) -> str:
        """The word that says what the column is: `phone_2` is a phone, `phone_plan` a plan."""
        return next((word for word in reversed(self.words) if not word.isdigit()), "")

    def has(self, *concepts: str) -> bool:
        return bool(WORDS.finder(*concepts).search(" ".join(self.words)))

    def ends_in(self, *concepts: str) -> bool:
        return bool(WORDS.finder(*concepts).search(self.last))

    def says_only(self, *concepts: str, beside: tuple[str, ...] = ()) -> bool:
        """Whether it has one of these, and else only digits, filler and those `beside`."""
        if not self.has(*concepts):
            return False
        rest = WORDS.finder(*concepts).sub(" ", " ".join(self.words))
        return not WORDS.finder(*beside, "filler").sub(" ", rest).strip(" 0123456789")

    @cached_property
    def key(self) -> Key:
        for key, party in ((Key.CUSTOMER, "customer"), (Key.HOLDER, "holder")):
            if _key_of(party).fullmatch(self.joined):
                return key
        if self.joined in _PLAIN_IDS:
            return Key.PLAIN
        keyed = _key_of("customer", "holder", "record", "order", within=True).fullmatch(self.joined)
        named = self.last in _ID_WORDS or self.words[:1] == ("id",)
        return Key.OTHER if not self.is_index and (keyed or named) else Key.NONE

    @property
    def is_order_key(self) -> bool:
        return bool(_key_of("order").fullmatch(self.joined))

    @property
    def is_party(self) -> bool:
        """`customer` or `account` alone, which may hold an id, a name or an answer."""
        alone = re.fullmatch(WORDS.pattern("customer", "holder"), self.joined)
        return bool(alone) and not self.has("outcome")

    @property
    def is_index(self) -> bool:
        return bool(_INDEX.fullmatch(self.joined))

    @cached_property
    def is_measure(self) -> bool:
        counts = self.counts and not self.has("phone", "address", "card")
        return (counts or self.has("measure")) and _FLAG.isdisjoint(self.words) and not self.key

    @property
    def counts(self) -> bool:
        return len(self.words) > 1 and self.words[0] in _COUNTING

    @property
    def is_quantity(self) -> bool:
        """A measure by more than a word such as "of" or "value", which a phone's header has too."""
        weak = {*_COUNTING, "n", "of", "value"}
        return self.is_measure and Name(" ".join(w for w in self.words if w not in weak)).is_measure

    @property
    def is_code(self) -> bool:
        if self.last in ("code", "type", "category", "group", "cd") or self.key:
            return self.words[0] not in _COUNTING and not {"per", "of", "count", "n"} & {
                *self.words
            }
        return (
            self.ends_in("label", "place") and not self.is_measure
        ) or self.joined == "dayofweek"

    @property
    def is_date(self) -> bool:
        dated = self.has("date") or self.last in ("at", "on", "since", "joined", "created", "seen")
        measures = self.is_measure and not self.joined.startswith("date")
        return dated and "to" not in self.words and not measures

    @property
    def happens_once(self) -> bool | None:
        """Whether a date is that of a signup or the like, or of a last order; None if unclear."""
        if self.has("again"):
            return self.words[0] == "first"
        return self.has("once", "birth") or None
