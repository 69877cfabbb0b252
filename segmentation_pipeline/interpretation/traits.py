"""The facts that set each segment apart, from which its name and description are written."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.features.redundancy import Level, same_facts
from segmentation_pipeline.interpretation.groups import SegmentSample, draw_sample, is_category
from segmentation_pipeline.spelling import NO, level_keys

Form = Literal["is", "is_not", "missing", "high", "low", "middle", "zero", "some"]

TRAIT_ROWS = 10_000  # differences too small to show here are too small to mention
COVERAGE = 0.6  # what a name says must be true of most of the segment
NEARLY_ALL = 0.85  # "no" and "not" are read as absolute
CONTRAST = 0.12  # the least gap between a trait's share inside and outside the segment
SIGNIFICANCE = 3.0  # standard errors that a level's excess needs, given how many levels are tried
SAME_FACT = 0.85  # traits that correlate this much select the same customers
SMALL_COUNT = 5  # up to here a count is better told as having some or none
TOLD_APART_WEIGHT = 0.15  # of customers whom an earlier trait has already told apart
MOST_TRAITS = 5  # more than any name or description has room for
# Of two equally sharp traits, the one that says more in plainer words wins.
PLAINNESS: dict[Form, float] = {"is_not": 0.7, "middle": 0.7, "missing": 0.8}
SEVERAL_LEVELS = 0.75  # "A or B" takes twice the room
DENIAL = 0.9  # what customers have says more than what they lack
PARTIAL_DENIAL = 0.7  # "no car" misleads where a quarter have one
AMOUNT = 0.85  # "high" is vaguer than a level


@dataclass(frozen=True, eq=False)
class Trait:
    column: str
    form: Form
    holds: np.ndarray  # (sampled rows,) whom it is true of
    levels: tuple[str, ...] = ()  # for `is` and `is_not`, the segment's commonest first
    key: str = ""  # the first of them, by `level_keys`

    def worth(self, contrast: "Contrast") -> float:
        """Rounded, so that one fact in two columns ties and the first by name wins."""
        coverage = contrast.inside[self.holds].sum()
        return round(contrast.gap(self.holds) * self._plainness(coverage), 9)

    def _plainness(self, coverage: float) -> float:
        if self.form != "is":
            return PLAINNESS.get(self.form, AMOUNT)
        if len(self.levels) > 1:
            return SEVERAL_LEVELS
        if not _is_denial(self.key):
            return 1.0
        return DENIAL if coverage >= NEARLY_ALL else PARTIAL_DENIAL

    def repeats(self, other: "Trait") -> bool:
        if self.column == other.column:
            return True
        return bool(abs(np.corrcoef(self.holds, other.holds)[0, 1]) >= SAME_FACT)


@dataclass(frozen=True)
class Contrast:
    """One segment against all other customers, as weights on the sampled rows that add to 1."""

    inside: np.ndarray
    outside: np.ndarray

    @classmethod
    def of(cls, sample: SegmentSample, group: int) -> "Contrast":
        own, weights = sample.groups.index == group, sample.weights
        return cls(own / own.sum(), weights * ~own / weights[~own].sum())

    def shares(self, codes: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
        return np.bincount(codes, self.inside, width), np.bincount(codes, self.outside, width)

    def gap(self, holds: np.ndarray) -> float:
        return float(self.inside[holds].sum() - self.outside[holds].sum())

    def beyond_chance(self, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
        """Which shares are higher in the segment than sampling would make them."""
        members, others = np.count_nonzero(self.inside), np.count_nonzero(self.outside)
        # The arcsine gives a share the same standard error however rare it is.
        excess = 2 * (
            np.arcsin(np.sqrt(inside.clip(0, 1))) - np.arcsin(np.sqrt(outside.clip(0, 1)))
        )
        return (excess > SIGNIFICANCE * np.sqrt(1 / members + 1 / others)) & (
            inside * members > SIGNIFICANCE**2 / 2
        )


@dataclass(frozen=True)
class SegmentTraits:
    sample: SegmentSample
    customers: Customers  # the sampled ones
    traits: list[list[Trait]]  # for each of the sample's groups, the most telling first


def find_traits(
    customers: Customers, segment_ids: np.ndarray, used: Iterable[str]
) -> SegmentTraits:
    """Each segment's traits among the clustered columns. A lone segment has none."""
    sample = draw_sample(segment_ids, TRAIT_ROWS, seed=0)
    drawn = customers.take(sample.rows)
    if len(sample.groups) < 2:
        return SegmentTraits(sample, drawn, [[]])
    names = sorted({column.name for column in customers.features} & set(used))
    coded = {name: _coded(drawn, name) for name in names}
    traits = []
    for group in range(len(sample.groups)):
        contrast = Contrast.of(sample, group)
        candidates = [
            trait
            for name, (codes, values) in coded.items()
            for trait in _candidates(name, codes, values, contrast)
            if contrast.inside[trait.holds].sum() >= COVERAGE
            and contrast.gap(trait.holds) >= CONTRAST
            and not (trait.form == "missing" and name in drawn.ranks)
        ]
        traits.append(_most_telling(_each_fact_once(candidates), contrast))
    return SegmentTraits(sample, drawn, traits)


def _coded(customers: Customers, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Each row's position among the levels or ascending values; missing ones come after them."""
    column = customers.values[name]
    if is_category(column) and name not in customers.ranks:
        codes, values = column.array.codes.astype(int), column.cat.categories.to_numpy(object)
    else:
        codes, values = pd.factorize(customers.amounts(name), sort=True)
    return np.where(codes < 0, len(values), codes), values


def _candidates(
    name: str, codes: np.ndarray, values: np.ndarray, contrast: Contrast
) -> Iterator[Trait]:
    yield Trait(name, "missing", codes == len(values))
    inside, outside = (shares[:-1] for shares in contrast.shares(codes, len(values) + 1))
    if not inside.any():
        return
    if values.dtype == object:
        yield from _level_traits(name, codes, values, inside, outside, contrast)
    elif outside.any():
        yield _amount_trait(name, codes, values, inside, outside)
    else:
        yield Trait(name, "some", codes < len(values))


def _level_traits(
    name: str,
    codes: np.ndarray,
    levels: np.ndarray,
    inside: np.ndarray,
    outside: np.ndarray,
    contrast: Contrast,
) -> Iterator[Trait]:
    commonest, keys = np.argsort(-inside, kind="stable"), level_keys(levels)
    yield Trait(name, "is", codes == commonest[0], (levels[commonest[0]],), keys[commonest[0]])
    favoured = commonest[contrast.beyond_chance(inside, outside)[commonest]]
    for several in favoured[:2], favoured:
        if len(several) > 1:
            yield Trait(
                name, "is", np.isin(codes, several), tuple(levels[several]), keys[several[0]]
            )
    shunned = int((outside - inside).argmax())
    if len(levels) > 2 and inside[shunned] <= 1 - NEARLY_ALL and not _is_denial(keys[shunned]):
        yield Trait(name, "is_not", codes != shunned, (levels[shunned],), keys[shunned])


def _is_denial(key: str) -> bool:
    return key in (NO, "none") or key.startswith(("no ", "not "))


def _amount_trait(
    name: str, codes: np.ndarray, values: np.ndarray, inside: np.ndarray, outside: np.ndarray
) -> Trait:
    """Cuts where the two cumulative shares are furthest apart, as Kolmogorov and Smirnov do."""
    lead = inside.cumsum() / inside.sum() - outside.cumsum() / outside.sum()
    top, bottom = int(lead.argmax()), int(lead.argmin())
    lower, higher = lead[top], -lead[bottom]
    known = codes < len(values)
    if bottom < top and min(lower, higher) > max(lower, higher) / 2:
        return Trait(name, "middle", (codes > bottom) & (codes <= top))
    if lower > higher:
        if values[0] == 0 and inside[0] >= NEARLY_ALL:
            return Trait(name, "zero", codes == 0)
        return Trait(name, "low", codes <= top)
    is_count = values[0] == 0 and values[-1] <= SMALL_COUNT and not (values % 1).any()
    return Trait(name, "some" if is_count and bottom == 0 else "high", known & (codes > bottom))


def _each_fact_once(candidates: list[Trait]) -> list[Trait]:
    """Drops a level such as "No car" of `Insurance` where the column `Car` says the same."""
    levels = {trait: Level(trait.column, "".join(trait.levels)) for trait in candidates}
    facts = same_facts({level: t.holds.tobytes() for t, level in levels.items()}, by_header=True)
    repeats = {level for home, *others in facts for level in others if level.refers_to(home)}
    return [trait for trait in candidates if levels[trait] not in repeats]


def _most_telling(candidates: list[Trait], contrast: Contrast) -> list[Trait]:
    """Each next trait is the best against the customers whom the earlier ones still fit."""
    chosen: list[Trait] = []
    while candidates and len(chosen) < MOST_TRAITS:
        best = max(candidates, key=lambda trait: trait.worth(contrast))
        chosen.append(best)
        candidates = [trait for trait in candidates if not trait.repeats(best)]
        rivals = contrast.outside * np.where(best.holds, 1, TOLD_APART_WEIGHT)
        contrast = Contrast(contrast.inside, rivals / rivals.sum())
    return chosen
