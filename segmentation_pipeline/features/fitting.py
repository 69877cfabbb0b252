"""Fitting the encoder: which columns count, how much, and how each is coded."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from segmentation_pipeline.associations import associate
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.features.categories import UNKNOWN, CategoryCoding, fit_category
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.features.imputation import fit_imputer
from segmentation_pipeline.features.lists import counted_as_one, siblings
from segmentation_pipeline.features.noise import noise_weights
from segmentation_pipeline.features.numbers import NO_RANGE, NumberCoding, fit_number
from segmentation_pipeline.features.redundancy import (
    collinear_numbers,
    count_facts_once,
    recoded_columns,
)
from segmentation_pipeline.features.relevance import relevance
from segmentation_pipeline.parallel import thread_map
from segmentation_pipeline.settings import Settings

FIT_ROWS = 100_000  # quantiles and level shares are settled long before this
COMPARE_ROWS = 10_000  # for the work that grows with the square of the columns
MOSTLY_EMPTY = 0.9  # with more gaps than this, a number would be nearly all guesses

Notes = dict[str, list[str]]


def fit_encoder(
    customers: Customers, settings: Settings, weights: Mapping[str, float] = {}
) -> Encoder:
    """`weights` multiply their columns' squared differences. Those columns are never pruned."""
    seed, coder = settings.sweep.seed, fit_codings(customers, settings, weights)
    sample = customers.sample(FIT_ROWS, seed).sample(COMPARE_ROWS, seed)
    return replace(coder, imputer=fit_imputer(coder.encode(sample).compact, coder.sizes, seed))


def fit_codings(customers: Customers, settings: Settings, weights: Mapping[str, float]) -> Encoder:
    """An encoder that leaves gaps as they are."""
    seed, options = settings.sweep.seed, settings.features
    customers = customers.sample(FIT_ROWS, seed)
    notes: Notes = defaultdict(list)
    numbers, categories = _code_columns(customers, options.scale, notes)
    if not numbers and not categories:
        causes = "; ".join(f'"{name}" is {why[0]}' for name, why in list(notes.items())[:5])
        raise InputError(f"no column can be clustered on ({causes}). Add columns that vary.")

    sample = customers.sample(COMPARE_ROWS, seed)
    given_numbers = [replace(n, weight=weights[n.name]) for n in numbers if n.name in weights]
    given_categories = [replace(c, weight=weights[c.name]) for c in categories if c.name in weights]
    numbers = [number for number in numbers if number.name not in weights]
    categories = [category for category in categories if category.name not in weights]
    if options.prune:
        numbers = _prune_numbers(numbers, sample, notes)
        categories = _prune_categories(categories, sample, notes)
    if options.prune and options.scale == "auto" and (numbers or categories):
        points = _draft(numbers, categories).encode(sample).compact
        tags = siblings(_draft(numbers, categories).used, sample)
        related = relevance(points.numbers, points.codes, tags, seed)
        found = iter(noise_weights(points, related, seed).tolist())
        numbers = [replace(number, weight=next(found)) for number in numbers]
        categories = [replace(each, weight=next(found)) for each in categories]
    _describe([*numbers, *given_numbers], [*categories, *given_categories], weights, notes)
    numbers += given_numbers
    # A list's weight is that of all its flags together.
    at_one = counted_as_one([replace(each, weight=1) for each in given_categories], sample)
    categories = counted_as_one(categories, sample)
    categories += [replace(each, weight=each.weight * weights[each.name]) for each in at_one]

    draft = _draft(numbers, categories)
    told = {name: "; ".join(said) for name, said in notes.items()}
    given = {name: weights[name] for name in draft.used if name in weights}
    return replace(draft, notes=told, given=given)


def _draft(numbers: list[NumberCoding], categories: list[CategoryCoding]) -> Encoder:
    return Encoder(tuple(numbers), tuple(categories), None, {})


def _code_columns(
    customers: Customers, scale: str, notes: Notes
) -> tuple[list[NumberCoding], list[CategoryCoding]]:
    measured, categories = {}, []
    # By name, so that the order of the file's columns changes nothing.
    for column in sorted(customers.features, key=lambda c: (c.name.casefold(), c.name)):
        name = column.name
        if column.kind == "category" and not column.ranks:
            if (coding := fit_category(name, customers.values[name])).size > 1:
                categories.append(coding)
            else:
                notes[name].append("left out: it has no two levels common enough to group by")
        elif np.isnan(values := customers.amounts(name)).mean() > MOSTLY_EMPTY:
            notes[name].append("left out: nearly all of it is empty")
        elif np.nanmax(values) - np.nanmin(values) <= NO_RANGE:
            notes[name].append("left out: it does not vary")
        else:
            measured[name] = values
    return thread_map(lambda name: fit_number(name, measured[name], scale), measured), categories


def _prune_numbers(
    numbers: list[NumberCoding], sample: Customers, notes: Notes
) -> list[NumberCoding]:
    if not numbers:
        return numbers
    names = [number.name for number in numbers]
    followers = collinear_numbers(names, np.array([sample.amounts(name) for name in names]))
    for name, leader in followers.items():
        notes[name].append(f'left out: collinear with "{leader}"')
    return [number for number in numbers if number.name not in followers]


def _prune_categories(
    categories: list[CategoryCoding], sample: Customers, notes: Notes
) -> list[CategoryCoding]:
    if not categories:
        return categories
    codes = _draft([], categories).encode(sample).compact.codes
    followers = recoded_columns(
        [category.name for category in categories], associate(codes, UNKNOWN)
    )
    for name, leader in followers.items():
        notes[name].append(f'left out: it repeats "{leader}"')
    kept = [category.name not in followers for category in categories]
    categories = [category for category in categories if category.name not in followers]
    categories, keepers = count_facts_once(categories, codes[kept])
    for name, keeper in keepers.items():
        notes[name].append(f'a level that repeats "{keeper}" is counted once, there')
    return categories


def _describe(
    numbers: list[NumberCoding],
    categories: list[CategoryCoding],
    given: Mapping[str, float],
    notes: Notes,
) -> None:
    for number in numbers:
        if number.bend is not None:
            notes[number.name].append("its long tail is put on a log-like scale")
    for category in categories:
        if category.other != UNKNOWN:
            notes[category.name].append(f"levels beyond the commonest {category.other} are pooled")
        if category.blank != UNKNOWN:
            notes[category.name].append("blank counts as a level")
    codings: list[NumberCoding | CategoryCoding] = [*numbers, *categories]
    for coding in codings:
        if coding.name in given:
            notes[coding.name].append(f"it has a fixed weight of {coding.weight:.2g}")
        elif coding.weight < 1:
            notes[coding.name].append(
                f"weighted {coding.weight:.2g}, as it would blur the other columns' groups"
            )
