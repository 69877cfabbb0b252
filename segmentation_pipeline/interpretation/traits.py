"""The facts that set each segment apart, from which its name and description are written."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.headers.labels import listed, spelt_out
from segmentation_pipeline.interpretation.degrees import SLIGHTLY, Standing
from segmentation_pipeline.interpretation.groups import SegmentSample, draw_sample, is_category
from segmentation_pipeline.interpretation.repeats import repeated_levels
from segmentation_pipeline.spelling import NO, YES, level_keys

Form = Literal["is", "is_not", "missing", "high", "low", "middle", "zero", "some", "often"]

TRAIT_ROWS = 10_000  # differences too small to show here are too small to mention
COVERAGE = 0.6  # what a name says must be true of most of the segment
OFTEN = 0.35  # or, for one tag among many, of this share
NEARLY_ALL = 0.85  # "no" and "not" are read as absolute
CONTRAST = 0.12  # the least gap between a trait's share inside and outside the segment
SIGNIFICANCE = 3.0  # standard errors that a level's excess needs, given how many levels are tried
SAME_FACT = 0.85  # traits that correlate this much select the same customers
SMALL_COUNT = 5  # up to here a count is better told as having some or none
TOLD_APART_WEIGHT = 0.15  # of customers whom an earlier trait has already told apart
MOST_TRAITS = 5  # more than any name or description has room for
# Of two equally sharp traits, the one that says more in plainer words wins.
PLAINNESS: dict[Form, float] = {"is_not": 0.5, "middle": 0.7, "missing": 0.8, "low": 0.8}
SEVERAL_LEVELS = 0.75  # "A or B" takes twice the room
DENIAL = 0.9  # what customers have says more than what they lack
PARTIAL_DENIAL = 0.7  # "no car" misleads where a quarter have one
AMOUNT = 0.85  # "high" is vaguer than a level
UNKNOWN = 0.4  # a level such as "unknown" tells of the records, and not of the customers
TELLING = 1.2  # tenure or spend says more to a marketer than a column that follows it
OUTDONE = 0.45  # a trait belongs to the segment that has it most, and to none if most do
AS_COMMON = 0.85  # of the highest share that any segment has
SLIGHT = 0.7  # "fairly short" is a weak thing to be known for
IMPLIED = 0.98  # of those with one trait, who also lack something else
SAME_NOUN = 0.6  # a second kind of "charges" adds less than another subject does


@dataclass(frozen=True, eq=False)
class Trait:
    column: str
    form: Form
    holds: np.ndarray  # (sampled rows,) whom it is true of
    levels: tuple[str, ...] = ()  # for `is` and `is_not`, the segment's commonest first
    key: str = ""  # the first of them, by `level_keys`
    degree: int = 0  # for `high` and `low`: 1 is slightly, 2 plainly and 3 very
    appeal: float = 1.0  # what it is worth in a name, beside another trait that is as sharp

    def worth(self, contrast: "Contrast") -> float:
        """Rounded, so that one fact in two columns ties and the first by name wins."""
        coverage = contrast.coverage(self.holds)
        return round(contrast.gap(self.holds) * self._plainness(coverage) * self.appeal, 9)

    def _plainness(self, coverage: float) -> float:
        if self.form != "is":
            return PLAINNESS.get(self.form, AMOUNT)
        if len(self.levels) > 1:
            return SEVERAL_LEVELS
        if self.key in listed("unknown"):
            return UNKNOWN
        if not _is_denial(self.key):
            return 1.0
        return DENIAL if coverage >= NEARLY_ALL else PARTIAL_DENIAL

    def follows_from(self, other: "Trait") -> bool:
        """As "no roaming" does from "no phone"."""
        is_lack = self.form in ("zero", "is_not") or _is_denial(self.key)
        return is_lack and _share(self.holds & other.holds) >= IMPLIED * _share(other.holds)

    def repeats(self, other: "Trait") -> bool:
        if self.column == other.column or self.follows_from(other):
            return True
        a, b, both = map(_share, (self.holds, other.holds, self.holds & other.holds))
        return (both - a * b) ** 2 >= SAME_FACT**2 * a * (1 - a) * b * (1 - b)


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
        return round(float(self._lead @ holds), 9)

    def coverage(self, holds: np.ndarray) -> float:
        return round(float(self.inside @ holds), 9)

    @cached_property
    def _lead(self) -> np.ndarray:
        return self.inside - self.outside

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
    marked: list[list[Trait]]  # the same, but each judged alone and not by what it adds


def find_traits(
    customers: Customers, segment_ids: np.ndarray, used: Iterable[str]
) -> SegmentTraits:
    """Each segment's traits among the clustered columns. A lone segment has none."""
    sample = draw_sample(segment_ids, TRAIT_ROWS, seed=0)
    drawn = customers.take(sample.rows)
    if len(sample.groups) < 2:
        return SegmentTraits(sample, drawn, [[]], [[]])
    names = sorted({column.name for column in customers.features} & set(used))
    coded = {name: _coded(drawn, name) for name in names}
    standings = {
        name: Standing.of(codes, values, sample)
        for name, (codes, values) in coded.items()
        if values.dtype != object
    }
    repeated = repeated_levels(drawn, names)
    tags = {column.name for column in customers.columns if column.tag_of}
    traits, marked = [], []
    for group in range(len(sample.groups)):
        contrast = Contrast.of(sample, group)
        candidates = [
            graded
            for name, (codes, values) in coded.items()
            for trait in (_tag_traits if name in tags else _candidates)(
                name, codes, values, contrast
            )
            if contrast.coverage(trait.holds) >= (OFTEN if trait.form == "often" else COVERAGE)
            and contrast.gap(trait.holds) >= CONTRAST
            and not (trait.form == "missing" and name in drawn.ranks)
            and not any((name, level) in repeated for level in trait.levels)
            and (graded := _graded(trait, standings.get(name), sample, group))
        ]
        traits.append(_most_telling(candidates, contrast))
        marked.append(_most_marked(candidates, contrast))
    return SegmentTraits(sample, drawn, traits, marked)


def _graded(
    trait: Trait, standing: Standing | None, sample: SegmentSample, group: int
) -> Trait | None:
    """The trait beside the other segments. None where the segment's mean would belie it."""
    appeal = TELLING if listed("telling") & {*spelt_out(trait.column)} else 1.0
    if standing and trait.form in ("high", "low"):
        side = 1 if trait.form == "high" else -1
        degree, leads = standing.degree(group, side), standing.leads(group, side)
        if not degree:
            return None
        appeal *= SLIGHT if degree == SLIGHTLY else 1
    else:
        shares = np.bincount(sample.groups.index, trait.holds) / sample.groups.sizes
        having = shares >= AS_COMMON * shares.max()
        degree, leads = 0, having[group] and having.sum() <= max(len(having) / 2, 2)
    return replace(trait, degree=degree, appeal=appeal * (1 if leads else OUTDONE))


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


def _tag_traits(
    name: str, codes: np.ndarray, values: np.ndarray, contrast: Contrast
) -> Iterator[Trait]:
    """Most customers lack any one tag, so having it tells even where only some do."""
    for trait in _candidates(name, codes, values, contrast):
        is_lack = trait.form == "zero" or trait.key == NO
        if not is_lack or contrast.outside[trait.holds].sum() < COVERAGE:
            yield trait
    for code, key in enumerate(level_keys(values) if values.dtype == object else ()):
        if key == YES and contrast.coverage(codes == code) < COVERAGE:
            yield Trait(name, "often", codes == code, (values[code],), key)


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
    favoured = favoured[[not _is_denial(keys[code]) for code in favoured]]
    for several in favoured[:2], favoured:
        if len(several) > 1:
            yield Trait(
                name, "is", np.isin(codes, several), tuple(levels[several]), keys[several[0]]
            )
    shunned = int((outside - inside).argmax())
    is_answer = keys[shunned] == YES or _is_denial(keys[shunned])
    if len(levels) > 2 and inside[shunned] <= 1 - NEARLY_ALL and not is_answer:
        yield Trait(name, "is_not", codes != shunned, (levels[shunned],), keys[shunned])


def _share(holds: np.ndarray) -> float:
    return int(np.count_nonzero(holds)) / len(holds)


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
        if values[0] == 0 and (inside[0] >= NEARLY_ALL or values.tolist() == [0, 1]):
            return Trait(name, "zero", codes == 0)
        return Trait(name, "low", codes <= top)
    is_count = values[0] == 0 and values[-1] <= SMALL_COUNT and not (values % 1).any()
    return Trait(name, "some" if is_count and bottom == 0 else "high", known & (codes > bottom))


def _most_marked(candidates: list[Trait], contrast: Contrast) -> list[Trait]:
    chosen: list[Trait] = []
    for trait in sorted(candidates, key=lambda trait: -trait.worth(contrast)):
        if len(chosen) < MOST_TRAITS and not any(
            trait.column == each.column or trait.follows_from(each) for each in chosen
        ):
            chosen.append(trait)
    return chosen


def _most_telling(candidates: list[Trait], contrast: Contrast) -> list[Trait]:
    """Each next trait is the best against the customers whom the earlier ones still fit."""
    chosen: list[Trait] = []
    while candidates and len(chosen) < MOST_TRAITS:
        best = max(candidates, key=lambda trait: trait.worth(contrast))
        chosen.append(best)
        noun = spelt_out(best.column)[-1]
        candidates = [
            replace(trait, appeal=trait.appeal * SAME_NOUN)
            if spelt_out(trait.column)[-1] == noun
            else trait
            for trait in candidates
            if not trait.repeats(best)
        ]
        rivals = contrast.outside * np.where(best.holds, 1, TOLD_APART_WEIGHT)
        contrast = Contrast(contrast.inside, rivals / rivals.sum())
    return chosen
