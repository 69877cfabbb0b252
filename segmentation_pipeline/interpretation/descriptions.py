"""What sets each segment apart, as a few facts that each stand beside all customers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from segmentation_pipeline.associations import ratio
from segmentation_pipeline.columns import Reason
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.headers.labels import capitalised
from segmentation_pipeline.interpretation.degrees import SLIGHTLY
from segmentation_pipeline.interpretation.groups import Groups
from segmentation_pipeline.interpretation.measures import measure_of
from segmentation_pipeline.interpretation.names import naming_traits
from segmentation_pipeline.interpretation.phrases import Wording, shorten
from segmentation_pipeline.interpretation.repeats import repeated_levels
from segmentation_pipeline.interpretation.rounding import percent
from segmentation_pipeline.interpretation.trade_names import BASICS
from segmentation_pipeline.interpretation.traits import Contrast, SegmentTraits, Trait, find_traits
from segmentation_pipeline.spelling import in_order

STATED_TRAITS = 5  # as many as are taken in at a glance
STATED_CONTRAST = 0.25  # beyond those in the name, a fainter one would only pad the list
STATED_MINORITIES = 2
STATED_LEVELS = 3
MINORITY_SHARE = 1 / 3  # of all customers; a commoner level is no minority
MINORITY_LIFT = 1.5  # half as common again as among all customers
MINORITY_EXCESS = 0.05  # a high lift on fewer of the segment than this is a curiosity
TEXT_WIDTH = 70  # of a column's name or a level
ONLY_SEGMENT = "Every customer is in this segment."
NOTHING_SPECIAL = "No single column sets these customers apart."


@dataclass(frozen=True)
class Fact:
    column: str
    label: str  # "Last ordered"
    here: str  # "231 days ago"
    overall: str
    is_above: bool | None  # None where the two read the same, or "more" would be unclear
    said: str  # how a sentence joins the label and the figure
    is_minority: bool = False

    def __str__(self) -> str:
        return f"{self.said.format(self.label, self.here)}, against {self.overall} overall."


def describe_segments(
    customers: Customers, segment_ids: np.ndarray, used: Iterable[str]
) -> dict[int, str]:
    facts = segment_facts(customers, segment_ids, used)
    if len(facts) == 1:
        return dict.fromkeys(facts, ONLY_SEGMENT)
    return {segment: _description(own) for segment, own in facts.items()}


def segment_facts(
    customers: Customers, segment_ids: np.ndarray, used: Iterable[str]
) -> dict[int, list[Fact]]:
    """What to say is chosen on a sample. The figures are exact, so they match `profiles`."""
    segments = find_traits(customers, segment_ids, used)
    ids = segments.sample.groups.ids.tolist()
    if len(ids) == 1:
        return {ids[0]: []}
    wording = Wording(segments.customers)
    figures = _Figures(customers, Groups.of(segment_ids), wording)
    categories = [
        column.name
        for column in customers.columns
        if column.kind == "category"
        and not column.ranks
        and column.role != "outcome"
        and column.reason != Reason.SENSITIVE
    ]
    repeated = repeated_levels(segments.customers, categories)
    # Buyers are always told by when, how often and how much, so that their cards can be compared.
    basics = [name for name in BASICS if customers.from_orders and name in customers.values]
    facts = {}
    for group, segment_id in enumerate(ids):
        named = [] if basics else naming_traits(segments, group, wording)
        traits = [trait for trait in _stated(segments, group, named) if trait.column not in basics]
        traits = traits[: STATED_TRAITS - len(basics)]
        minorities = [
            trait
            for trait in _minorities(segments, group, categories)
            if (trait.column, trait.levels[0]) not in repeated
        ]
        facts[segment_id] = [
            *(figures.mean(name, group) for name in basics if figures.is_known(name, group)),
            *(figures.fact(trait, group) for trait in traits),
            *(figures.share(t, group, is_minority=True) for t in _unsaid(minorities, traits)),
        ]
    return facts


def _description(facts: Sequence[Fact]) -> str:
    opening = [] if any(not fact.is_minority for fact in facts) else [NOTHING_SPECIAL]
    return " ".join([*opening, *map(str, facts)])


def _stated(segments: SegmentTraits, group: int, named: list[Trait]) -> list[Trait]:
    """Those that its name is made of, then the most marked of the rest."""
    contrast = Contrast.of(segments.sample, group)
    return named + [
        trait
        for trait in segments.marked[group]
        if contrast.gap(trait.holds) >= STATED_CONTRAST
        and trait.form != "middle"  # its mean would look like everyone's
        and trait.degree != SLIGHTLY
        and len(trait.levels) <= 2
        and not any(trait.column == each.column or trait.follows_from(each) for each in named)
    ]


def _minorities(segments: SegmentTraits, group: int, names: list[str]) -> list[Trait]:
    """Uncommon levels that are far commoner here, the most surprising first."""
    sample, customers = segments.sample, segments.customers
    contrast, size = Contrast.of(sample, group), sample.population[group] / sample.population.sum()
    found = []
    for name in sorted(names):
        levels, codes = customers.values[name].cat.categories, customers.values[name].array.codes
        shares = contrast.shares(codes.astype(int) + 1, len(levels) + 1)
        inside, outside = shares[0][1:], shares[1][1:]
        overall = size * inside + (1 - size) * outside
        marked = (inside >= MINORITY_LIFT * overall) & (inside - overall >= MINORITY_EXCESS)
        minor = overall <= MINORITY_SHARE
        for code in np.flatnonzero(marked & minor & contrast.beyond_chance(inside, outside)):
            surprise = inside[code] * np.log(inside[code] / overall[code])
            # One that is not the mode comes first: no list of typical values would show it.
            priority = (inside[code] == inside.max(), -surprise)
            found.append((priority, Trait(name, "is", codes == code, (levels[code],))))
    return [trait for _, trait in sorted(found, key=lambda pair: pair[0])]


def _unsaid(minorities: list[Trait], stated: list[Trait]) -> list[Trait]:
    chosen: list[Trait] = []
    for trait in minorities:
        if len(chosen) < STATED_MINORITIES and not any(map(trait.repeats, stated + chosen)):
            chosen.append(trait)
    return chosen


class _Figures:
    """Gives a trait its figures. Each column is tallied once, and only if it is mentioned."""

    def __init__(self, customers: Customers, groups: Groups, wording: Wording) -> None:
        self.customers, self.groups, self.wording = customers, groups, wording
        self.columns = {column.name: column for column in customers.columns}
        self.tallies: dict[str, np.ndarray] = {}

    def fact(self, trait: Trait, group: int) -> Fact:
        name = trait.column
        if trait.form == "missing" or trait.levels or self.wording.is_flag(name):
            return self.share(trait, group)
        return (
            self._typical(trait, group) if name in self.customers.ranks else self.mean(name, group)
        )

    def is_known(self, name: str, group: int) -> bool:
        return bool(self._tally(name)[group, 1])

    def mean(self, name: str, group: int) -> Fact:
        sums, known = self._tally(name).T
        here, overall = sums[group] / known[group], float(ratio(sums.sum(), known.sum()))
        measure = measure_of(self.columns[name], overall, self.wording, self.customers.date)
        shown = measure.show(here), measure.figure(overall)
        differs = measure.figure(here) != shown[1] and measure.has_size
        is_above = bool(here > overall) if differs else None
        return Fact(name, shorten(measure.label, TEXT_WIDTH), *shown, is_above, measure.said)

    def share(self, trait: Trait, group: int, is_minority: bool = False) -> Fact:
        counts, sizes = self._holding(trait), self.groups.sizes
        here, overall = counts[group] / sizes[group], counts.sum() / sizes.sum()
        label, shown = self._label(trait), (percent(here), percent(overall))
        said = "{} for {}" if ": " in label else "{}: {}"
        return Fact(trait.column, label, *shown, bool(here > overall), said, is_minority)

    def _label(self, trait: Trait) -> str:
        name, column = trait.column, shorten(self.wording.column(trait.column), TEXT_WIDTH)
        if trait.form == "missing":
            return f"{column} not known"
        if not trait.levels:
            return capitalised(str(self.wording.phrase(trait)))
        if trait.form != "is_not" and len(trait.levels) == 1:
            return shorten(self.wording.level(name, trait.levels[0]), 2 * TEXT_WIDTH)
        levels = [shorten(level, TEXT_WIDTH) for level in trait.levels[:STATED_LEVELS]]
        if others := len(trait.levels) - len(levels):
            levels.append("one other" if others == 1 else f"one of {others} others")
        *first, last = levels
        told = f"{', '.join(first)} or {last}" if first else last
        return f"{column} {'other than' if trait.form == 'is_not' else 'is'} {told}"

    def _holding(self, trait: Trait) -> np.ndarray:
        """How many of each group the trait is true of."""
        tally, sizes = self._tally(trait.column), self.groups.sizes
        if trait.levels:
            levels = self.customers.values[trait.column].cat.categories
            counts = tally[:, levels.get_indexer(trait.levels)].sum(axis=1)
            return sizes - counts if trait.form == "is_not" else counts
        if self.columns[trait.column].kind == "category":
            return tally[:, -1]
        ones, known = tally.T
        if trait.form == "missing":
            return sizes - known
        return known - ones if trait.form == "zero" else ones

    def _typical(self, trait: Trait, group: int) -> Fact:
        """The median answer on a scale."""
        name, tally = trait.column, self._tally(trait.column)
        levels, ranks = self.customers.values[name].cat.categories, self.customers.ranks[name]
        ranked = levels.get_indexer(in_order(levels, ranks)).tolist()
        here, overall = (
            int(np.searchsorted(reached, reached[-1] / 2))
            for reached in (tally[group, ranked].cumsum(), tally[:, ranked].sum(axis=0).cumsum())
        )
        if here == overall:  # the medians would hide the difference, which a share shows
            ends = {"high": ranked[here:], "low": ranked[: here + 1]}.get(
                trait.form, [ranked[here]]
            )
            if len(ends) == len(ranked):
                ends = [ranked[here]]
            fact = self.share(Trait(name, "is", trait.holds, tuple(levels[ends])), group)
            side = "" if len(ends) == 1 else " or above" if trait.form == "high" else " or below"
            label = shorten(self.wording.level(name, levels[ranked[here]]), 2 * TEXT_WIDTH)
            return replace(fact, label=label + side, said="{} for {}")
        own, usual = (shorten(levels[ranked[at]], TEXT_WIDTH) for at in (here, overall))
        label = shorten(self.wording.column(name), TEXT_WIDTH)
        return Fact(name, label, own, usual, here > overall, "{}: typically {}")

    def _tally(self, name: str) -> np.ndarray:
        """(groups, ...): the count of each level and of none, or the sum and count of values."""
        if name not in self.tallies:
            column = self.customers.values[name]
            self.tallies[name] = (
                self.groups.count_levels(column)
                if self.columns[name].kind == "category"
                else np.column_stack(self.groups.sum_known(column.to_numpy()))
            )
        return self.tallies[name]
