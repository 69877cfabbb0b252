"""One column's cells as a new history would read them and, if that differs, as its history does."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, replace

from segmentation_pipeline.columns import Column, Reading, Reason
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.cells import PLAINLY, SLIP_SHARE, Cells
from segmentation_pipeline.ingest.formats.raw_table import RawTable
from segmentation_pipeline.ingest.roles.assignment import RolePlan, ignored
from segmentation_pipeline.ingest.roles.given import Given
from segmentation_pipeline.ingest.roles.personal import holds_birth_dates
from segmentation_pipeline.ingest.roles.sample import TINY, ColumnSample
from segmentation_pipeline.ingest.values import meaning
from segmentation_pipeline.ingest.values.meaning import Typed
from segmentation_pipeline.ingest.values.written import (
    Conventions,
    Values,
    agreed_mark,
    read_values,
)
from segmentation_pipeline.settings import Input
from segmentation_pipeline.spelling import level_key

UNIQUE = 0.98  # of a sample, in a column that is offered as the id


@dataclass(frozen=True)
class Versions:
    fresh: list[Typed]
    inherited: list[Typed] | None = None  # None where it is the same
    doubt: str | None = None

    def require_sure(self, file: str) -> None:
        if self.doubt:
            raise InputError(f'column "{self.fresh[0].column.name}" of {file} {self.doubt}')


@dataclass(frozen=True)
class ColumnReader:
    conventions: Conventions
    samples: Mapping[str, ColumnSample]
    known: Mapping[str, Column]
    given: Given
    learns: bool
    percentages: frozenset[str]

    @classmethod
    def of(
        cls,
        table: RawTable,
        date: dt.date,
        stated: Input,
        plans: Mapping[str, RolePlan],
        samples: Mapping[str, ColumnSample],
        known: Mapping[str, Column],
        given: Given,
        learns: bool,
    ) -> "ColumnReader":
        written = [samples[name] for name, plan in plans.items() if plan.column.kind == "number"]
        showing = [sample for sample in written if sample.shows_mark]
        learnt = {name: column.reading.decimal for name, column in known.items() if column.reading}
        otherwise = any(
            learnt.get(sample.name.text) not in (None, sample.numbers.mark)
            and sample.numbers.lead >= max(PLAINLY, SLIP_SHARE * sample.distinct)
            for sample in showing
        )
        agreed = agreed_mark(sample.numbers.mark for sample in showing)
        conventions = Conventions(date, stated, agreed, table.comma_separated, otherwise)
        return cls(conventions, samples, known, given, learns, table.percentages)

    def read(self, cells: Cells, plan: RolePlan, fresh: RolePlan) -> Versions:
        """`plan` is the history's, and `fresh` a new history's."""
        name, date = plan.column.name, self.conventions.date
        was = self.known.get(name)
        known = (was.reading or Reading()) if was and plan.carried else None
        inherited, values = None, None
        if known:
            values = self._values(cells, plan.column, known, known.worded)
            inherited = meaning.apply(plan.column, values, meaning.as_known(values, known), date)
            if not self.learns:
                return Versions(inherited, doubt=values.doubt)
        column, sample = fresh.column, self.samples[name]
        if not column.kind:
            return Versions(
                [self._ignored(column, len(cells))], inherited, values.doubt if values else None
            )

        known = known if column.kind == plan.column.kind else None
        worded = (known.worded if known else {}) | (
            sample.worded if column.kind == "number" else {}
        )
        if not (values and known and worded == known.worded):
            values = self._values(cells, column, known, worded)
        # An outcome is kept: nobody may have churned yet, and next month someone will.
        is_constant = not values.varies and not (values.doubt and values.unreadable)
        if fresh.inferred and column.role != "outcome" and is_constant:
            reason = Reason.CONSTANT if values.series.count() else Reason.EMPTY
            return Versions([Typed(ignored(name, reason), None)])
        typed = meaning.apply(column, values, self._learn(column, values, known), date)
        return Versions(
            typed, None if inherited and _alike(typed, inherited) else inherited, values.doubt
        )

    def _values(
        self, cells: Cells, column: Column, known: Reading | None, worded: dict[str, float]
    ) -> Values:
        as_age = bool(known and known.as_age)
        if column.kind == "date" and self.learns:
            as_age |= holds_birth_dates(self.samples[column.name], self.conventions.day)
        assert column.kind
        values = read_values(cells, column.kind, self.conventions, known, as_age, worded)
        if known and known.fractions and column.name in self.percentages:
            reading = replace(values.reading, fractions=True)
            return replace(values, series=(values.series / 100).round(12), reading=reading)
        return values

    def _learn(self, column: Column, values: Values, known: Reading | None) -> Reading:
        wanted = self.given.wanted[column.name]
        if column.role == "outcome" or column.reason == Reason.CODES:
            wanted = replace(wanted, order=wanted.order or ())
        if column.reason == Reason.LIST or (column.role == "descriptor" and known and known.tags):
            wanted = replace(wanted, is_list=True)
        if wanted.order:
            present = {level_key(level) for level in values.series.cat.categories[:1000]}
            if len(values.series) >= TINY and len(present & {*map(level_key, wanted.order)}) < min(
                2, len(present)
            ):
                raise InputError(
                    f'the levels given for "{column.name}" under `ordinal` are not those of that '
                    "column. Write them as they are in the file."
                )
        return meaning.learn(column, values, wanted, known)

    def _ignored(self, column: Column, rows: int) -> Typed:
        sample = self.samples[column.name]
        unique = sample.filled_share >= UNIQUE and sample.uniqueness >= UNIQUE
        return Typed(replace(column, missing=0 if sample.filled else rows, unique=unique), None)


def _alike(fresh: list[Typed], inherited: list[Typed]) -> bool:
    def same(a: Typed, b: Typed) -> bool:
        what = [(t.column.name, t.column.role, t.column.kind, t.column.ranks) for t in (a, b)]
        if what[0] != what[1]:
            return False
        return a.series is b.series or (a.series is not None and a.series.equals(b.series))

    return len(fresh) == len(inherited) and all(map(same, fresh, inherited))
