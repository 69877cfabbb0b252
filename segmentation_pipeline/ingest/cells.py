"""A column's cells as they were stored: text, numbers or dates, in Arrow arrays."""

import datetime as dt
import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Cells: TypeAlias = pa.ChunkedArray

MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "nat", "null", "(null)", "<null>", "<na>", "\\n", "?", "."),
    *("-", "--", "\u2013", "\u2014", "(blank)", "#n/a", "#null!", "#value!", "#div/0!", "#ref!"),
    *("#name?", "#num!"),
)
# Among numbers or dates these mean missing. Among words they are answers.
_NO_ANSWER = (
    "don't know, don\u2019t know, dont know, not sure, refused, no answer, not applicable, "
    "prefer not to say, weiß nicht, keine angabe, ne sait pas, je ne sais pas, no sabe, no sé, "
    "não sei, non so, weet niet, nie wiem, не знаю, 不知道, わからない"
)
NO_AMOUNT = (*MISSING, "none", "nil", "unknown", "missing", *_NO_ANSWER.split(", "))
PLAINLY = 5  # different values; fewer that are written another way may be slips of the hand
SLIP_SHARE = 0.01  # so few values written the other way are slips, and more are a mixture
_LARGEST_WHOLE = 2.0**63
_EXACT_WHOLE = 2.0**53  # from here up, a double stands for several whole numbers


@dataclass(frozen=True)
class Distinct:
    """A column as its distinct texts, so that each is worked on once however often it recurs."""

    texts: pa.Array  # without padding; a null cell is ""
    codes: np.ndarray  # (rows,) positions in `texts`

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.texts))


def is_text(cells: Cells) -> bool:
    return cells.type in (pa.string(), pa.large_string()) or pa.types.is_dictionary(cells.type)


def is_number(cells: Cells) -> bool:
    return pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)


def is_plain(cells: Cells) -> bool:
    """False for lists, structures, bytes and the like, which say nothing that can be clustered."""
    return is_text(cells) or is_number(cells) or pa.types.is_date32(cells.type)


def is_text_list(cells: Cells) -> bool:
    if not isinstance(cells.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        return False
    item = cells.type.value_type
    item = item.value_type if pa.types.is_dictionary(item) else item
    return item in (pa.string(), pa.large_string(), pa.string_view())


def simplify(cells: Cells) -> Cells:
    """Any Arrow column as text, integers, doubles or dates, where it can be one of them."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        if kind.value_type in (pa.string(), pa.large_string()):
            return cells.cast(pa.dictionary(pa.int32(), kind.value_type))
        return simplify(cells.cast(kind.value_type))
    if pa.types.is_timestamp(kind):
        return (pc.local_timestamp(cells) if kind.tz else cells).cast(pa.date32(), safe=False)
    if pa.types.is_date64(kind):
        return cells.cast(pa.date32(), safe=False)
    if pa.types.is_duration(kind):
        per_day = np.timedelta64(1, "D") / np.timedelta64(1, kind.unit)
        return pc.divide(cells.cast(pa.int64()).cast(pa.float64(), safe=False), per_day)
    if pa.types.is_decimal(kind):
        return _from_decimals(cells)
    if is_text_list(cells):
        return pa.chunked_array(map(_json_arrays, cells.chunks), pa.large_string())
    if pa.types.is_floating(kind):
        return cells.cast(pa.float64())
    if kind in (pa.bool_(), pa.null(), pa.string_view()):
        return cells.cast(pa.string())
    if isinstance(kind, pa.UuidType):
        return from_objects(cells.to_pylist())
    return cells


def _from_decimals(cells: Cells) -> Cells:
    """Through text, which keeps cents exact. Long ids stay text, which keeps them whole."""
    texts = cells.cast(pa.string())
    if cells.type.scale <= 0:
        return texts
    numbers = texts.cast(pa.float64())
    if (pc.max(pc.abs(numbers)).as_py() or 0) < _EXACT_WHOLE:
        return numbers
    whole = pc.replace_substring_regex(texts, r"\.0+$|^(0)E-\d+$", r"\1")
    return numbers if pc.any(pc.match_substring(whole, ".")).as_py() else whole


def _json_arrays(lists: pa.Array) -> pa.Array:
    """Lists of words as text such as ["a", "b"], which is how a CSV export holds them."""
    text = pa.large_string()
    words = pc.list_flatten(lists).cast(text)
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    owners = np.repeat(np.arange(len(lists)), lengths)[flags(words.is_valid())]
    encoded = words.drop_null().dictionary_encode()
    quoted = [json.dumps(word, ensure_ascii=False) for word in encoded.dictionary.to_pylist()]
    offsets = np.searchsorted(owners, np.arange(len(lists) + 1))
    items = pa.LargeListArray.from_arrays(offsets, pa.array(quoted, text).take(encoded.indices))
    opening, comma, closing, nothing = (pa.scalar(mark, text) for mark in ("[", ", ", "]", ""))
    arrays = pc.binary_join_element_wise(opening, pc.binary_join(items, comma), closing, nothing)
    return pc.if_else(lists.is_valid(), arrays, None)


def from_objects(objects: Sequence[object]) -> Cells:
    """A column from a sheet or a frame, where each cell has a type of its own."""
    kinds = set(map(type, objects))
    if kinds & {list, dict, tuple, set, bytes, np.ndarray}:
        return pa.chunked_array([pa.nulls(len(objects), pa.binary())])
    words = {cell for cell in objects if isinstance(cell, str)}
    if kinds - {str, type(None)} == {float} and all(not word.strip() for word in words):
        numbers = [None if isinstance(cell, str) else cell for cell in objects]
        return pa.chunked_array([pa.array(numbers, pa.float64())])
    return pa.chunked_array([pa.array(map(object_text, objects), pa.string())])


def object_text(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, dt.date):
        return cell.isoformat()[:10]
    if isinstance(cell, dt.timedelta):
        cell = cell / dt.timedelta(days=1)
    if isinstance(cell, float | Decimal):
        text = str(cell).removesuffix(".0")
        # A fourth decimal shows that the point of a stored 1.234 is no thousands separator.
        return text + "0" if text[-4:-3] == "." else text
    return str(cell)


def as_text(cells: Cells | pa.Array) -> Cells | pa.Array:
    """Each cell without padding, a whole number without a fraction, and a missing one as ""."""
    if not pa.types.is_floating(cells.type):
        texts = cells.cast(pa.large_string())
        return pc.utf8_trim_whitespace(texts).fill_null("")
    whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), _LARGEST_WHOLE))
    integers = pc.if_else(whole, cells, None).cast(pa.int64(), safe=False)
    fractions = pc.if_else(pc.or_(whole, pc.is_nan(cells)), None, cells)
    texts = pc.coalesce(integers.cast(pa.large_string()), fractions.cast(pa.large_string()))
    return texts.fill_null("")


def distinct(cells: Cells) -> Distinct:
    encoded = cells if pa.types.is_dictionary(cells.type) else cells.dictionary_encode()
    merged = encoded.combine_chunks()
    texts = pa.concat_arrays([as_text(merged.dictionary), pa.array([""], pa.large_string())])
    return Distinct(texts, merged.indices.fill_null(len(texts) - 1).to_numpy())


def is_blank(cells: Cells) -> np.ndarray:
    if pa.types.is_dictionary(cells.type):
        found = distinct(cells)
        return among(found.texts, [""])[found.codes]
    if is_text(cells):
        return flags(pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).fill_null(True))
    return flags(cells.is_null(nan_is_null=True))


def among(texts: pa.Array, words: Sequence[str]) -> np.ndarray:
    """Which texts are one of the lower-case `words`, in any letter case."""
    return flags(pc.is_in(pc.ascii_lower(texts), pa.array(words, texts.type)))


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    # A class such as \pL is ten times quicker to compile for bytes than for all of Unicode.
    if r"\p" in pattern and pc.all(pc.string_is_ascii(texts)).as_py():
        texts = texts.cast(pa.large_binary())
    return flags(pc.match_substring_regex(texts, pattern))


def flags(mask: Cells | pa.Array) -> np.ndarray:
    return mask.to_numpy(zero_copy_only=False).astype(bool, copy=False)


def take(cells: Cells, rows: np.ndarray) -> Cells:
    """The cells at ascending `rows`. Arrow's own `take` would first copy the whole column."""
    starts = np.cumsum([0, *map(len, cells.chunks)])
    pieces = np.split(rows, np.searchsorted(rows, starts[1:-1]))
    taken = [
        chunk.take(piece - start)
        for chunk, piece, start in zip(cells.chunks, pieces, starts, strict=False)
        if len(piece)
    ]
    return pa.chunked_array(taken, cells.type)


def longest(cells: Cells) -> int:
    """The bytes in the largest cell of text."""
    if not is_text(cells):
        return 0
    parts = (getattr(chunk, "dictionary", chunk) for chunk in cells.chunks)
    return max((pc.max(pc.binary_length(part)).as_py() or 0 for part in parts), default=0)
