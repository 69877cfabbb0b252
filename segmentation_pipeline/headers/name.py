"""What a column's name says about it."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from segmentation_pipeline.spelling import UNNAMED


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


_CUSTOMER = "customer|cust|client|cliente|kunden?|klant|consumer|shopper|buyer"
_HOLDER = (
    "user|member|membership|subscriber|account|acct|acc|person|contact|guest|patient|player|donor"
    "|visitor|student|passenger|lead|usuario"
)
_RECORD = (
    "order|invoice|transaction|txn|policy|contract|loan|card|ticket|record|serial|session|device"
    "|household|employee|booking|subscription|loyalty|application|case|store|product|branch"
)
_KEY = "id|identifier|uuid|guid|key|number|num|nbr|no|nr|nummer|numero|code|codigo|ref|reference"
_ID_WORDS = vocabulary("id uid uuid guid identifier key ref reference hash token")
_MEASURES = vocabulary(
    "count cnt n total sum avg average mean median min max amount amt spend spent spending revenue "
    "income salary balance price cost charge charges fee fees value sales profit margin age tenure "
    "days weeks months years hours minutes seconds mins duration rate ratio pct percent share per "
    "score rating points quantity qty size frequency recency monetary visits orders purchases "
    "transactions calls limit usage weight height distance of"
)
_CODES = vocabulary(
    "region channel type code category cat group segment class cluster kind status state country "
    "city county province district zone area territory market branch store shop department dept "
    "plan product brand gender sex marital marriage race ethnicity occupation job profession "
    "industry sector method mode source language currency colour color education month weekday "
    "dow season browser os platform device carrier contract location nationality geography cd "
    "team cohort variant reason flag"
)
_COUNTING = vocabulary("num number nr no nb")
_FLAG = vocabulary("is has was flag ind indicator")
_DATES = vocabulary("date dt dob birthday birthdate timestamp datetime datum fecha ts")
_ONCE = re.compile(
    "first|sign(ed)?up|join|creat|regist|since|start|open|enrol|acqui|activat|birth|born|cohort|^dob$"
)
_AGAIN = re.compile("last|latest|recent|next|(?<!sign)updat|modif|due|expir|renew|login|seen")
_INDEX = re.compile(
    rf"(unnamed|{UNNAMED}|level|indexlevel)\d+|index|idx|row(num|number|no|id|index|names?)?"
    r"|s[rl]?no|c0|"
)


@dataclass(frozen=True)
class Name:
    text: str

    @cached_property
    def words(self) -> tuple[str, ...]:
        """Lower-case and without accents: `customerID` and `Customer Id` are the same words."""
        plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", self.text))
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", plain)
        return tuple(re.findall(r"[^\W\d_]+|\d+", spaced.replace("#", " no ").lower()))

    @property
    def joined(self) -> str:
        return "".join(self.words)

    @property
    def last(self) -> str:
        """The word that says what the column is: `phone_2` is a phone, `phone_plan` a plan."""
        return next((word for word in reversed(self.words) if not word.isdigit()), "")

    def has(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self.words)

    @property
    def id_rank(self) -> int:
        """4 for the customer's id, 3 for an account's, 2 for plain `id`, 1 for another, else 0."""
        for rank, party in ((4, _CUSTOMER), (3, _HOLDER)):
            keyed = f"(crm|unique)?({party})(unique)?({_KEY})|(id|cod|codigo|numero)(de)?({party})"
            if re.fullmatch(keyed, self.joined):
                return rank
        if self.joined in ("id", "uid", "uuid", "guid", "identifier", "cid"):
            return 2
        keyed = f".*({_CUSTOMER}|{_HOLDER}|{_RECORD})({_KEY})"
        is_keyed = re.fullmatch(keyed, self.joined) or self.words[:1] == ("id",)
        return int(not self.is_index and (self.last in _ID_WORDS or bool(is_keyed)))

    @property
    def is_party(self) -> bool:
        """`customer` or `account` alone, which may hold an id, a name or an answer."""
        return bool(re.fullmatch(f"{_CUSTOMER}|{_HOLDER}", self.joined))

    @property
    def is_index(self) -> bool:
        return bool(_INDEX.fullmatch(self.joined))

    @property
    def is_measure(self) -> bool:
        counts = len(self.words) > 1 and self.words[0] in _COUNTING
        return (counts or self.has(_MEASURES)) and not self.has(_FLAG) and not self.id_rank

    @property
    def is_code(self) -> bool:
        if self.last in ("code", "type", "category", "group", "cd") or self.id_rank:
            return self.words[0] not in _COUNTING and not self.has(vocabulary("per of count n"))
        return (self.last in _CODES and not self.is_measure) or self.joined == "dayofweek"

    @property
    def is_date(self) -> bool:
        dated = self.has(_DATES) or self.last in ("at", "on", "since", "joined", "created")
        return (
            dated and "to" not in self.words and (not self.is_measure or self.joined[:4] == "date")
        )

    @property
    def happens_once(self) -> bool | None:
        """Whether a date is that of a signup or the like, or of a last order; None if unclear."""
        once, again = (bool(words.search(self.joined)) for words in (_ONCE, _AGAIN))
        return self.words[:1] == ("first",) if again else once or None

    @property
    def is_birth(self) -> bool:
        return bool(re.search("birth|born|^dob$", self.joined))
