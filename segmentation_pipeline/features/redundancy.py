"""Columns and levels that say again what another column says."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from segmentation_pipeline.associations import Associations
from segmentation_pipeline.features.categories import UNKNOWN, CategoryCoding

COLLINEAR = 0.99
RECODED = 0.98  # share of each other's entropy that two categories explain
NEARBY = 0.05  # share of the rows, in one column's order, over which the other must follow it too
CODE_LENGTH = 2  # a label this short, such as "A" or "1", means something else in each column
SAME_FACT_ROWS = 20  # fewer customers can share two levels by coincidence


@dataclass(frozen=True)
class Level:
    column: str
    label: str
    is_flag: bool = False  # its column has two levels, so it is about nothing else

    def refers_to(self, other: "Level") -> bool:
        """As "No car" of `Insurance` does to "No" of `Car`."""
        said, header, label = (
            "".join(filter(str.isalnum, text)).casefold()
            for text in (self.label, other.column, other.label)
        )
        return header in said and len(label) < len(said)


def same_facts(members: Mapping[Level, bytes], by_header: bool) -> list[list[Level]]:
    """The levels that have equal `members`, each set led by the one that keeps their fact.

    That is one which another refers to, else a flag, else the one with its own word for the fact.
    """
    alike = defaultdict(list)
    for level, customers in members.items():
        alike[customers].append(level)

    def rank(level: Level) -> tuple[bool, bool, int]:
        others = alike[members[level]]
        referred_to = by_header and any(other.refers_to(level) for other in others)
        return not referred_to, not level.is_flag, sum(o.label == level.label for o in others)

    return [sorted(levels, key=rank) for levels in alike.values() if len(levels) > 1]


def collinear_numbers(names: list[str], numbers: np.ndarray) -> dict[str, str]:
    """For each number that follows an earlier one, that one. `numbers` is (columns, rows)."""
    scaled = numbers / np.maximum(np.nanmax(np.abs(numbers), axis=1, keepdims=True), 1e-300)
    known = (~np.isnan(scaled)).astype(float)
    values = np.nan_to_num(scaled - np.nanmean(scaled, axis=1, keepdims=True))
    # Each pair is compared on the rows where both have a value.
    rows, sums = known @ known.T, values @ known.T
    with np.errstate(invalid="ignore", divide="ignore"):
        spread = values**2 @ known.T - sums**2 / rows
        correlation = (values @ values.T - sums * sums.T / rows) / np.sqrt(spread * spread.T)
    same = (np.abs(correlation) >= COLLINEAR) & _covers(rows)
    for later, earlier in np.argwhere(np.tril(same, -1)):
        same[later, earlier] = _follows_closely(scaled[earlier], scaled[later])
    return _followers(names, same)


def _follows_closely(first: np.ndarray, second: np.ndarray) -> bool:
    """Segments that lie far apart correlate two columns as well, but not within a segment."""
    both = np.flatnonzero(~np.isnan(first + second))
    order = both[np.argsort(first[both], kind="stable")]
    first, second = ((values[order] - values[order].mean()) for values in (first, second))
    residual = second * first.std() / second.std() - first * np.sign(first @ second)
    lag = max(int(NEARBY * len(order)), 1)
    step, scatter = (np.median(np.abs(each[lag:] - each[:-lag])) for each in (first, residual))
    return bool(scatter <= 0.8 * step + 1e-4 * first.std())


def recoded_columns(names: list[str], links: Associations) -> dict[str, str]:
    """For each category that is an earlier one under other labels, that one."""
    each_tells_other = np.minimum(links.explained, links.explained.T) >= RECODED
    return _followers(names, each_tells_other & _covers(links.rows))


def _covers(rows: np.ndarray) -> np.ndarray:
    """[a, b]: whether b has a value in most rows where a has one, so that it can stand for a."""
    return rows >= 0.8 * np.diag(rows)[:, None]


def _followers(names: list[str], same: np.ndarray) -> dict[str, str]:
    leaders: list[int] = []
    followers = {}
    for column, name in enumerate(names):
        if (leader := next((other for other in leaders if same[column, other]), None)) is None:
            leaders.append(column)
        else:
            followers[name] = names[leader]
    return followers


def count_facts_once(
    codings: list[CategoryCoding], codes: np.ndarray
) -> tuple[list[CategoryCoding], dict[str, str]]:
    """Where levels of several columns mark the same customers, let one column keep the fact.

    In the others that level joins the commonest remaining one, as "No internet service" joins
    "No". Also returns, for each column changed, the column that keeps the fact.
    """
    members = {
        Level(coding.name, key, coding.size == 2): np.packbits(marked).tobytes()
        for coding, column in zip(codings, codes, strict=True)
        for key, code in coding.codes.items()
        if SAME_FACT_ROWS <= (marked := column == code).sum() <= len(column) / 2
    }
    merged, keepers = {coding.name: coding for coding in codings}, {}
    # Not by header, since renaming a column must not change the segments.
    for home, *others in same_facts(members, by_header=False):
        keys = [level.label for level in (home, *others)]
        for level in others:
            coding, key = merged[level.column], level.label
            # Different words that happen to mark the same customers are a segment, not one fact.
            repeats = home.is_flag or (keys.count(key) > 1 and len(key) > CODE_LENGTH)
            if repeats and len(set(coding.codes.values())) > 2:
                merged[coding.name], keepers[coding.name] = _merge_level(coding, key), home.column
    return list(merged.values()), keepers


def _merge_level(coding: CategoryCoding, level: str) -> CategoryCoding:
    gone = coding.codes[level]

    def moved(code: int) -> int:
        return code if code == UNKNOWN else 0 if code == gone else code - (code > gone)

    return replace(
        coding,
        # The merged level goes last: the first level listed for a code is the one that names it.
        codes={key: moved(code) for key, code in coding.codes.items() if key != level} | {level: 0},
        size=coding.size - 1,
        other=moved(coding.other),
        blank=moved(coding.blank),
    )
