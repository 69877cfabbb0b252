"""From a raw table to typed customers: choose each column's role, then read its values."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from segmentation_pipeline.customers import (
    FEATURE_ROLES,
    Column,
    CustomerFile,
    Customers,
    sample_rows,
)
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.cells import PLAINLY, SLIP_SHARE, is_plain
from segmentation_pipeline.ingest.formats.raw_table import RawTable
from segmentation_pipeline.ingest.roles.assignment import (
    LISTED,
    NOTES,
    Plan,
    hold_out_outcomes,
    ignored,
    plan_column,
)
from segmentation_pipeline.ingest.roles.given import Listed, resolve
from segmentation_pipeline.ingest.roles.keys import choose_id, malformed_rows, read_ids
from segmentation_pipeline.ingest.roles.leaks import find_leaks
from segmentation_pipeline.ingest.roles.sample import SAMPLE_ROWS, Sample, sample_column
from segmentation_pipeline.ingest.values.written import Conventions, Values, read_values
from segmentation_pipeline.parallel import thread_map
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.spelling import name_key


def type_table(
    table: RawTable, date: dt.date, settings: Settings, known: Sequence[Column]
) -> CustomerFile:
    """Empties `table` column by column, so that text and values are never both held in full."""
    table = _respell(table, known)
    cells, count = table.columns, len(table.rows)
    before = {column.name: column for column in known}
    listed = resolve(table.name, settings.columns, cells, known)
    rows = sample_rows(count, SAMPLE_ROWS, seed=0)
    samples = {name: sample_column(name, cells[name], rows) for name in cells}
    id_column = _id_column(table, samples, rows, listed, before)
    id_name = id_column.name if id_column else None

    def plan(name: str) -> Plan:
        return plan_column(table.name, samples[name], cells[name], listed, before.get(name))

    others = [name for name in cells if name != id_name]
    plans = hold_out_outcomes(dict(zip(others, thread_map(plan, others), strict=True)), samples)
    ids = read_ids(cells.pop(id_name) if id_name else None, count)
    conventions = _conventions(table, date, settings, plans, samples, before)

    def read(name: str) -> Values | None:
        column, kind, was = cells.pop(name), plans[name].column.kind, before.get(name)
        reading = was.reading if was and was.kind == kind else None
        return read_values(samples[name].name, column, kind, conventions, reading) if kind else None

    found = zip(others, thread_map(read, others), strict=True)
    values = {name: read for name, read in found if read}
    dropped = _constants(plans, values)
    dropped |= _leaks(plans, {n: v for n, v in values.items() if n not in dropped}, rows)
    values = {name: read for name, read in values.items() if name not in dropped}

    columns = (
        {id_column.name: replace(id_column, missing=int(ids.isna().sum()))} if id_column else {}
    )
    for name in others:
        if name in values:
            columns[name] = _describe(table.name, plans[name].column, values[name])
        elif name in dropped:
            columns[name] = ignored(name, dropped[name])
        else:
            columns[name] = replace(
                plans[name].column, missing=0 if samples[name].filled else count
            )
    frame = pd.DataFrame({n: v.series for n, v in values.items()}, index=ids.index, copy=False)
    customers = Customers(date, ids, frame, tuple(columns[name] for name in samples))
    return CustomerFile(table.name, customers, table.rows, malformed_rows(table, id_name, ids))


def _respell(table: RawTable, known: Sequence[Column]) -> RawTable:
    spelling = {name_key(column.name): column.name for column in known}
    names = {name: spelling.get(name_key(name), name) for name in table.header}
    columns = {names[name]: table.columns.pop(name) for name in list(table.columns)}
    return replace(table, columns=columns, header=list(names.values()))


def _id_column(
    table: RawTable,
    samples: Mapping[str, Sample],
    rows: np.ndarray,
    listed: Listed,
    before: Mapping[str, Column],
) -> Column | None:
    free = [name for name in samples if name not in listed]
    stated = [(name, LISTED) for name, role in listed.roles.items() if role == "id"]
    stated += [(n, before[n].reason) for n in free if n in before and before[n].role == "id"]
    new = [samples[name] for name in free if name not in before]
    chosen = stated[0] if stated else choose_id(new, table.columns, rows, wary=bool(before))
    if chosen and not is_plain(table.columns[chosen[0]]):
        raise InputError(
            f'column "{chosen[0]}" of {table.name} holds lists, records or bytes, so it cannot be '
            "the id. Export it as text, or name another column with --id."
        )
    return Column(chosen[0], "id", None, chosen[1]) if chosen else None


def _conventions(
    table: RawTable,
    date: dt.date,
    settings: Settings,
    plans: Mapping[str, Plan],
    samples: Mapping[str, Sample],
    before: Mapping[str, Column],
) -> Conventions:
    showing = {
        name: samples[name].numbers
        for name, plan in plans.items()
        if plan.column.kind == "number" and samples[name].is_text and samples[name].numbers.lead
    }
    marks = {numbers.mark for numbers in showing.values()}
    learnt = {name: column.reading.decimal for name, column in before.items() if column.reading}
    otherwise = any(
        learnt.get(name) not in (None, numbers.mark)
        and numbers.lead >= max(PLAINLY, SLIP_SHARE * samples[name].distinct)
        for name, numbers in showing.items()
    )
    agreed = marks.pop() if len(marks) == 1 else None
    return Conventions(date, settings.input, agreed, table.comma_separated, otherwise)


def _constants(plans: Mapping[str, Plan], values: Mapping[str, Values]) -> dict[str, str]:
    """An outcome is kept: nobody may have churned yet, and next month someone will."""
    return {
        name: "constant" if read.series.count() else "empty of readable values"
        for name, read in values.items()
        if plans[name].inferred and plans[name].column.role != "outcome"
        if not read.varies and not (read.doubt and read.unreadable)
    }


def _leaks(
    plans: Mapping[str, Plan], values: Mapping[str, Values], rows: np.ndarray
) -> dict[str, str]:
    outcomes = [name for name in values if plans[name].column.role == "outcome"]
    if not outcomes:
        return {}
    sample = pd.DataFrame({name: read.series.array[rows] for name, read in values.items()})
    features = [name for name in values if plans[name].column.role in FEATURE_ROLES]
    leaks: dict[str, str] = {}
    for outcome in sorted(outcomes):
        kept = [name for name in features if name not in leaks]
        new = [name for name in kept if plans[name].inferred]
        leaks |= find_leaks(sample[outcome], sample[kept], new)
    return leaks


def _describe(file: str, column: Column, values: Values) -> Column:
    if values.doubt:
        raise InputError(f'column "{column.name}" of {file} {values.doubt}')
    notes = [column.reason]
    if column.kind == "category":
        levels = len(values.series.cat.categories)
        notes.append(f"{levels:,} level{'' if levels == 1 else 's'}")
    if order := values.reading.date_order:
        notes.append("read day first" if order == "dmy" else "read month first")
    if values.unreadable:
        were = "value was" if values.unreadable == 1 else "values were"
        notes.append(f"{values.unreadable:,} {were} infinite or unreadable and taken as missing")
    return replace(
        column,
        reason=NOTES.join(notes),
        missing=int(values.series.isna().sum()),
        unreadable=values.unreadable,
        reading=values.reading,
    )
