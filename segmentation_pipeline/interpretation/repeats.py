"""Levels that only repeat another column, as "No car" does in a column about insurance."""

from collections.abc import Iterable

import numpy as np

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.features.redundancy import Level, same_facts
from segmentation_pipeline.interpretation.groups import is_category

MOST_LEVELS = 30  # a column of more lists things, and has no level for "does not apply"


def repeated_levels(customers: Customers, names: Iterable[str]) -> dict[tuple[str, str], Level]:
    """For each column and level that repeats a fact, the level under which the fact is told."""
    members = {}
    for name in sorted(names):
        column = customers.values[name]
        if is_category(column) and len(levels := column.cat.categories) <= MOST_LEVELS:
            for code, label in enumerate(levels):
                if (holds := column.array.codes == code).any():
                    members[Level(name, label, len(levels) == 2)] = np.packbits(holds).tobytes()
    return {
        (level.column, level.label): home
        for home, *others in same_facts(members, by_header=True)
        for level in others
        if level.refers_to(home)
        or (not level.is_flag and sum(o.label == level.label for o in (home, *others)) > 1)
    }
