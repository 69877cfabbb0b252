"""Which columns and levels a segment's name speaks of. Users' own names count as well."""

import re
from collections.abc import Callable, Collection, Iterable

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.headers.labels import labels_of, listed
from segmentation_pipeline.headers.name import Name
from segmentation_pipeline.prediction.drift import Histogram
from segmentation_pipeline.prediction.segmentation import Segmentation, Vanished
from segmentation_pipeline.spelling import NO, YES, level_key, level_keys

QUOTED = 12  # a name holds at least this many letters of a longer level


def words_only_of(histograms: Iterable[Histogram], chosen: Callable[[str], bool]) -> set[str]:
    """The levels and header words that the chosen columns have and no other."""
    theirs: set[str] = set()
    others: set[str] = set()
    histograms = list(histograms)
    labels = labels_of(tuple(sorted({each.column for each in histograms})))
    for each in histograms:
        # Names write a header out, and those of earlier releases quote it.
        header = {*Name(each.column).words, *map(str.casefold, labels[each.column].brief)}
        words = {*each.levels, *(word for word in header - listed("links") if len(word) > 2)}
        (theirs if chosen(each.column) else others).update(words)
    return theirs - others - {YES, NO}


def mention(name: str, words: str) -> str | None:
    """The place where `name` quotes `words`, as it spells them."""
    ending = r"(?!\w)" if len(words) <= QUOTED else r"\w*"
    found = re.search(rf"(?<!\w){re.escape(words[:QUOTED])}{ending}", name, re.IGNORECASE)
    return found[0] if found else None


def _keys(levels: Collection[str]) -> set[str]:
    return {*level_keys(levels), *map(level_key, levels)}


def vanished_levels(
    now: Segmentation, earlier: Iterable[Histogram], customers: Customers
) -> tuple[Vanished, ...]:
    """The levels that a name quotes and no customer has any more."""
    present = {
        column.name: _keys(customers.values[column.name].cat.categories)
        for column in customers.columns
        if column.kind == "category"
    }
    anywhere = set().union(*present.values())
    gone = {(h.column, level) for h in earlier if h.column in present for level in h.levels}
    return tuple(
        Vanished(segment.id, column, quoted)
        for column, level in sorted(gone)
        if level not in anywhere
        for segment, name in zip(now.segments, now.names, strict=True)
        if (quoted := mention(name, level))
    )
