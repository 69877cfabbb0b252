"""A short, distinct name for each segment, from what sets it apart."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count, groupby

import numpy as np

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.interpretation.phrases import Phrase, phrase, shorten
from segmentation_pipeline.interpretation.trade_names import NEEDED, trade_names
from segmentation_pipeline.interpretation.traits import Contrast, SegmentTraits, find_traits

SHORT_NAME = 40  # fits a chart's legend and a card's heading on one line
LONGEST_NAME = 60  # allowed only to tell two segments apart
MOST_PHRASES = 3
LOOKALIKES = 0.25  # a name says enough once the others it fits are this share of the segment
STRONG_CONTRAST = 0.4  # a trait this marked is worth stating even where it is not needed
WHOLE_TABLE, NOTHING_SPECIAL = "All customers", "Typical customers"


def name_segments(
    customers: Customers, segment_ids: np.ndarray, used: Iterable[str], kept: Mapping[int, str]
) -> dict[int, str]:
    """A name for each id that is present. Those in `kept` are unchanged, and never reused."""
    if customers.from_orders and {*NEEDED} <= {*customers.values}:
        kept = trade_names(customers, segment_ids, kept)
    segments = find_traits(customers, segment_ids, used)
    ids = segments.sample.groups.ids.tolist()
    names, taken = dict(kept), {_meaning(name) for name in kept.values()}
    # The largest segments choose first, so they get the shortest names.
    for group in np.argsort(-segments.sample.population, kind="stable").tolist():
        if ids[group] not in names:
            name = next(n for n in _proposals(segments, group) if _meaning(n) not in taken)
            names[ids[group]] = name
            taken.add(_meaning(name))
    return {segment_id: names[segment_id] for segment_id in ids}


def _meaning(name: str) -> frozenset[frozenset[str]]:
    """Equal for names that differ only in case, or in the order of their phrases."""
    return frozenset(frozenset(part.split()) for part in name.casefold().split(","))


def _proposals(segments: SegmentTraits, group: int) -> Iterator[str]:
    """Endless names: the best one, then it with one more trait, then it with a number."""
    phrases = [phrase(trait, segments.customers) for trait in segments.traits[group]]
    if phrases:
        chosen = _enough(segments, group, phrases)
        best = _written(chosen)
        longer = [_written([*chosen, extra]) for extra in phrases if extra not in chosen]
    else:
        best, longer = NOTHING_SPECIAL if len(segments.traits) > 1 else WHOLE_TABLE, []
    yield shorten(best, LONGEST_NAME)
    yield from (name for name in longer if len(name) <= LONGEST_NAME)
    for number in count(2):
        suffix = f" ({number})"
        yield shorten(best, LONGEST_NAME - len(suffix)) + suffix


def _enough(segments: SegmentTraits, group: int, phrases: list[Phrase]) -> list[Phrase]:
    """The first phrase, and the later ones that fit and add something."""
    sample, traits = segments.sample, segments.traits[group]
    contrast, size = Contrast.of(sample, group), sample.population[group]
    chosen = phrases[:1]
    lookalikes = sample.weights * (sample.groups.index != group) * traits[0].holds
    for trait, extra in zip(traits[1:], phrases[1:], strict=True):
        remaining = lookalikes * trait.holds
        narrows = lookalikes.sum() > LOOKALIKES * size and remaining.sum() < lookalikes.sum() * (
            1 - LOOKALIKES
        )
        adds_colour = len(chosen) == 1 and contrast.gap(trait.holds) >= STRONG_CONTRAST
        fits = len(chosen) < MOST_PHRASES and len(_written([*chosen, extra])) <= SHORT_NAME
        if fits and extra not in chosen and (narrows or adds_colour):
            chosen.append(extra)
            lookalikes = remaining
    return chosen


def _written(phrases: list[Phrase]) -> str:
    """Phrases with one lead share it, as in "High fruit and wine, no children"."""
    leads = [item.lead for item in phrases]
    parts = []
    for lead, alike in groupby(
        sorted(phrases, key=lambda p: leads.index(p.lead)), lambda p: p.lead
    ):
        *first, last = [item.subject for item in alike]
        if lead:  # "online spend and store spend" needs its noun once
            first = [subject.removesuffix(" " + last.rpartition(" ")[2]) for subject in first]
        link = {"": ", ", "no": " or ", "not": " or "}.get(lead, " and ")
        parts.append(str(Phrase(lead, ", ".join(first) + link + last if first else last)))
    name = ", ".join(parts)
    # A word such as "iPhone" keeps its spelling.
    return name[:1].upper() + name[1:] if name.split(" ")[0].islower() else name
