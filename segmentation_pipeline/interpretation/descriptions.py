"""A sentence or two on what sets each segment apart, in the user's own names and units."""

from collections.abc import Iterable

import numpy as np

from segmentation_pipeline.columns import Reason
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.interpretation.groups import Groups, ratio
from segmentation_pipeline.interpretation.phrases import is_calendar_year, shorten
from segmentation_pipeline.interpretation.rounding import date_before, percent, plain_number
from segmentation_pipeline.interpretation.traits import Contrast, SegmentTraits, Trait, find_traits
from segmentation_pipeline.spelling import level_key

STATED_TRAITS = 3  # as many figures as one sentence carries
STATED_CONTRAST = 0.25  # after the first trait, a fainter one would only pad the sentence
STATED_MINORITIES = 3
STATED_LEVELS = 3
MINORITY_SHARE = 1 / 3  # of all customers; a commoner level is no minority
MINORITY_LIFT = 1.5  # half as common again as among all customers
MINORITY_EXCESS = 0.05  # a high lift on fewer of the segment than this is a curiosity
TEXT_WIDTH = 60  # of a column's name or a level
ONLY_SEGMENT = "Every customer is in this segment."
NOTHING_SPECIAL = "No single column sets these customers apart."


def describe_segments(
    customers: Customers, segment_ids: np.ndarray, used: Iterable[str]
) -> dict[int, str]:
    """What to say is chosen on a sample. The figures are exact, so they match `profiles`."""
    segments = find_traits(customers, segment_ids, used)
    figures = _Figures(customers, Groups.of(segment_ids))
    ids = segments.sample.groups.ids.tolist()
    if len(ids) == 1:
        return {ids[0]: ONLY_SEGMENT}
    descriptions = {}
    for group, segment_id in enumerate(ids):
        contrast, traits = Contrast.of(segments.sample, group), segments.traits[group]
        further = [trait for trait in traits[1:] if contrast.gap(trait.holds) >= STATED_CONTRAST]
        traits = (traits[:1] + further)[:STATED_TRAITS]
        facts = [figures.fact(trait, group) for trait in traits]
        text = f"In this segment, {_listed(facts, 'and')}." if facts else NOTHING_SPECIAL
        if minorities := _minorities(segments, group, traits):
            shares = [figures.minority(trait, group) for trait in minorities]
            text += f" Unusually common here: {_listed(shares, 'and')}."
        descriptions[segment_id] = text
    return descriptions


def _minorities(segments: SegmentTraits, group: int, stated: list[Trait]) -> list[Trait]:
    """Uncommon levels that are far commoner here, but for outcomes and sensitive attributes."""
    sample, customers = segments.sample, segments.customers
    contrast, size = Contrast.of(sample, group), sample.population[group] / sample.population.sum()
    found = []
    for name in sorted(
        c.name
        for c in customers.columns
        if c.kind == "category" and c.role != "outcome" and c.reason != Reason.SENSITIVE
    ):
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
    chosen: list[Trait] = []
    for _, trait in sorted(found, key=lambda pair: pair[0]):
        if len(chosen) < STATED_MINORITIES and not any(map(trait.repeats, stated + chosen)):
            chosen.append(trait)
    return chosen


class _Figures:
    """Words a trait with its figures. Each column is tallied once, and only if it is mentioned."""

    def __init__(self, customers: Customers, groups: Groups) -> None:
        self.customers, self.groups = customers, groups
        self.kinds = {column.name: column.kind for column in customers.columns}
        self.ages = {column.name for column in customers.columns if column.is_age}
        self.tallies: dict[str, np.ndarray] = {}

    def fact(self, trait: Trait, group: int) -> str:
        name = shorten(trait.column, TEXT_WIDTH)
        if trait.form == "missing":
            here, overall = self._shares(trait, group)
            return f"{name} is missing for {here} ({overall} overall)"
        if trait.levels:
            here, overall = self._shares(trait, group)
            return f"{name} is {_levels(trait)} for {here} ({overall} overall)"
        if trait.column in self.customers.ranks:
            tally = self._tally(trait.column)
            here, overall = (
                self._median(trait.column, n) for n in (tally[group], tally.sum(axis=0))
            )
            return f"{name} is typically “{here}” (“{overall}” overall)"
        name = f"age by {name}" if trait.column in self.ages else name
        sums, known = self._tally(trait.column).T
        means = sums[group] / known[group], float(ratio(sums.sum(), known.sum()))
        here, overall = (self._amount(trait.column, mean) for mean in means)
        return f"{name} averages {here} ({overall} overall)"

    def minority(self, trait: Trait, group: int) -> str:
        here, overall = self._shares(trait, group)
        name = shorten(trait.column, TEXT_WIDTH)
        return f"{name} {_levels(trait)} ({here}, against {overall} overall)"

    def _median(self, name: str, counts: np.ndarray) -> str:
        levels, ranks = self.customers.values[name].cat.categories, self.customers.ranks[name]
        ranked = [at for at, level in enumerate(levels) if level_key(level) in ranks]
        ranked.sort(key=lambda at: ranks[level_key(levels[at])])
        reached = counts[ranked].cumsum()
        return shorten(levels[ranked[np.searchsorted(reached, reached[-1] / 2)]], TEXT_WIDTH)

    def _amount(self, name: str, mean: float) -> str:
        if self.kinds[name] == "date":
            return date_before(self.customers.date, mean).isoformat()
        return f"{mean:.0f}" if is_calendar_year(name, mean) else plain_number(mean)

    def _tally(self, name: str) -> np.ndarray:
        """(groups, ...): the count of each level and of none, or the sum and count of values."""
        if name not in self.tallies:
            column = self.customers.values[name]
            self.tallies[name] = (
                self.groups.count_levels(column)
                if self.kinds[name] == "category"
                else np.column_stack(self.groups.sum_known(column.to_numpy()))
            )
        return self.tallies[name]

    def _shares(self, trait: Trait, group: int) -> tuple[str, str]:
        tally, sizes = self._tally(trait.column), self.groups.sizes
        if trait.levels:
            levels = self.customers.values[trait.column].cat.categories
            counts = tally[:, levels.get_indexer(trait.levels)].sum(axis=1)
        else:
            counts = tally[:, -1] if self.kinds[trait.column] == "category" else sizes - tally[:, 1]
        if trait.form == "is_not":
            counts = sizes - counts
        return percent(counts[group] / sizes[group]), percent(counts.sum() / sizes.sum())


def _levels(trait: Trait) -> str:
    levels = [f"“{shorten(level, TEXT_WIDTH)}”" for level in trait.levels[:STATED_LEVELS]]
    if others := len(trait.levels) - len(levels):
        levels.append("one other" if others == 1 else f"one of {others} others")
    return ("not " if trait.form == "is_not" else "") + _listed(levels, "or")


def _listed(items: list[str], link: str) -> str:
    *first, last = items
    return f"{', '.join(first)} {link} {last}" if first else last
