"""What is known of one input column: its role, the reason for that, and how it is read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Literal

from segmentation_pipeline.spelling import name_key

Role = Literal["id", "numeric", "categorical", "date", "outcome", "descriptor", "ignored"]
Kind = Literal["number", "category", "date"]
Mark = Literal[".", ","]
Order = Literal["dmy", "mdy"]

FEATURE_ROLES = ("numeric", "categorical", "date")
PART = ": "  # between a list's name and one of its tags, in the name of that tag's flag


class Reason(StrEnum):
    """Why a column has its role. `ingest/explaining.py` has the words."""

    GIVEN = auto()
    NAMED_ID = auto()
    SERIAL_ID = auto()
    NUMBERS = auto()
    FLAG = auto()
    CODES = auto()
    WORDS = auto()
    DATES = auto()
    LIST = auto()
    TAG = auto()
    OUTCOME = auto()
    SENSITIVE = auto()

    BUILT = auto()  # this and the next three are made from an order list
    SHARE = auto()
    LATEST = auto()
    NEXT = auto()
    ORDER_DATE = auto()  # and these are its own columns
    ORDER_KEY = auto()
    ORDER_MONEY = auto()
    ORDER_SHARED = auto()
    ORDER_DETAIL = auto()

    WEIGHT = auto()
    BOOKKEEPING = auto()
    NESTED = auto()
    EMPTY = auto()
    CONSTANT = auto()
    IDENTIFIER = auto()
    ROW_NUMBER = auto()
    FREE_TEXT = auto()
    HINDSIGHT = auto()
    COPIES_OUTCOME = auto()
    FILLED_BY_OUTCOME = auto()
    TELLS_OUTCOME = auto()

    EMAILS = auto()
    PHONES = auto()
    NAMES = auto()
    ADDRESSES = auto()
    POSTAL_CODES = auto()
    BIRTHDAYS = auto()
    COORDINATES = auto()
    NETWORK_ADDRESSES = auto()
    OFFICIAL_NUMBERS = auto()
    LONG_NUMBERS = auto()
    PAYMENT_DETAILS = auto()
    SECRETS = auto()
    NOTES = auto()


PERSONAL = frozenset(list(Reason)[list(Reason).index(Reason.EMAILS) :])
PLACES = frozenset({Reason.POSTAL_CODES, Reason.COORDINATES})  # kept where the user asks for it
SUMMED_UP = frozenset(
    {Reason.ORDER_DATE, Reason.ORDER_KEY, Reason.ORDER_MONEY, Reason.ORDER_SHARED}
)
FOR_NOW = frozenset({Reason.EMPTY, Reason.CONSTANT})  # which the column's next file may lift


@dataclass(frozen=True)
class Reading:
    """How a column is read, so that a later cell means the same whatever stands beside it."""

    decimal: Mark | None = None
    thousands: bool = False  # whole numbers into the thousands, so 1.234 and 1,234 are both 1234
    unit: str | None = None
    date_order: Order | None = None
    stated: str | None = None  # the --decimal or --date-order in force; another one overrules this
    na_is_level: bool | None = None
    as_age: bool = False
    fractions: bool = False  # a workbook's 2% is 0.02, as in a history begun in format version 1

    # How this snapshot's cells were written, for SQL on the source.
    spellings: dict[str, str] = field(default_factory=dict)  # the unusual ones; "" is a gap
    symbols: tuple[str, ...] = ()  # around or between a number's digits
    layouts: tuple[str, ...] = ()  # of dates

    # What the values mean. A model keeps these as it learnt them, until it is refitted.
    worded: dict[str, float] = field(default_factory=dict)  # such as "65+" among numbers
    codes: tuple[float | str, ...] = ()  # that stand for "missing"
    levels: tuple[str, ...] = ()  # the common ones, which a stray full stop does not change
    ranks: dict[str, float] = field(default_factory=dict)  # from 1, by `level_key`
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    kind: Kind | None  # None where no values are kept: the id, an ignored column, a list of tags
    reason: Reason
    about: str | None = None  # the outcome that a leak gives away, or the list that has this tag
    missing: int = 0  # cells without a value, the unreadable and the coded ones included
    unreadable: int = 0  # cells, such as infinities or stray words, that were taken as missing
    levels: int = 0
    unique: bool = False  # an ignored column that could serve as the id
    reading: Reading | None = None
    weight: float | None = None  # in the distance; None leaves it to the encoder

    @property
    def ranks(self) -> dict[str, float]:
        """Empty unless it is a category whose levels have an order."""
        return self.reading.ranks if self.reading else {}

    @property
    def is_age(self) -> bool:
        return bool(self.reading and self.reading.as_age)

    @property
    def tag_of(self) -> str | None:
        return self.about if self.reason == Reason.TAG else None

    @property
    def written_as(self) -> Kind | None:
        """The kind of its cells in the file."""
        return (
            "category"
            if self.reading and self.reading.tags
            else "date"
            if self.is_age
            else self.kind
        )


@dataclass(frozen=True)
class Unwanted:
    """The columns, by `name_key`, that are taken out of what earlier runs stored."""

    ignored: frozenset[str] = frozenset()  # by the user, or as personal details
    birth_dates: frozenset[str] = frozenset()  # of which only the age may stay

    @classmethod
    def of(cls, ignore: Iterable[str], columns: Iterable[Column]) -> "Unwanted":
        columns = list(columns)
        personal = [column.name for column in columns if column.reason in PERSONAL]
        births = [column.name for column in columns if column.is_age]
        return cls(frozenset(map(name_key, [*ignore, *personal])), frozenset(map(name_key, births)))

    def __bool__(self) -> bool:
        return bool(self.ignored or self.birth_dates)

    def covers(self, name: str, holds_dates: bool = False) -> bool:
        key = name_key(name)
        is_tag = any(key.startswith(ignored + PART) for ignored in self.ignored)
        return key in self.ignored or is_tag or (holds_dates and key in self.birth_dates)
