"""Each column's role: from the settings, else from the neighbouring snapshot, else inferred."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from segmentation_pipeline.columns import (
    FEATURE_ROLES,
    FOR_NOW,
    PLACES,
    Column,
    Kind,
    Reason,
    Role,
)
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.headers.name import Name
from segmentation_pipeline.ingest.cells import PLAINLY, Cells, is_plain
from segmentation_pipeline.ingest.roles.given import KIND_LISTS, Given
from segmentation_pipeline.ingest.roles.held_back import is_sensitive, tools_own
from segmentation_pipeline.ingest.roles.kinds import can_be, infer_kind, is_worded_number
from segmentation_pipeline.ingest.roles.outcomes import is_hindsight, is_outcome
from segmentation_pipeline.ingest.roles.sample import TINY, ColumnSample
from segmentation_pipeline.ingest.values.scales import learn_ranks

_FEATURE_ROLE: dict[Kind, Role] = {"number": "numeric", "category": "categorical", "date": "date"}


@dataclass(frozen=True)
class RolePlan:
    """A column's role, and the kind of its cells, before all of them have been read."""

    column: Column
    inferred: bool = False  # only then may its values still overturn it, as constant or as a leak
    carried: bool = False  # from another snapshot, whose model reads it as it did then


def ignored(name: str, reason: Reason, about: str | None = None) -> Column:
    return Column(name, "ignored", None, reason, about)


def plan_column(
    file: str,
    sample: ColumnSample,
    cells: Cells,
    given: Given,
    known: Column | None,
    personal: Reason | None,
) -> RolePlan:
    """The plan for any column but the id."""
    name = sample.name.text
    role, kind = given.roles.get(name), given.kinds.get(name)
    if role == "ignored":
        return RolePlan(ignored(name, Reason.GIVEN))
    if name in given and not is_plain(cells):
        raise InputError(
            f'column "{name}" of {file} holds records, times or bytes, which cannot be used. List '
            "it under `ignore` instead."
        )
    if kind:
        kind = _given_kind(file, sample, kind, known)
        column = Column(name, role or _FEATURE_ROLE[kind], kind, Reason.GIVEN)
        return RolePlan(column, carried=bool(known and known.written_as == kind))
    if personal and not (role and personal in PLACES):
        return RolePlan(ignored(name, personal))
    if known and known.reason in FOR_NOW:
        known = None
    if known and not role and known.role in ("ignored", "id"):
        return RolePlan(
            ignored(name, Reason.IDENTIFIER if known.role == "id" else known.reason, known.about)
        )
    if known and (written := known.written_as) and _still_holds(known, sample, cells):
        was = _FEATURE_ROLE[written] if known.role in FEATURE_ROLES else known.role
        column = Column(name, role or was, written, Reason.GIVEN if role else known.reason)
        return RolePlan(column, carried=True)

    kind, reason = infer_kind(sample, cells)
    if role:  # kept even where inference would drop it
        is_amount = not sample.name.is_code and personal != Reason.POSTAL_CODES
        fallback: Kind = (
            "number" if sample.filled and is_amount and can_be("number", sample) else "category"
        )
        return RolePlan(
            Column(name, role, fallback if personal else kind or fallback, Reason.GIVEN)
        )
    if not kind:
        return RolePlan(ignored(name, reason), inferred=True)
    if known and known.role not in FEATURE_ROLES:
        return RolePlan(Column(name, known.role, kind, known.reason))
    return RolePlan(Column(name, _FEATURE_ROLE[kind], kind, reason), inferred=True)


def as_in_a_new_history(
    plans: Mapping[str, RolePlan], samples: Mapping[str, ColumnSample], given: Given
) -> dict[str, RolePlan]:
    """With outcomes held out, sensitive attributes held back and a tool's own columns ignored."""
    plans, own = dict(plans), tools_own(samples)
    names = [sample.name for sample in samples.values()]
    free = [n for n, plan in plans.items() if n not in given and plan.column.role in FEATURE_ROLES]

    def change(name: str, column: Column) -> None:
        plans[name] = replace(plans[name], column=column)

    for name in free:
        column, sample = plans[name].column, samples[name]
        answers = len({text.casefold() for text in sample.texts[:TINY].to_pylist()})
        if name in own:
            change(name, ignored(name, own[name]))
        elif column.kind != "date" and is_outcome(sample.name, answers, names):
            change(name, replace(column, role="outcome", reason=Reason.OUTCOME))
        elif column.kind != "date" and is_sensitive(sample):
            change(name, replace(column, role="descriptor", reason=Reason.SENSITIVE))
        elif plans[name].carried and column.kind == "category":
            if is_worded_number(sample):
                change(name, Column(name, "numeric", "number", Reason.NUMBERS))
            elif sample.holds_lists:
                change(name, replace(column, reason=Reason.LIST))
    outcomes = [Name(name) for name, plan in plans.items() if plan.column.role == "outcome"]
    for name in free:
        if plans[name].column.role in FEATURE_ROLES and is_hindsight(samples[name].name, outcomes):
            change(name, ignored(name, Reason.HINDSIGHT))
    return plans


def _given_kind(file: str, sample: ColumnSample, kind: Kind, known: Column | None) -> Kind:
    """Dates of birth and worded scales can be given as numbers, which is what they become."""
    if kind == "number" and not is_worded_number(sample):
        if (known and known.is_age) or (sample.name.has("birth") and sample.holds_dates):
            return "date"
        if not can_be(kind, sample) and ((known and known.ranks) or learn_ranks(sample.tally)):
            return "category"
    if can_be(kind, sample):
        return kind
    raise InputError(
        f'column "{sample.name.text}" is given under `{KIND_LISTS[kind]}`, but most of its values '
        f"in {file} are not {kind}s. Correct them, or list it under `categorical` or `ignore`."
    )


def _still_holds(known: Column, sample: ColumnSample, cells: Cells) -> bool:
    """Whether the values leave the known kind standing."""
    if not (kind := known.written_as) or not is_plain(cells):
        return False
    if not sample.filled:
        return len(cells) < TINY or not known.kind  # nobody need have a tag
    if kind != "category":
        worded = bool(known.reading and known.reading.worded)
        return sample.filled < PLAINLY or worded or can_be(kind, sample)
    if sample.distinct <= TINY or known.reason == Reason.CODES:
        return True
    if known.reason == Reason.GIVEN and sample.uniqueness <= 0.5:
        return True
    return infer_kind(sample, cells)[0] not in ("number", "date")
