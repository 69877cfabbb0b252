"""Planted segments, and customers drawn from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd

# Name, typical value, and the size of one standard deviation within a segment.
_NUMBERS = (
    ("monthly_spend", 90.0, 6.0),
    ("tenure_months", 48.0, 3.5),
    ("visits_per_month", 24.0, 1.7),
    ("basket_value", 60.0, 4.0),
    ("discount_percent", 20.0, 1.4),
    ("days_since_order", 70.0, 5.0),
)
_CATEGORIES = (
    ("plan", ("Basic", "Plus", "Premium", "Family")),
    ("channel", ("App", "Web", "Store")),
    ("payment", ("Card", "Direct debit", "Invoice", "Wallet")),
    ("contract", ("Monthly", "Annual", "Two-year")),
    ("newsletter", ("Subscribed", "Unsubscribed")),
)
_NOISE_NUMBERS = (("age", 45.0, 8.0), ("distance_km", 30.0, 6.0))
_NOISE_CATEGORIES = (("region", ("North", "East", "South", "West")),)
_SKEW = 0.35  # on the log scale, for one standard deviation


@dataclass(frozen=True)
class Design:
    """The shape of a generated table."""

    k: int = 4
    numbers: int = 5
    categories: int = 4
    noise_numbers: int = 1
    noise_categories: int = 1
    separation: float = 6.0  # between the two closest segments, in standard deviations
    purity: float = 0.8  # the chance that a category shows the segment's own level
    imbalance: float = 2.5  # the largest segment over the smallest
    skewed: float = 0.2  # share of the numbers that have a long tail
    correlation: float = 0.0  # between numbers, within a segment
    gaps: float = 0.01  # share of cells left empty


@dataclass(frozen=True)
class Segment:
    means: np.ndarray  # of the numbers, in standard deviations
    levels: np.ndarray  # its own level of each category
    share: float
    churn: float


def plant(design: Design, random: np.random.Generator) -> list[Segment]:
    shares = np.geomspace(design.imbalance, 1, design.k)
    means = _spread_out(design, random)
    sizes = [len(levels) for _, levels in _categories(design.categories)]
    levels = np.array([random.permutation(max(design.k, n))[: design.k] % n for n in sizes])
    churn = random.permutation(np.geomspace(0.04, 0.4, design.k))
    return [
        Segment(means[s], levels.reshape(-1, design.k)[:, s], shares[s] / shares.sum(), churn[s])
        for s in range(design.k)
    ]


def _spread_out(design: Design, random: np.random.Generator) -> np.ndarray:
    """Of a few random layouts, the most even, scaled to the design's separation."""
    layouts = random.normal(size=(8, design.k, design.numbers))
    if design.k == 1 or not design.numbers:
        return layouts[0] * 0
    first, second = np.triu_indices(design.k, 1)
    apart = np.linalg.norm(layouts[:, first] - layouts[:, second], axis=2)
    best = np.argmax(apart.min(axis=1) / apart.max(axis=1))
    return (layouts[best] - layouts[best].mean(axis=0)) * design.separation / apart[best].min()


def draw_members(segments: Sequence[Segment], rows: int, random: np.random.Generator) -> np.ndarray:
    shares = np.array([segment.share for segment in segments])
    return random.choice(len(segments), rows, p=shares / shares.sum())


def draw_customers(
    design: Design, segments: Sequence[Segment], members: np.ndarray, random: np.random.Generator
) -> pd.DataFrame:
    """A row for each of `members`, which are positions in `segments`."""
    rows, columns = len(members), {}
    shared = np.sqrt(design.correlation) * random.normal(size=rows)
    for at, (name, typical, unit) in enumerate(_numbers(design.numbers)):
        score = np.array([segment.means[at] for segment in segments])[members]
        score += shared + np.sqrt(1 - design.correlation) * random.normal(size=rows)
        long_tailed = at < design.skewed * design.numbers
        columns[name] = typical * np.exp(_SKEW * score) if long_tailed else typical + unit * score
    for name, typical, unit in _numbers(design.noise_numbers, _NOISE_NUMBERS, "reading"):
        columns[name] = random.normal(typical, unit, rows)
    table = pd.DataFrame({name: values.round(2) for name, values in columns.items()}, range(rows))

    for at, (name, levels) in enumerate(_categories(design.categories)):
        own = np.array([segment.levels[at] for segment in segments])[members]
        other = (own + random.integers(1, len(levels), rows)) % len(levels)
        codes = np.where(random.random(rows) < design.purity, own, other)
        table[name] = pd.Categorical.from_codes(codes, levels)
    for name, levels in _categories(design.noise_categories, _NOISE_CATEGORIES, "tag"):
        table[name] = pd.Categorical.from_codes(random.integers(len(levels), size=rows), levels)
    for name in table if design.gaps else ():
        table[name] = table[name].mask(random.random(rows) < design.gaps)
    return table


def generate_table(design: Design, rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """A table without ids or outcomes, and each row's true segment."""
    random = np.random.default_rng(seed)
    segments = plant(design, random)
    members = draw_members(segments, rows, random)
    return draw_customers(design, segments, members, random), members


def _numbers(
    wanted: int, named: Sequence[tuple[str, float, float]] = _NUMBERS, stem: str = "measure"
) -> list[tuple[str, float, float]]:
    more = ((f"{stem}_{n}", 100.0, 7.0) for n in count(1))
    return [named[at] if at < len(named) else next(more) for at in range(wanted)]


def _categories(
    wanted: int, named: Sequence[tuple[str, tuple[str, ...]]] = _CATEGORIES, stem: str = "option"
) -> list[tuple[str, tuple[str, ...]]]:
    more = ((f"{stem}_{n}", tuple("ABCDE"[: 2 + n % 4])) for n in count(1))
    return [named[at] if at < len(named) else next(more) for at in range(wanted)]
