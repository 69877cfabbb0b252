"""How each segment differs from all customers, column by column."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from segmentation_pipeline.associations import ratio
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.interpretation.groups import Groups, is_category
from segmentation_pipeline.parallel import thread_map
from segmentation_pipeline.storage.schemas import PROFILES

MISSING = "(missing)"
OTHER = "(other)"
LISTED_LEVELS = 60  # room for states or weeks of the year; nobody reads a longer list
LEVELS_PER_SEGMENT = 5  # a small segment's own levels may be rare among all customers


@dataclass(frozen=True)
class Figure:
    """A column's mean, or a level's share."""

    overall: float
    values: dict[int, float]  # by segment id, where it is known


Figures = dict[str, dict[str | None, Figure]]  # by column and level; a mean has no level


def figures_of(profiles: pd.DataFrame) -> Figures:
    figures: Figures = {}
    for row in profiles[profiles["value"].notna()].itertuples():
        level, own = row.level if pd.notna(row.level) else None, figures.setdefault(row.column, {})
        own.setdefault(level, Figure(row.overall, {})).values[row.segment_id] = row.value
    return figures


def profile_segments(customers: Customers, segment_ids: np.ndarray) -> pd.DataFrame:
    """The `profiles` table, exact over all rows.

    A mean is over the values that are known. A category's shares are of all the segment's
    customers and add up to 1, with the levels `MISSING` and `OTHER` where they are needed.
    """
    groups = Groups.of(segment_ids)

    def profile(name: str) -> pd.DataFrame:
        column = customers.values[name]
        return (_shares if is_category(column) else _means)(column, groups).assign(column=name)

    table = pd.concat(thread_map(profile, sorted(customers.values)))
    table["level"] = table["level"].astype("str")
    table["lift"] = ratio(table["value"].to_numpy(), table["overall"].to_numpy())
    return table.sort_values("segment_id", kind="stable", ignore_index=True)[PROFILES.names]


def level_names(column: pd.Series) -> list[str]:
    """A name for each of the counts of `Groups.count_levels`."""
    levels = column.cat.categories.tolist()
    return [*levels, _unlike(MISSING, levels)]


def _unlike(name: str, levels: Collection[str]) -> str:
    while name in levels:
        name = f"({name})"
    return name


def _means(column: pd.Series, groups: Groups) -> pd.DataFrame:
    sums, known = groups.sum_known(column.to_numpy())
    return pd.DataFrame(
        {
            "segment_id": groups.ids,
            "level": None,
            "value": ratio(sums, known),
            "overall": float(ratio(sums.sum(), known.sum())),
            "is_mode": False,
        }
    )


def _shares(column: pd.Series, groups: Groups) -> pd.DataFrame:
    counts, names = groups.count_levels(column), level_names(column)
    listed = _listed_levels(counts)
    levels, shown = [names[code] for code in listed], counts[:, listed]
    modes = shown.argmax(axis=1)
    pooled = groups.sizes - shown.sum(axis=1)
    if pooled.any():
        levels.append(_unlike(OTHER, names))
        shown = np.column_stack([shown, pooled])
    return pd.DataFrame(
        {
            "segment_id": np.repeat(groups.ids, len(levels)),
            "level": levels * len(groups),
            "value": (shown / groups.sizes[:, None]).ravel(),
            "overall": np.tile(shown.sum(axis=0) / groups.sizes.sum(), len(groups)),
            "is_mode": (modes[:, None] == np.arange(len(levels))).ravel(),
        }
    )


def _listed_levels(counts: np.ndarray) -> np.ndarray:
    """The codes that get rows of their own, commonest first."""
    totals = counts.sum(axis=0)
    commonest = np.argsort(-totals, kind="stable")
    listed = np.zeros(len(totals), dtype=bool)
    listed[commonest[:LISTED_LEVELS]] = True
    for own in counts:
        top = np.argsort(-own, kind="stable")[:LEVELS_PER_SEGMENT]
        listed[top[own[top] > 0]] = True
    listed[-1] = True
    return commonest[(listed & (totals > 0))[commonest]]
