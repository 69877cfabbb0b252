"""Text files whose columns are lined up with spaces, as consoles and reports print them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation_pipeline.ingest.cells import flags
from segmentation_pipeline.ingest.formats import limits
from segmentation_pipeline.ingest.formats.gutters import cuts_between, find_spans
from segmentation_pipeline.ingest.formats.header import (
    HEAD_ROWS,
    MOSTLY_NAMED,
    PERIOD,
    VALUE,
    is_row_count,
    is_rule,
)
from segmentation_pipeline.ingest.formats.header_rows import read_header
from segmentation_pipeline.ingest.formats.raw_table import (
    FOOTER_ROWS,
    BadRow,
    RawTable,
    headed_table,
)

TITLE_LINES = 12  # a printed report's heading is a few lines
MAX_WIDTH = 40_000  # the widest table, with 20 places for each column
FITTING_SHARE = 0.9  # with fewer lines that keep to the columns, the spaces are chance
_BLOCK = 1 << 24  # places counted at a time

# Programs pad to a count of letters, of screen cells or of bytes. A filler after each letter that
# counts for more makes a place on the line the same for all three.
_FILLER = "\x01"
_WIDE = (
    r"[\x{1100}-\x{115f}\x{2e80}-\x{a4cf}\x{ac00}-\x{d7a3}\x{f900}-\x{faff}\x{fe30}-\x{fe6f}"
    r"\x{ff00}-\x{ff60}\x{ffe0}-\x{ffe6}\x{1f300}-\x{1faff}]"
)
_MEASURES = (
    (),
    (_WIDE,),
    (r"[^\x00-\x7f]", r"[^\x00-\x{7ff}]", r"[^\x00-\x{ffff}]"),
)


@dataclass(frozen=True)
class _Layout:
    header: int  # its line
    measure: Sequence[str]
    columns: int
    fitting: float  # the share of lines


def read_aligned(
    name: str, text: pa.Buffer, opening: str, delimiter: str | None
) -> RawTable | None:
    """None unless the file is such a table. `delimiter` is one that splits many of its lines."""
    layout = _find_layout(opening.split("\n", HEAD_ROWS)[:-1], delimiter)
    if not layout:
        return None
    ends = pa.py_buffer(np.array([0, text.size], np.int64))
    whole = pa.Array.from_buffers(pa.large_string(), 1, [None, ends, text])
    lines = _measured(pc.split_pattern(whole, "\n").values[layout.header :], layout.measure)
    limits.check_shape(name, len(lines), layout.columns)
    limits.check_expansion(name, text.size, len(lines) * len(lines[0].as_py()))
    kept = _table_lines(lines)
    cuts = _cuts(lines, kept)
    lines, rows = lines.filter(kept), np.flatnonzero(kept) + layout.header + 1
    columns = [
        _unpadded(pc.utf8_slice_codeunits(lines, start, end))
        for start, end in pairwise([0, *(cut + 1 for cut in cuts), limits.MAX_ROW_BYTES])
    ]
    fits = _fitting(lines, cuts)
    bad_rows = []
    if not fits.all():
        notes = ~fits & (np.arange(len(fits)) >= len(fits) - _lines_apart(kept))
        columns, fits = _with_overflowing(columns, lines, fits)
        fits &= ~notes
        bad_rows = [BadRow(int(row), "does not keep to the columns") for row in rows[~fits]]
        columns, rows = [cells.filter(fits) for cells in columns], rows[fits]
    head = list(zip(*(cells[:HEAD_ROWS].to_pylist() for cells in columns), strict=True))
    header = read_header(name, [*[()] * layout.header, *head])
    start = header.end - layout.header
    body = [pa.chunked_array([cells[start:]]) for cells in columns]
    table = headed_table(name, header, body, rows[start:])
    return replace(table, bad_rows=[*bad_rows, *table.bad_rows])


def _find_layout(head: Sequence[str], delimiter: str | None) -> _Layout | None:
    """The first line that names about as many columns as any, and the measure that they keep to."""
    written = [at for at, line in enumerate(head) if line.strip() and not is_rule(line)]
    tops = [at for at in written[:-1][:TITLE_LINES] if _may_be_names(head, at)] or written[:1]
    if delimiter:
        # A delimiter in a line of names is the file's. In values it may be a decimal comma.
        split = [at for at in tops if delimiter in head[at] and not re.search(r"\w  +\w", head[at])]
        usual = np.median([head[at].count(delimiter) for at in written]) if written else 0
        steady = {
            at
            for at, after in pairwise(written)
            if min(head[at].count(delimiter), head[after].count(delimiter)) >= usual
        }
        end = min(steady.intersection(split), default=len(head))
        if end < len(head) and not any(at < end and "  " in head[at].strip() for at in tops):
            return None
        tops = [at for at in tops if at < end and (delimiter == "," or delimiter not in head[at])]
    measures = _MEASURES[:1] if all(line.isascii() for line in head) else _MEASURES
    layouts = []
    for at in tops:
        if len(head[at]) <= MAX_WIDTH and " " in head[at].strip():
            found = [_try_layout(head, at, measure) for measure in measures]
            best = max(found, key=lambda layout: (layout.columns, layout.fitting))
            if best.columns > 1:
                layouts.append(best)
    most = max((layout.columns for layout in layouts), default=0)
    wide = [layout for layout in layouts if layout.columns >= MOSTLY_NAMED * most]
    # A title stands apart, and a header directly above its rule or its first row.
    close = [layout for layout in wide if "".join(head[layout.header + 1 :][:1]).strip()]
    return next(iter(close or wide), None)


def _may_be_names(head: Sequence[str], at: int) -> bool:
    """False for a line of numbers, or of words that all come again in other lines."""
    words = head[at].split()
    others = (line for line in head if line != head[at])
    if not set(words).difference(*map(str.split, others)):
        return False
    values = [word for word in words if VALUE.fullmatch(word) and not PERIOD.fullmatch(word)]
    return len(values) <= (1 - MOSTLY_NAMED) * len(words)


def _try_layout(head: Sequence[str], at: int, measure: Sequence[str]) -> _Layout:
    lines = _measured(pa.array(head[at:], pa.large_string()), measure)
    kept = _table_lines(lines)
    if kept.sum() < 2:
        return _Layout(at, measure, 0, 0)
    cuts, header = _cuts(lines, kept), lines[0].as_py()
    names = [header[start:end].strip() for start, end in pairwise([0, *cuts, None])]
    fitting = float(_fitting(lines.filter(kept), cuts).mean())
    is_table = all(names[1:]) and fitting >= FITTING_SHARE
    return _Layout(at, measure, len(names) if is_table else 0, fitting)


def _measured(lines: pa.Array, measure: Sequence[str]) -> pa.Array:
    for letters in measure:
        lines = pc.replace_substring_regex(lines, letters, r"\0" + _FILLER)
    return lines


def _unpadded(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(pc.replace_substring(cells, _FILLER, ""))


def _table_lines(lines: pa.Array) -> np.ndarray:
    """Which lines are the header or rows, and not blanks, rules or a console's closing words."""
    kept = flags(pc.match_substring_regex(lines, r"[^-=+\s\x1a\x{2500}-\x{257f}]")).copy()
    last = np.flatnonzero(kept)[1:][-FOOTER_ROWS:].tolist()
    closing = next((at for at in last if is_row_count(lines[at].as_py())), len(kept))
    kept[closing:] = False
    return kept


def _lines_apart(kept: np.ndarray) -> int:
    """How many last lines stand apart from the table, as notes do, which keep to no columns."""
    places = np.flatnonzero(kept)
    ending = kept[: places[-1] + 1][-FOOTER_ROWS:]
    return int(np.argmin(ending[::-1])) if len(places) > 2 * FOOTER_ROWS else 0


def _cuts(lines: pa.Array, kept: np.ndarray) -> list[int]:
    """The places at which the columns part. A rule in as many pieces as columns shows them."""
    header, under = lines[0].as_py(), lines[1].as_py()
    pieces = list(re.finditer(r"\S+", under)) if is_rule(under) else []
    if len(pieces) > 1:
        return [piece.start() - 1 for piece in pieces[1:]]
    body = lines.filter(kept)[1:]
    body = body[: len(body) - _lines_apart(kept)]
    sample = body[:HEAD_ROWS].to_pylist()
    width = max(len(header), min(MAX_WIDTH, max(map(len, sample))))
    counts = _count_characters(body, width)
    return cuts_between(find_spans(header, counts, len(body), sample), counts)


def _count_characters(lines: pa.Array, width: int) -> np.ndarray:
    """(width,): how many lines have something other than a space at each place."""
    counts, step = np.zeros(width, np.int64), _BLOCK // width
    for start in range(0, len(lines), step):
        block = pc.utf8_slice_codeunits(lines[start : start + step], 0, width)
        block = pc.ascii_rpad(pc.replace_substring_regex(block, r"[^\x00-\x7f]", "x"), width)
        places = np.frombuffer(block.buffers()[2], np.uint8, len(block) * width)
        counts += (places.reshape(-1, width) != ord(" ")).sum(axis=0)
    return counts


def _fitting(lines: pa.Array, cuts: Sequence[int]) -> np.ndarray:
    fits = np.ones(len(lines), dtype=bool)
    for cut in cuts:
        place = pc.utf8_slice_codeunits(lines, cut, cut + 1)
        fits &= flags(pc.is_in(place, pa.array(["", " "], lines.type)))
    return fits


def _with_overflowing(
    columns: Sequence[pa.Array], lines: pa.Array, fits: np.ndarray
) -> tuple[list[pa.Array], np.ndarray]:
    """Read the lines that a wide value has pushed along, where their spaces leave no doubt."""
    for gap in (" {2,}", " +"):
        rest = np.flatnonzero(~fits)
        fields = pc.split_pattern_regex(_unpadded(lines.take(rest)), gap)
        whole = flags(pc.equal(pc.list_value_length(fields), len(columns)))
        mended = np.zeros(len(fits), dtype=bool)
        mended[rest[whole]] = True
        columns = [
            pc.replace_with_mask(cells, mended, pc.list_element(fields.filter(whole), at))
            for at, cells in enumerate(columns)
        ]
        fits = fits | mended
    return list(columns), fits
