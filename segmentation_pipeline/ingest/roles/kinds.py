"""Whether a column holds numbers, categories or dates, or nothing to segment on."""

import numpy as np

from segmentation_pipeline.columns import Kind, Reason
from segmentation_pipeline.headers.name import Key
from segmentation_pipeline.ingest.cells import NO_AMOUNT, Cells, among, is_plain
from segmentation_pipeline.ingest.roles.sample import READABLE, TINY, ColumnSample
from segmentation_pipeline.ingest.values.dates import counted_days

NEAR_UNIQUE = 0.8  # distinct values per row from which text labels rows instead of grouping them
FEW_LEVELS = 10  # so few different words are a category, however small the file
FEW_CODES = 60  # a country's states or a year's weeks; more numbers than this measure something
STAND_INS = 3  # so few different words among many numbers stand for "missing"
REPEATED_ANSWER = 0.02  # an answer such as "3+" that is this common is no slip
SURELY_UNIQUE = 0.999  # a sample this unique leaves no room for levels that repeat
_LONG_NUMBER = r"^\d{15,}$"  # more digits than any amount has, or than a double can hold
_PROSE = r"^(\S+\s+){7}"


Inferred = tuple[Kind | None, Reason]  # no kind: ignored


def infer_kind(sample: ColumnSample, cells: Cells) -> Inferred:
    if not is_plain(cells):
        return None, Reason.NESTED
    if not sample.filled:
        return None, Reason.EMPTY
    if reason := _identifier_reason(sample, cells):
        return None, reason
    if sample.holds_dates:
        return "date", Reason.DATES
    if is_worded_number(sample):
        return "number", Reason.NUMBERS
    if holds_numbers(sample):
        return _number_or_code(sample, cells)
    if sample.holds_lists:
        return "category", Reason.LIST
    if _is_near_unique(sample, cells, NEAR_UNIQUE if sample.distinct <= FEW_CODES else 0.5):
        return None, Reason.IDENTIFIER if is_coded(sample) else Reason.FREE_TEXT
    if sample.distinct > FEW_CODES and sample.share(_PROSE) > 0.5:
        return None, Reason.FREE_TEXT
    return "category", Reason.WORDS


def is_worded_number(sample: ColumnSample) -> bool:
    """Whether it is a scale of numbers, some of which have words beside them."""
    words, bare = len(sample.worded), len(sample.amounts)
    return (
        sample.is_text
        and 0 < words <= STAND_INS
        and words + 1 >= sample.numbers.unreadable.sum()
        and bare >= words
    )


def can_be(kind: Kind, sample: ColumnSample) -> bool:
    """Whether most values can be read as `kind`, which someone else has chosen for them."""
    if kind == "category" or among(sample.texts, NO_AMOUNT).all():
        return True
    if kind == "number":
        only_infinite = not len(sample.amounts) and sample.share(r"(?i)^[-+]?inf") == 1
        return (
            only_infinite
            or is_worded_number(sample)
            or holds_numbers(sample)
            or sample.number_share >= 0.5
        )
    return sample.readable_share(np.fmax(sample.dates.days, counted_days(sample.texts))) >= 0.5


def holds_numbers(sample: ColumnSample) -> bool:
    share, amounts = sample.number_share, len(sample.amounts)
    if amounts > TINY:
        return share >= READABLE or sample.numbers.unreadable.sum() <= STAND_INS
    strays = sample.counts[sample.numbers.unreadable]
    recurs = share < 1 and strays.max(initial=0) > max(1, REPEATED_ANSWER * sample.filled)
    return share >= READABLE and not recurs


def is_coded(sample: ColumnSample) -> bool:
    """Whether the values look like C-0017, 00042 or a UUID."""
    coded = sample.share(r"^[\pL\d_/#:-]*\d[\pL\d_/#:-]*$|^\pL+ \d+$|^[A-Z]{4,}$") >= READABLE
    if not coded or sample.holds_dates:
        return False
    return _is_digit_code(sample) or not holds_numbers(sample)


def distinct_share(sample: ColumnSample, cells: Cells) -> float:
    """Distinct values per filled row. A sample overstates it, so a doubtful column is counted."""
    if sample.is_whole_column or not 0.5 < sample.uniqueness < SURELY_UNIQUE:
        return sample.uniqueness
    return min(sample.uniqueness, len(cells.unique()) / len(cells))


def _is_near_unique(sample: ColumnSample, cells: Cells, share: float) -> bool:
    return sample.distinct > FEW_LEVELS and distinct_share(sample, cells) > share


def _is_digit_code(sample: ColumnSample) -> bool:
    if not sample.is_text or sample.name.is_measure:
        return False
    padded = sample.share(r"^0\d+$") > 0.05 and sample.share(r"^\d+$") >= READABLE
    return padded or sample.share(_LONG_NUMBER) >= READABLE


def _identifier_reason(sample: ColumnSample, cells: Cells) -> Reason | None:
    name = sample.name
    if name.key >= Key.PLAIN and sample.distinct > min(FEW_LEVELS, sample.filled / 2):
        return Reason.IDENTIFIER
    if name.key and _is_near_unique(sample, cells, 0.5) and not sample.share(r"^\d+\.\d*[1-9]$"):
        return Reason.IDENTIFIER
    if name.is_index and _is_row_index(sample, len(cells)):
        return Reason.ROW_NUMBER
    if _counts_rows(sample, cells):
        return Reason.ROW_NUMBER
    return None


def _is_row_index(sample: ColumnSample, rows: int) -> bool:
    """An index keeps gaps where rows were filtered out, and restarts where files were joined."""
    if sample.share(r"^\d+$") < 1 or sample.uniqueness < 0.3:
        return False
    ascends = bool((np.diff(sample.numbers.values) > 0).all())
    return ascends or sample.uniqueness == 1 or sample.amounts[-1] < rows


def _counts_rows(sample: ColumnSample, cells: Cells) -> bool:
    """Whether the values are consecutive whole numbers, one for each row."""
    amounts = sample.amounts
    if sample.name.is_measure or not TINY <= len(amounts) == sample.filled:
        return False
    span = amounts[-1] - amounts[0] + 1
    is_dense = span == len(amounts) if sample.is_whole_column else 0.99 < span / len(cells) <= 1
    return bool(is_dense and (amounts % 1 == 0).all())


def _number_or_code(sample: ColumnSample, cells: Cells) -> Inferred:
    """Only the name and the count of values decide, so a change of units changes nothing."""
    name, amounts = sample.name, len(sample.amounts)
    if _is_digit_code(sample):
        if _is_near_unique(sample, cells, 0.5):
            return None, Reason.IDENTIFIER
        return "category", Reason.CODES
    if amounts <= 2 and not name.is_measure:
        return "category", Reason.FLAG
    labels = bool(name.key) or name.last in ("code", "cd")
    if labels and sample.share(r"^\d+$") == 1 and _is_near_unique(sample, cells, 0.5):
        return None, Reason.IDENTIFIER
    if (
        name.is_code
        and (amounts <= FEW_CODES or labels)
        and not _is_near_unique(sample, cells, 0.5)
    ):
        return "category", Reason.CODES
    return "number", Reason.NUMBERS
