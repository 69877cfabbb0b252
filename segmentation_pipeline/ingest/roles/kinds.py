"""Whether a column holds numbers, categories or dates, or nothing to segment on."""

from dataclasses import dataclass

import numpy as np

from segmentation_pipeline.customers import Kind
from segmentation_pipeline.ingest.cells import NO_AMOUNT, Cells, among, is_plain
from segmentation_pipeline.ingest.roles.personal import personal_reason
from segmentation_pipeline.ingest.roles.sample import TINY, Sample
from segmentation_pipeline.ingest.values.dates import counted_days

READABLE = 0.8  # with this share readable, the rest are slips and not another kind of answer
NEAR_UNIQUE = 0.8  # distinct values per row from which text labels rows instead of grouping them
FEW_LEVELS = 10  # so few different words are a category, however small the file
FEW_CODES = 60  # a country's states or a year's weeks; more numbers than this measure something
STAND_INS = 3  # so few different words among many numbers stand for "missing"
REPEATED_ANSWER = 0.02  # an answer such as "3+" that is this common is no slip
SURELY_UNIQUE = 0.999  # a sample this unique leaves no room for levels that repeat
_LONG_NUMBER = r"^\d{15,}$"  # more digits than any amount has, or than a double can hold
_PROSE = r"^(\S+\s+){7}"


@dataclass(frozen=True)
class Verdict:
    kind: Kind | None  # None: ignored
    reason: str


def infer_kind(sample: Sample, cells: Cells) -> Verdict:
    if not is_plain(cells):
        return Verdict(None, "lists, records, times or bytes, which cannot be clustered")
    if not sample.filled:
        return Verdict(None, "empty")
    if reason := personal_reason(sample) or _identifier_reason(sample, cells):
        return Verdict(None, reason)
    if _holds_dates(sample):
        return Verdict("date", "dates, taken as days before the snapshot")
    if holds_numbers(sample):
        return _number_or_code(sample, cells)
    if _is_near_unique(sample, cells, NEAR_UNIQUE):
        if is_coded(sample):
            return Verdict(None, "an identifier: nearly every row has its own")
        return Verdict(None, "free text: nearly every row has its own")
    if sample.distinct > FEW_CODES and sample.share(_PROSE) > 0.5:
        return Verdict(None, "free text: whole sentences")
    return Verdict("category", "words that recur")


def can_be(kind: Kind, sample: Sample) -> bool:
    """Whether most values can be read as `kind`, which someone else has chosen for them."""
    if kind == "category" or among(sample.texts, NO_AMOUNT).all():
        return True
    if kind == "number":
        only_infinite = not len(sample.amounts) and sample.share(r"(?i)^[-+]?inf") == 1
        return only_infinite or holds_numbers(sample) or _number_share(sample) >= 0.5
    return sample.readable_share(np.fmax(sample.dates.days, counted_days(sample.texts))) >= 0.5


def holds_numbers(sample: Sample) -> bool:
    share, amounts = _number_share(sample), len(sample.amounts)
    if amounts > TINY:
        return share >= READABLE or sample.numbers.unreadable.sum() <= STAND_INS
    strays = sample.counts[sample.numbers.unreadable]
    recurs = share < 1 and strays.max(initial=0) > max(1, REPEATED_ANSWER * sample.filled)
    return share >= READABLE and not recurs


def is_coded(sample: Sample) -> bool:
    """Whether the values look like C-0017, 00042 or a UUID."""
    coded = sample.share(r"^[\pL\d_/#:-]*\d[\pL\d_/#:-]*$|^\pL+ \d+$|^[A-Z]{4,}$") >= READABLE
    if not coded or _holds_dates(sample):
        return False
    return _is_digit_code(sample) or not holds_numbers(sample)


def distinct_share(sample: Sample, cells: Cells) -> float:
    """Distinct values per filled row. A sample overstates it, so a doubtful column is counted."""
    if sample.is_whole_column or not 0.5 < sample.uniqueness < SURELY_UNIQUE:
        return sample.uniqueness
    return min(sample.uniqueness, len(cells.unique()) / len(cells))


def _is_near_unique(sample: Sample, cells: Cells, share: float) -> bool:
    return sample.distinct > FEW_LEVELS and distinct_share(sample, cells) > share


def _number_share(sample: Sample) -> float:
    return sample.readable_share(sample.numbers.values)


def _holds_dates(sample: Sample) -> bool:
    if _number_share(sample) < READABLE:
        if not sample.share(r"\d"):
            return False
        # Stand-ins such as 9999-12-31 are unreadable, but they are spelled as dates.
        return (
            max(sample.readable_share(sample.dates.days), sample.share(r"^\d{4}-\d\d-\d\d")) >= 0.6
        )
    if sample.name.is_date:
        days = np.fmax(sample.dates.days, counted_days(sample.texts))
        return sample.readable_share(days) >= READABLE
    compact = sample.distinct > TINY and 19e6 < sample.amounts[0] < sample.amounts[-1] < 21e6
    return compact and not sample.name.is_measure and not sample.dates.unreadable.any()


def _is_digit_code(sample: Sample) -> bool:
    if not sample.is_text or sample.name.is_measure:
        return False
    padded = sample.share(r"^0\d+$") > 0.05 and sample.share(r"^\d+$") >= READABLE
    return padded or sample.share(_LONG_NUMBER) >= READABLE


def _identifier_reason(sample: Sample, cells: Cells) -> str | None:
    name = sample.name
    if name.id_rank > 1 and sample.distinct > min(FEW_LEVELS, sample.filled / 2):
        return "a second identifier"
    if (
        name.id_rank
        and _is_near_unique(sample, cells, 0.5)
        and not sample.share(r"^\d+\.\d*[1-9]$")
    ):
        return "a second identifier"
    if name.is_index and _is_row_index(sample, len(cells)):
        return "a saved row index"
    if _counts_rows(sample, cells):
        return "a running number"
    return None


def _is_row_index(sample: Sample, rows: int) -> bool:
    """An index keeps gaps where rows were filtered out, and restarts where files were joined."""
    if sample.share(r"^\d+$") < 1 or sample.uniqueness < 0.3:
        return False
    ascends = bool((np.diff(sample.numbers.values) > 0).all())
    return ascends or sample.uniqueness == 1 or sample.amounts[-1] < rows


def _counts_rows(sample: Sample, cells: Cells) -> bool:
    """Whether the values are consecutive whole numbers, one for each row."""
    amounts = sample.amounts
    if sample.name.is_measure or not TINY <= len(amounts) == sample.filled:
        return False
    span = amounts[-1] - amounts[0] + 1
    is_dense = span == len(amounts) if sample.is_whole_column else 0.99 < span / len(cells) <= 1
    return bool(is_dense and (amounts % 1 == 0).all())


def _number_or_code(sample: Sample, cells: Cells) -> Verdict:
    """Only the name and the count of values decide, so a change of units changes nothing."""
    name, amounts = sample.name, len(sample.amounts)
    if _is_digit_code(sample):
        if _is_near_unique(sample, cells, 0.5):
            return Verdict(None, "an identifier: nearly every row has its own")
        return Verdict("category", "codes written in digits")
    if amounts <= 2 and not name.is_measure:
        return Verdict("category", "a flag with two values")
    labels = name.id_rank > 0 or name.last in ("code", "cd")
    if labels and sample.share(r"^\d+$") == 1 and _is_near_unique(sample, cells, 0.5):
        return Verdict(None, "an identifier: nearly every row has its own")
    if (
        name.is_code
        and (amounts <= FEW_CODES or labels)
        and not _is_near_unique(sample, cells, 0.5)
    ):
        return Verdict("category", "codes, going by the column's name")
    return Verdict("number", "numbers")
