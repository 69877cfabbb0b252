"""Each column's role: from the settings, else from the neighbouring snapshot, else inferred."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from segmentation_pipeline.customers import FEATURE_ROLES, Column, Kind, Role
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.headers.name import Name
from segmentation_pipeline.ingest.cells import PLAINLY, Cells, is_plain
from segmentation_pipeline.ingest.roles.given import KIND_LISTS, Listed
from segmentation_pipeline.ingest.roles.kinds import Verdict, can_be, infer_kind
from segmentation_pipeline.ingest.roles.outcomes import hindsight_reason, is_outcome
from segmentation_pipeline.ingest.roles.sample import TINY, Sample

LISTED = "set in the settings"
FOR_NOW = ("constant", "empty")  # reasons to ignore a column that its next file may lift
NOTES = "; "  # in a reason, what follows this is about one file and is not handed on
_FEATURE_ROLE: dict[Kind, Role] = {"number": "numeric", "category": "categorical", "date": "date"}


@dataclass(frozen=True)
class Plan:
    """A column's role before all of its values have been read."""

    column: Column
    inferred: bool  # only then may its values still overturn it, as constant or as a leak


def ignored(name: str, reason: str) -> Column:
    return Column(name, "ignored", None, reason)


def plan_column(
    file: str, sample: Sample, cells: Cells, listed: Listed, known: Column | None
) -> Plan:
    """The plan for any column but the id."""
    name = sample.name.text
    role, kind = listed.roles.get(name), listed.kinds.get(name)
    if role == "ignored":
        return Plan(ignored(name, LISTED), inferred=False)
    if name in listed and not is_plain(cells):
        raise InputError(
            f'column "{name}" of {file} holds lists, records, times or bytes, which cannot be '
            "used. List it under `ignore` instead."
        )
    if kind:
        if not can_be(kind, sample):
            raise InputError(
                f'column "{name}" is given under `{KIND_LISTS[kind]}`, but most of its values in '
                f"{file} are not {kind}s. Correct them, or list it under `categorical` or `ignore`."
            )
        return Plan(Column(name, role or _FEATURE_ROLE[kind], kind, LISTED), inferred=False)
    if known and known.reason.startswith(FOR_NOW):
        known = None
    if known and not role and known.role == "ignored":
        return Plan(ignored(name, known.reason), inferred=False)
    if known and not role and known.role == "id":
        return Plan(ignored(name, "a second identifier"), inferred=False)
    if known and _still_holds(known, sample, cells):
        reason = LISTED if role else known.reason.partition(NOTES)[0]
        return Plan(Column(name, role or known.role, known.kind, reason), inferred=False)

    verdict = infer_kind(sample, cells)
    if role:
        return Plan(_held_out(sample, role, verdict), inferred=False)
    if not verdict.kind:
        return Plan(ignored(name, verdict.reason), inferred=True)
    if known and known.role not in FEATURE_ROLES:
        reason = known.reason.partition(NOTES)[0]
        return Plan(Column(name, known.role, verdict.kind, reason), inferred=False)
    column = Column(name, _FEATURE_ROLE[verdict.kind], verdict.kind, verdict.reason)
    return Plan(column, inferred=True)


def hold_out_outcomes(plans: Mapping[str, Plan], samples: Mapping[str, Sample]) -> dict[str, Plan]:
    """Give inferred columns the roles that names such as `churn` and `churn_score` call for."""
    plans = dict(plans)
    names = [sample.name for sample in samples.values()]
    free = [name for name, plan in plans.items() if plan.inferred and plan.column.kind]
    for name in free:
        column, sample = plans[name].column, samples[name]
        answers = len({text.casefold() for text in sample.texts[:TINY].to_pylist()})
        if column.kind != "date" and is_outcome(sample.name, answers, names):
            reason = "named as an outcome, so it is reported by segment and not clustered on"
            plans[name] = Plan(replace(column, role="outcome", reason=reason), inferred=True)
    outcomes = [Name(name) for name, plan in plans.items() if plan.column.role == "outcome"]
    for name in free:
        hindsight = hindsight_reason(samples[name].name, outcomes)
        if hindsight and plans[name].column.role != "outcome":
            plans[name] = Plan(ignored(name, hindsight), inferred=True)
    return plans


def _still_holds(known: Column, sample: Sample, cells: Cells) -> bool:
    """Whether the values leave the known kind standing."""
    if not known.kind or not is_plain(cells):
        return False
    if not sample.filled:
        return len(cells) < TINY
    if known.kind != "category":
        return sample.filled < PLAINLY or can_be(known.kind, sample)
    if sample.distinct <= TINY or known.reason.startswith("codes"):
        return True
    if known.reason.startswith(LISTED) and sample.uniqueness <= 0.5:
        return True
    return infer_kind(sample, cells).kind not in ("number", "date")


def _held_out(sample: Sample, role: Role, verdict: Verdict) -> Column:
    """A listed outcome or descriptor, which is kept even where inference would drop it."""
    if not verdict.kind and verdict.reason.endswith("never stored"):
        return ignored(sample.name.text, verdict.reason)
    is_amount = not sample.name.is_code and "postal" not in verdict.reason
    kind: Kind = (
        "number" if sample.filled and is_amount and can_be("number", sample) else "category"
    )
    return Column(sample.name.text, role, verdict.kind or kind, LISTED)
