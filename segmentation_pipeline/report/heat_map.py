"""The heat map: each segment against all customers, on the columns where they differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.interpretation.groups import is_category
from segmentation_pipeline.interpretation.measures import NEGLIGIBLE, measure_of
from segmentation_pipeline.interpretation.phrases import Wording
from segmentation_pipeline.interpretation.profiles import Figures
from segmentation_pipeline.interpretation.repeats import repeated_levels
from segmentation_pipeline.interpretation.rounding import percent
from segmentation_pipeline.spelling import NO, YES, in_order, level_keys

COLUMNS, DESCRIPTORS, LEVELS = 14, 4, 3  # the map then fits about one printed page
LEAST_GAP = 0.1  # between segments' shares; a level with less is flat
LEAST_SPREAD = 0.25  # the same for means, in standard deviations
MOST = 0.6  # a level that this much of a segment has is shown, whatever else is
FULL_SHADE = 3.0  # times the overall figure, or a third of it
FULL_GAP = 0.5  # from the overall share; doubling a rare level is no strong colour
FULL_SPREAD = 1.5  # standard deviations, where a ratio would mislead
_FLAT = LEAST_GAP / FULL_GAP  # as a difference in shade


@dataclass(frozen=True)
class Cell:
    text: str
    lift: float  # NaN where a ratio would mislead
    shade: float  # from -1, far below all customers, to 1


@dataclass(frozen=True)
class HeatRow:
    column: str
    level: str | None
    label: str
    overall: str
    cells: dict[int, Cell]  # by segment id


def heat_map(figures: Figures, ranked: Sequence[str], sample: Customers) -> list[HeatRow]:
    """Rows for the first of the `ranked` columns that are not flat, then for the descriptors."""
    described = [column.name for column in sample.having("descriptor") if column.kind]
    rows = _Rows(figures, sample)
    chosen = [
        row
        for names, most in ((ranked, COLUMNS), (described, DESCRIPTORS))
        for own in islice(filter(None, map(rows.of, names)), most)
        for row in own
    ]
    return list({(row.column, row.level): row for row in chosen}.values())


class _Rows:
    def __init__(self, figures: Figures, sample: Customers) -> None:
        self._figures, self._sample, self._wording = figures, sample, Wording(sample)
        self._repeated = repeated_levels(sample, sample.values)

    def of(self, name: str) -> list[HeatRow]:
        if name not in self._figures:
            return []
        if not is_category(self._sample.values[name]):
            return list(self._means(name))
        if name in self._sample.ranks:
            return self._scale(name)
        return [row for level in self._levels(name) for row in self._told(name, level)]

    def _told(self, name: str, level: str) -> list[HeatRow]:
        """A level that repeats another column is told under that one."""
        if not (home := self._repeated.get((name, level))):
            return [self._shares(name, [level])]
        levels = self._levels(home.column) if home.is_flag else [home.label]
        return [self._shares(home.column, [each]) for each in levels]

    def _levels(self, name: str) -> list[str]:
        """Those whose shares differ most, and any that most of a segment has."""
        shares = {str(level): [*own.values.values()] for level, own in self._figures[name].items()}
        keys = dict(zip(shares, level_keys(shares), strict=True))
        varied = [level for level in shares if np.ptp(shares[level]) >= LEAST_GAP]
        if {*keys.values()} == {YES, NO}:
            return [level for level in varied if keys[level] == YES]
        # Beside its yes, a no seldom adds anything.
        spare = [v for v in varied if keys[v] != NO or YES not in map(keys.get, varied)]
        widest = sorted(spare, key=lambda level: -np.ptp(shares[level]))[:LEVELS]
        return [level for level in varied if level in widest or max(shares[level]) >= MOST]

    def _scale(self, name: str) -> list[HeatRow]:
        """Answers on a scale as those above and those below the usual one, and that one."""
        own = {str(level): each for level, each in self._figures[name].items()}
        ranked = in_order(own, self._sample.ranks[name])
        reached = np.cumsum([own[level].overall for level in ranked])
        usual = int(np.searchsorted(reached, reached[-1] / 2)) if ranked else 0
        sides = {"or above": ranked[usual + 1 :], "or below": ranked[:usual][::-1]}
        rows = [self._shares(name, levels, side) for side, levels in sides.items() if levels]
        most = [level for level in own if max(own[level].values.values()) >= MOST]
        others = [level for level in most if not any(level in each for each in sides.values())]
        rows[1:1] = [self._shares(name, [level]) for level in others]
        return [row for row in rows if np.ptp([c.shade for c in row.cells.values()]) >= _FLAT]

    def _shares(self, name: str, levels: list[str], further: str = "") -> HeatRow:
        """Of all these levels together, under the name of the first."""
        own = [self._figures[name][level] for level in levels]
        sums = {segment: sum(each.values[segment] for each in own) for segment in own[0].values}
        overall, label = sum(each.overall for each in own), self._wording.level(name, levels[0])
        cells = {
            segment: Cell(
                percent(min(round(share, 9), 1)),
                share / overall,
                np.clip((share - overall) / FULL_GAP, -1, 1),
            )
            for segment, share in sums.items()
        }
        label += f" {further}" * (len(levels) > 1)
        return HeatRow(name, levels[0], label, percent(overall), cells)

    def _means(self, name: str) -> Iterator[HeatRow]:
        own, values = self._figures[name][None], self._sample.values[name].to_numpy()
        known, means = values[~np.isnan(values)], np.array([*own.values.values()])
        size = np.abs(known).max(initial=0) or 1.0
        spread = size * (np.std(known / size) if len(known) else 0)
        overall = own.overall
        (column,) = (each for each in self._sample.columns if each.name == name)
        measure = measure_of(column, overall, self._wording, self._sample.date)
        has_lift = measure.has_size and overall > 0 and (means >= -NEGLIGIBLE * overall).all()
        # A heavy tail inflates the spread, so means that are far apart as a ratio count too.
        is_wide = has_lift and means.max() >= FULL_SHADE * means.min()
        if not spread or (np.ptp(means) < LEAST_SPREAD * spread and not is_wide):
            return
        if has_lift:
            lifts = means.clip(0) / overall
            by_ratio = np.log(lifts.clip(1 / FULL_SHADE, FULL_SHADE)) / np.log(FULL_SHADE)
        else:
            lifts, by_ratio = np.full(len(means), np.nan), np.zeros(len(means))
        by_spread = ((means - overall) / (FULL_SPREAD * spread)).clip(-1, 1)
        shades = np.where(np.abs(by_ratio) > np.abs(by_spread), by_ratio, by_spread)
        shades *= -1 if column.kind == "date" else 1  # held as days ago, and shown as dates
        cells = map(Cell, map(measure.figure, means), lifts, shades)
        label = f"{measure.label}, {measure.unit}" if measure.unit else measure.label
        by_segment = dict(zip(own.values, cells, strict=True))
        yield HeatRow(name, None, label, measure.figure(overall), by_segment)
