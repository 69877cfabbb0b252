"""Numbers as people write them: 1,234.50, 1.234,50 €, (12), 45%."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation_pipeline.ingest.cells import (
    NO_AMOUNT,
    Cells,
    among,
    distinct,
    is_number,
    is_text,
    matches,
)

Mark = Literal[".", ","]

LARGEST = 1e150  # the square of anything larger overflows, so it is as good as infinite
_PLAIN = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
_SYMBOLS = (
    r"(?:US|AU|CA|NZ|HK|[ACRS])?\p{Sc}|%|USD|EUR|GBP|CHF|JPY|CNY|INR|AUD|CAD|BRL|MXN|SEK|NOK|DKK|PLN"
    r"|zł|Kč|kr\.?|Rs\.?"
)
_UNIT = r"^[-+]?\d[\d.,]* (?P<unit>[\pL°][\pL/²³.]{0,9})$"
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_WRITTEN_WITH = {
    ".": r"^[-+]?(\d+\.?\d*|\.\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?)([eE][-+]?\d+)?$",
    ",": r"^[-+]?(\d+,?\d*|,\d+|[1-9]\d{0,2}(\.\d{3})+(,\d*)?)([eE][-+]?\d+)?$",
}
_REWRITES = (
    (r"[\x{2212}\x{2013}]", "-"),
    (rf"^([-+(]?) ?(?:{_SYMBOLS}) ?", r"\1"),
    (rf" ?(?:{_SYMBOLS})(\)?)$", r"\1"),
    (r"^\((.*)\)$|^([\d.,]+)-$", r"-\1\2"),
    *[(r"(\d)[ '\x{2019}](\d{3})\b", r"\1\2")] * 2,  # twice, since groups share their digits
)


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray  # NaN where missing or unreadable
    unreadable: np.ndarray  # filled, but not with a finite number
    mark: Mark | None = None  # the decimal mark, where the values show it
    doubtful: str | None = None  # a value, such as 1.234, that was read without knowing the mark


def read_numbers(cells: Cells, mark: Mark | None, comma_separated: bool) -> Numbers:
    """A column's numbers. `mark` decides only what the column's own values leave open."""
    if is_number(cells):
        return _finite(cells.cast(pa.float64(), safe=False).to_numpy())
    if is_text(cells) and (plain := _plain_numbers(cells)):
        return plain
    found = distinct(cells)
    read = parse_numbers(found.texts, mark, comma_separated)
    return Numbers(read.values[found.codes], read.unreadable[found.codes], read.mark, read.doubtful)


def parse_numbers(
    texts: pa.Array, mark: Mark | None = None, comma_separated: bool = False
) -> Numbers:
    filled = ~among(texts, NO_AMOUNT)
    plain = matches(texts, _PLAIN)
    dressed = filled & ~plain
    bare = texts
    if dressed.any():
        bare = pc.replace_with_mask(texts, dressed, _undress(texts.filter(dressed), plain.sum()))
    either = matches(bare, _EITHER)
    with_point, with_comma = plain, plain & ~matches(bare, r"\.")
    if dressed.any():
        with_point = plain | matches(bare, _WRITTEN_WITH["."])
        with_comma = matches(bare, _WRITTEN_WITH[","])
    with_comma = with_comma | either
    points, commas = (with_point & ~with_comma).sum(), (with_comma & ~with_point).sum()
    shown: Mark | None = "." if points > commas else "," if commas > points else None

    doubtful = None
    if either.any() and not (shown or mark):
        # A file separated by commas has decimal points, unless 987 beside 1.234 says otherwise.
        has_wholes = (with_point & ~either & ~matches(bare, "^0$")).any()
        grouped = has_wholes and (either & matches(bare, r"\.")).any()
        dollars = matches(texts.filter(either), r"^-?[$£].*,").all()
        if not dollars and (grouped or not comma_separated):
            doubtful = bare.filter(either)[0].as_py()
    by_comma = with_comma & (~with_point | (either & ((shown or mark) == ",")))
    if dressed.any() or by_comma.any():
        swapped = pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", ".")
        bare = pc.if_else(by_comma, swapped, pc.replace_substring(bare, ",", ""))
    readable = with_point | with_comma
    values = np.full(len(texts), np.nan)
    values[readable] = bare.filter(readable).cast(pa.float64()).to_numpy()
    finite = _finite(values)
    return Numbers(finite.values, finite.unreadable | (filled & ~readable), shown, doubtful)


def _plain_numbers(cells: Cells) -> Numbers | None:
    """The quick way, for a column that a program wrote: no pattern is matched on each cell."""
    if pa.types.is_dictionary(cells.type):
        return None
    blanks = pa.array(["", " ", "NA", "N/A", "NULL", "null", "None", "?", "\\N"], cells.type)
    try:
        numbers = [
            pc.if_else(blank, None, chunk) if blank.true_count else chunk
            for chunk in cells.chunks
            for blank in [pc.is_in(chunk, blanks)]
        ]
        values = pa.chunked_array(numbers, cells.type).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    first = parse_numbers(distinct(cells[:200]).texts)
    if first.mark or not pc.any(pc.match_substring(cells, ".")).as_py():
        return _finite(values)
    return None


def _undress(texts: pa.Array, plain_beside: int) -> pa.Array:
    """Without currency, percent, grouping spaces and a unit that the whole column shares."""
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.utf8_normalize(texts, "NFKC")
    for pattern, replacement in _REWRITES:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    units = pc.extract_regex(texts, _UNIT).drop_null().field("unit")
    if len(units) > plain_beside and len(units.unique()) == 1:
        texts = pc.replace_substring(texts, " " + units[0].as_py(), "")
    return texts


def _finite(values: np.ndarray) -> Numbers:
    infinite = (values > LARGEST) | (values < -LARGEST)
    return Numbers(np.where(infinite, np.nan, values) if infinite.any() else values, infinite)
