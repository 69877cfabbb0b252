"""Where the columns of an aligned table part: at the places that are blank on nearly every line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from segmentation_pipeline.ingest.formats.header import VALUE

OVERFLOW_SHARE = 0.02  # so many lines may hold a value that is too wide for its column


@dataclass(frozen=True)
class Extent:
    """Places on the line that belong to one column."""

    start: int
    end: int
    named: bool
    filled: bool
    flush_right: bool  # its name and its values end at the same place


def find_spans(header: str, counts: np.ndarray, rows: int, sample: Sequence[str]) -> list[Extent]:
    """`counts` says how many of the `rows` lines have a character at each place."""
    named = np.array([letter != " " for letter in header.ljust(len(counts))])
    filled = counts > OVERFLOW_SHARE * rows
    spans = [
        Extent(a, b, any(named[a:b]), any(filled[a:b]), named[b - 1] and filled[b - 1])
        for a, b in _runs(named | filled)
    ]
    return _join_phrases(_join_strays(spans, sample), [header, *sample])


def cuts_between(spans: Sequence[Extent], counts: np.ndarray) -> list[int]:
    """A place in each gutter, in its widest stretch that the fewest lines touch."""
    cuts = []
    for left, right in pairwise(spans):
        gutter = counts[left.end : right.start]
        _, end = max(_runs(gutter == gutter.min()), key=lambda run: (run[1] - run[0], run[1]))
        cuts.append(left.end + end - 1)
    return cuts


def _runs(mask: np.ndarray) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _joined(left: Extent, right: Extent) -> Extent:
    named, filled = left.named or right.named, left.filled or right.filled
    return replace(right, start=left.start, named=named, filled=filled)


def _join_strays(spans: list[Extent], sample: Sequence[str]) -> list[Extent]:
    """A word of a name with nothing under it, or of a value with no name, joins a neighbour."""
    at = 0
    while at < len(spans):
        span = spans[at]
        is_index = not at and [line[: span.end].strip() for line in sample[:2]] == ["0", "1"]
        left = at > 0 and span.start - spans[at - 1].end == 1
        right = at + 1 < len(spans) and spans[at + 1].start - span.end == 1
        if (span.named and span.filled) or (is_index and not span.named) or not (left or right):
            at += 1
            continue
        if left and right:
            ahead = next((later for later in spans[at + 1 :] if later.named and later.filled), span)
            left = not (spans[at - 1].flush_right and ahead.flush_right)
        at -= left
        spans[at : at + 2] = [_joined(spans[at], spans[at + 1])]
    return spans


def _join_phrases(spans: list[Extent], lines: Sequence[str]) -> list[Extent]:
    """Among wider gutters, a space that is single on every line lies within names and values."""

    def is_inner(left: Extent, right: Extent) -> bool:
        pairs = [(line[left.start : left.end], line[right.start : right.end]) for line in lines]
        return (
            right.start - left.end == 1
            and all(re.search(r"\S \S", f"{a[-1:]} {b[:1]}") for a, b in pairs if (a + b).strip())
            and not any(VALUE.fullmatch(a) and VALUE.fullmatch(b) for a, b in pairs)
        )

    inner = [is_inner(left, right) for left, right in pairwise(spans)]
    others = [b.start - a.end for (a, b), i in zip(pairwise(spans), inner, strict=True) if not i]
    if min(others, default=1) > 1:
        for at in reversed(np.flatnonzero(inner).tolist()):
            spans[at : at + 2] = [_joined(spans[at], spans[at + 1])]
    return spans
