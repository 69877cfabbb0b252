"""A short, distinct name for each segment, from what sets it apart."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count, groupby

import numpy as np

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.headers.labels import capitalised
from segmentation_pipeline.interpretation.phrases import Phrase, Wording, briefly, shorten
from segmentation_pipeline.interpretation.trade_names import NEEDED, trade_names
from segmentation_pipeline.interpretation.traits import Contrast, SegmentTraits, Trait, find_traits

SHORT_NAME = 46  # fits a chart's legend and a card's heading on one line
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
    wording = Wording(segments.customers)
    ids = segments.sample.groups.ids.tolist()
    names, taken = dict(kept), {_meaning(name) for name in kept.values()}
    # The largest segments choose first, so they get the shortest names.
    for group in np.argsort(-segments.sample.population, kind="stable").tolist():
        if ids[group] not in names:
            proposals = _proposals(segments, group, wording)
            name = next(each for each in proposals if _meaning(each) not in taken)
            names[ids[group]] = name
            taken.add(_meaning(name))
    return {segment_id: names[segment_id] for segment_id in ids}


def _meaning(name: str) -> frozenset[frozenset[str]]:
    """Equal for names that differ only in case, or in the order of their phrases."""
    return frozenset(frozenset(part.split()) for part in name.casefold().split(","))


def _proposals(segments: SegmentTraits, group: int, wording: Wording) -> Iterator[str]:
    """Endless names: the best one, then it with one more trait, then it with a number."""
    phrases = [wording.phrase(trait) for trait in segments.traits[group]]
    if phrases:
        chosen = [wording.phrase(trait) for trait in naming_traits(segments, group, wording)]
        best = _written(chosen)
        longer = [_written([*chosen, extra]) for extra in phrases if extra not in chosen]
    else:
        best, longer = NOTHING_SPECIAL if len(segments.traits) > 1 else WHOLE_TABLE, []
    yield briefly(best, LONGEST_NAME)
    yield from (name for name in longer if len(name) <= LONGEST_NAME)
    for number in count(2):
        suffix = f" ({number})"
        room = LONGEST_NAME - len(suffix)
        yield shorten(briefly(best, room), room) + suffix


def naming_traits(segments: SegmentTraits, group: int, wording: Wording) -> list[Trait]:
    """The first trait, and the later ones that fit in a name and add something."""
    sample, traits = segments.sample, segments.traits[group]
    if not traits:
        return []
    contrast, size = Contrast.of(sample, group), sample.population[group]
    named, chosen = traits[:1], [wording.phrase(traits[0])]
    lookalikes = sample.weights * (sample.groups.index != group) * traits[0].holds
    for trait in traits[1:]:
        extra, remaining = wording.phrase(trait), lookalikes * trait.holds
        narrows = lookalikes.sum() > LOOKALIKES * size and remaining.sum() < lookalikes.sum() * (
            1 - LOOKALIKES
        )
        adds_colour = len(chosen) == 1 and contrast.gap(trait.holds) >= STRONG_CONTRAST
        fits = len(chosen) < MOST_PHRASES and len(_written([*chosen, extra])) <= SHORT_NAME
        if fits and extra not in chosen and (narrows or adds_colour):
            chosen.append(extra)
            named.append(trait)
            lookalikes = remaining
    return named


def _written(phrases: list[Phrase]) -> str:
    """Phrases with one lead share it, as in "High fruit and wine, no children"."""
    leads = [item.lead for item in phrases]
    if "" in leads:  # in "no golf, tennis" the "no" would seem to cover both
        leads.sort(key=lambda lead: lead in ("no", "not", "no to"))
    parts, ordered = [], sorted(phrases, key=lambda item: leads.index(item.lead))
    for lead, alike in groupby(ordered, lambda item: item.lead):
        *first, last = [item.subject for item in alike]
        if lead:  # "online spend and store spend" needs its noun once
            first = [_without_ending(subject, last) for subject in first]
        if lead and first and " of " in first[0]:  # as does "amount of fish and amount of meat"
            last = last.removeprefix(first[0].partition(" of ")[0] + " of ")
        link = {"": ", ", "no": " or ", "not": " or ", "no to": " or "}.get(lead, " and ")
        parts.append(str(Phrase(lead, ", ".join(first) + link + last if first else last)))
    return capitalised(", ".join(parts))


def _without_ending(subject: str, other: str) -> str:
    words, others = subject.split(), other.split()
    while len(words) > 1 and len(others) > 1 and words[-1] == others[-1]:
        words, others = words[:-1], others[:-1]
    return " ".join(words)
