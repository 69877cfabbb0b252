"""From a raw table to typed customers: choose each column's role, then read its values.

In a running history a column may be read twice: as a new history would read it, for the fresh fit,
and as the inherited model learnt it, in case that is kept.
"""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from segmentation_pipeline.columns import FEATURE_ROLES, PERSONAL, Column, Reason
from segmentation_pipeline.customers import CustomerFile, Customers, Inherited, sample_rows
from segmentation_pipeline.ingest.column_reader import ColumnReader, Versions
from segmentation_pipeline.ingest.formats.raw_table import RawTable
from segmentation_pipeline.ingest.roles.assignment import (
    RolePlan,
    as_in_a_new_history,
    ignored,
    plan_column,
)
from segmentation_pipeline.ingest.roles.given import resolve
from segmentation_pipeline.ingest.roles.keys import find_id, malformed_rows, read_ids
from segmentation_pipeline.ingest.roles.leaks import find_leaks
from segmentation_pipeline.ingest.roles.personal import coordinates_among, personal_reason
from segmentation_pipeline.ingest.roles.sample import SAMPLE_ROWS, ColumnSample, sample_column
from segmentation_pipeline.ingest.values.meaning import Typed
from segmentation_pipeline.parallel import thread_map
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.spelling import name_key


def type_table(
    table: RawTable,
    date: dt.date,
    settings: Settings,
    known: Sequence[Column],
    learn: bool = True,
    sampled: Mapping[str, ColumnSample] = {},
) -> CustomerFile:
    """Without `learn`, columns that are `known` are read exactly as they were, and only so.

    Empties `table` column by column, so that text and values are never both held in full.
    """
    before = {column.name: column for column in known if not column.tag_of}
    table = _respell(table, before)
    cells, count = table.columns, len(table.rows)
    given = resolve(table.name, settings.columns, cells, table.aliases, before)
    rows = sample_rows(count, SAMPLE_ROWS, seed=0)
    samples = {name: sampled.get(name) or sample_column(name, cells[name], rows) for name in cells}
    personal = _personal({n: s for n, s in samples.items() if learn or n not in before})
    id_column = find_id(table, samples, rows, given, before, personal)
    id_name = id_column.name if id_column else None

    def plan(name: str) -> RolePlan:
        was = before.get(name)
        return plan_column(table.name, samples[name], cells[name], given, was, personal.get(name))

    others = [name for name in cells if name != id_name]
    plans = dict(zip(others, thread_map(plan, others), strict=True))
    fresh = as_in_a_new_history(plans, samples, given) if learn else plans
    ids = read_ids(cells.pop(id_name) if id_name else None, count)
    reader = ColumnReader.of(table, date, settings.input, plans, samples, before, given, learn)
    read = thread_map(lambda name: reader.read(cells.pop(name), plans[name], fresh[name]), others)
    versions = dict(zip(others, read, strict=True))
    for name, leak in _leaks(versions, fresh, rows).items():
        versions = _without(versions, name, leak)
    for each in versions.values():
        each.require_sure(table.name)

    if id_column:
        id_column = replace(id_column, missing=int(ids.isna().sum()))
        versions[id_column.name] = Versions([Typed(id_column, None)])
    in_order = [versions[name] for name in samples]
    customers = Customers(date, ids, *_table([t for each in in_order for t in each.fresh], ids))
    if any(each.inherited for each in in_order):
        columns = tuple(t.column for each in in_order for t in each.inherited or each.fresh)
        values, _ = _table([t for each in in_order for t in each.inherited or ()], ids)
        customers = replace(customers, inherited=Inherited(values, columns))
    return CustomerFile(table.name, customers, table.rows, malformed_rows(table, id_name, ids))


def _respell(table: RawTable, known: Mapping[str, Column]) -> RawTable:
    """With each column under the name by which the history knows it."""
    spelling = {name_key(name): name for name in known if known[name].reason != Reason.EMPTY}
    names = {name: spelling.get(name_key(name), name) for name in table.header}
    for name, alias in table.aliases.items():
        old = spelling.get(name_key(alias))
        if old and name_key(name) not in spelling and old not in names.values():
            names[name] = old
    columns = {names[name]: table.columns.pop(name) for name in list(table.columns)}
    aliases = {names.get(n, n): a if names.get(n) != a else n for n, a in table.aliases.items()}
    return replace(
        table,
        columns=columns,
        header=list(names.values()),
        aliases=aliases,
        percentages=frozenset(names[name] for name in table.percentages),
    )


def _personal(samples: Mapping[str, ColumnSample]) -> dict[str, Reason]:
    found = zip(samples, thread_map(personal_reason, samples.values()), strict=True)
    places = dict.fromkeys(coordinates_among(samples), Reason.COORDINATES)
    return places | {name: reason for name, reason in found if reason in PERSONAL}


def _leaks(
    versions: Mapping[str, Versions], plans: Mapping[str, RolePlan], rows: np.ndarray
) -> dict[str, Column]:
    typed = {t.column.name: t for each in versions.values() for t in each.fresh if t.column.kind}
    outcomes = [name for name, each in typed.items() if each.column.role == "outcome"]
    if not outcomes:
        return {}
    sample = pd.DataFrame(
        {n: t.series.array[rows] for n, t in typed.items() if t.series is not None}
    )
    features = [name for name, each in typed.items() if each.column.role in FEATURE_ROLES]
    leaks: dict[str, Column] = {}
    for outcome in sorted(outcomes):
        kept = [name for name in features if name not in leaks]
        new = [name for name in kept if plans[typed[name].column.tag_of or name].inferred]
        found = find_leaks(sample[outcome], sample[kept], new)
        leaks |= {name: ignored(name, reason, outcome) for name, reason in found.items()}
    return leaks


def _without(versions: dict[str, Versions], name: str, leak: Column) -> dict[str, Versions]:
    """A leak that is one tag of a list takes only its own flag away."""
    if name in versions:
        return versions | {name: Versions([Typed(leak, None)])}
    for owner, each in versions.items():
        head, *flags = each.fresh
        if (reading := head.column.reading) and any(flag.column.name == name for flag in flags):
            kept = [
                (t, f) for t, f in zip(reading.tags, flags, strict=True) if f.column.name != name
            ]
            column = replace(head.column, reading=replace(reading, tags=tuple(t for t, _ in kept)))
            return versions | {owner: Versions([Typed(column, None), *(flag for _, flag in kept)])}
    return versions


def _table(typed: Sequence[Typed], ids: pd.Series) -> tuple[pd.DataFrame, tuple[Column, ...]]:
    series = {each.column.name: each.series for each in typed if each.series is not None}
    frame = pd.DataFrame(series, index=ids.index, copy=False)
    return frame, tuple(each.column for each in typed)
