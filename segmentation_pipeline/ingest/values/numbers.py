"""Numbers as people write them: 1,234.50, 1.234,50 €, (12), 45%."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation_pipeline.columns import Mark, Reading
from segmentation_pipeline.ingest.cells import (
    NO_AMOUNT,
    PLAINLY,
    SLIP_SHARE,
    Cells,
    among,
    distinct,
    is_number,
    is_text,
    matches,
)
from segmentation_pipeline.spelling import level_key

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
    mark: Mark | None = None  # the decimal mark, where the values show it or needed one
    lead: int = 0  # how many more values show that mark than the other
    has_decimals: bool = False  # some are written with that mark, be it only as 12.000
    unit: str | None = None
    doubtful: str | None = None  # a value, such as 1.234, that was read without knowing the mark
    symbols: tuple[str, ...] = ()  # the longest first


def read_numbers(
    cells: Cells,
    mark: Mark | None,
    comma_separated: bool,
    known: Reading | None,
    worded: Mapping[str, float],
) -> Numbers:
    """A column's numbers, read as `known`. Else `mark` decides what its own values leave open."""
    if is_number(cells):
        return finite_numbers(cells.cast(pa.float64(), safe=False).to_numpy())
    if is_text(cells) and (plain := _plain_numbers(cells, known)):
        return plain
    found = distinct(cells)
    read = parse_numbers(found.texts, mark, comma_separated, known)
    read = replace(read, symbols=_symbols(found.texts.filter(np.isfinite(read.values)), read.mark))
    for at in np.flatnonzero(read.unreadable).tolist() if worded else ():
        read.values[at] = worded.get(level_key(found.texts[at].as_py()), np.nan)
        read.unreadable[at] = np.isnan(read.values[at])
    return replace(read, values=read.values[found.codes], unreadable=read.unreadable[found.codes])


def _symbols(texts: pa.Array, mark: Mark | None) -> tuple[str, ...]:
    """What stands in readable cells beside their digits, their sign and their decimal mark."""
    shapes = pc.replace_substring_regex(texts, r"\d+(?:[eE][-+]?\d+)?", "0").unique()
    grouping = r"\." if mark == "," else ","
    pattern = rf"(?:Rs|kr)\.|[^\W\d]+|{grouping}|-$|[^\w.,+-]"
    found = {each for shape in shapes.to_pylist() for each in re.findall(pattern, shape)}
    return tuple(sorted(found, key=lambda each: (-len(each), each)))


def parse_numbers(
    texts: pa.Array,
    mark: Mark | None = None,
    comma_separated: bool = False,
    known: Reading | None = None,
) -> Numbers:
    filled = ~among(texts, NO_AMOUNT)
    plain = matches(texts, _PLAIN)
    dressed = filled & ~plain & matches(texts, r"\d|[^\x00-\x7f]")  # other digits are not ASCII
    bare, unit = texts, known.unit if known else None
    if dressed.any():
        undressed, unit = _undress(texts.filter(dressed), plain.sum(), known)
        bare = pc.replace_with_mask(texts, dressed, undressed)
    either = matches(bare, _EITHER)
    with_point, with_comma = plain, plain & ~matches(bare, r"\.")
    if dressed.any():
        with_point = plain | matches(bare, _WRITTEN_WITH["."])
        with_comma = matches(bare, _WRITTEN_WITH[","])
    with_comma = with_comma | either
    points, commas = (with_point & ~with_comma).sum(), (with_comma & ~with_point).sum()
    shown: Mark | None = "." if points > commas else "," if commas > points else None
    lead, settled, doubtful = int(abs(points - commas)), shown, None

    if either.any():
        dotted = matches(bare.filter(either), r"\.")
        if known and known.thousands and not shown and dotted.all() == dotted.any():
            settled = "," if dotted.all() else "."
        elif known and known.decimal:
            settled = known.decimal
            in_doubt = shown not in (None, settled) and lead > SLIP_SHARE * filled.sum()
            doubtful = bare.filter(either)[0].as_py() if in_doubt else None
        elif not (settled := shown or mark):
            # Between commas, decimals have points, unless 987 beside 1.234 says otherwise.
            settled = "."
            grouped = dotted.any() and (with_point & ~either & ~matches(bare, "^0$")).any()
            dollars = matches(texts.filter(either), r"^-?[$£].*,").all()
            if not dollars and (grouped or not comma_separated):
                doubtful = bare.filter(either)[0].as_py()
    has_decimals = bool(
        settled and (matches(bare, f"[{settled}]") & (with_point | with_comma)).any()
    )
    by_comma = with_comma & (~with_point | (either & (settled == ",")))
    if dressed.any() or by_comma.any():
        swapped = pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", ".")
        bare = pc.if_else(by_comma, swapped, pc.replace_substring(bare, ",", ""))
    readable = with_point | with_comma
    values = np.full(len(texts), np.nan)
    values[readable] = bare.filter(readable).cast(pa.float64()).to_numpy()
    finite = finite_numbers(values)
    unreadable = finite.unreadable | (filled & ~readable)
    return Numbers(finite.values, unreadable, settled, lead, has_decimals, unit, doubtful)


def _plain_numbers(cells: Cells, known: Reading | None) -> Numbers | None:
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
    unit = known.unit if known else None
    if not pc.any(pc.match_substring(cells, ".")).as_py():
        return replace(finite_numbers(values), unit=unit)
    if parse_numbers(distinct(cells[:200]).texts).lead and not (known and known.decimal == ","):
        return replace(finite_numbers(values), mark=".", has_decimals=True, unit=unit)
    return None


def _undress(
    texts: pa.Array, plain_beside: int, known: Reading | None
) -> tuple[pa.Array, str | None]:
    """Without currency, percent, grouping spaces and the column's unit; and that unit."""
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.utf8_normalize(texts, "NFKC")
    for pattern, replacement in _REWRITES:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    units, unit = pc.extract_regex(texts, _UNIT).drop_null().field("unit"), None
    if len(units) > max(plain_beside, PLAINLY if known else 0) and len(units.unique()) == 1:
        unit = units[0].as_py()
    unit = unit or (known.unit if known else None)
    return pc.replace_substring(texts, " " + unit, "") if unit else texts, unit


def finite_numbers(values: np.ndarray) -> Numbers:
    infinite = (values > LARGEST) | (values < -LARGEST)
    return Numbers(np.where(infinite, np.nan, values) if infinite.any() else values, infinite)
