"""Whether a snapshot keeps the model that it inherits."""

from dataclasses import dataclass

import numpy as np

from segmentation_pipeline.associations import crosstab, jaccard
from segmentation_pipeline.columns import Unwanted
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.features.borders import BorderSurvey
from segmentation_pipeline.history.relatives import Published, Relatives
from segmentation_pipeline.prediction.assigning import Placement, lacking, place
from segmentation_pipeline.prediction.drift import NOTICEABLE, compare, shifts
from segmentation_pipeline.prediction.segmentation import Fit
from segmentation_pipeline.selection.merit import Cut, merit
from segmentation_pipeline.selection.scores import COMMON_ROWS
from segmentation_pipeline.selection.silhouette import mean_silhouette, silhouettes
from segmentation_pipeline.settings import Select
from segmentation_pipeline.storage.source import Source

SAMPLE_ROWS = 20_000
SAME_SEGMENTS = 0.85  # Jaccard: as close as two fits of a highly stable model
BETTER = 0.05  # in merit: well beyond the lead that another sample could reverse
MANY_OUTLIERS = 0.05  # beyond the share that the model was fitted with
EMPTIED = 0.2  # of the share that a segment was fitted with


@dataclass(frozen=True)
class Review:
    keep: bool
    reason: str
    advice: str | None = None  # why the model would not be kept, were it not frozen


def require_keepable(kin: Relatives, customers: Customers, source: Source) -> None:
    """Refuse a run that could only go on by changing a frozen model."""
    if source.settings.history.refit != "never" or source.purpose != "run":
        return
    for relative in kin.nearest_first[:1]:
        if obstacle := _obstacle(relative.segmentation.fit, customers, source.settings.select):
            raise InputError(
                f'refit = "never" freezes the model of {relative.segmentation.fit.date}, so '
                f"{source.name} cannot be run like this. {obstacle} To fit a new model, run that "
                "file with --refit."
            )


def review(
    relative: Published,
    old: Fit,
    fresh: Fit,
    fresh_has_gaps: bool,
    customers: Customers,
    source: Source,
) -> Review:
    """Whether to keep `old`, the relative's model."""
    policy = source.settings.history.refit
    if source.purpose == "refit":
        return Review(False, "A refit was asked for with --refit.")
    if obstacle := _obstacle(old, customers, fresh.recipe.select):
        return Review(False, obstacle)
    if policy == "always":
        return Review(False, 'The settings say refit = "always".')
    if change := _change(relative, old, fresh, customers, source):
        found = Review(False, change)
    else:
        found = _weigh(old, fresh, fresh_has_gaps, customers)
    if policy == "never" and not found.keep:
        return Review(True, 'The settings say refit = "never".', advice=found.reason)
    return found


def _obstacle(old: Fit, customers: Customers, pin: Select) -> str | None:
    """Why the model cannot serve at all."""
    customers, encoder = customers.as_inherited(), old.assigner.encoder
    unwanted, kinds = Unwanted.of((), customers.columns), {h.column: h.kind for h in old.histograms}
    if personal := [n for n in encoder.used if unwanted.covers(n, kinds.get(n) == "date")]:
        return f'The model needs "{personal[0]}", a personal detail that is no longer stored.'
    features = {column.name for column in customers.features}
    if gone := [n for n in encoder.used if n not in features] or lacking(encoder, customers):
        return f'The model needs "{gone[0]}", which is no longer clustered on.'
    if pin != old.recipe.select and not (
        pin.k in (None, old.assigner.model.k) and pin.algorithm in (None, old.algorithm)
    ):
        return f"The model is {old.algorithm} with k = {old.assigner.model.k}, and the pin differs."
    return None


def _change(
    relative: Published, old: Fit, fresh: Fit, customers: Customers, source: Source
) -> str | None:
    """What the user has changed that calls for another model."""
    was, now = old.recipe, fresh.recipe
    if (was.features, was.sweep) != (now.features, now.sweep):
        return "The settings for features or the sweep have changed."
    then = relative.source or source
    if then.settings.input.condition != source.settings.input.condition:
        return "The filter has changed, and with it who is segmented."
    refitted_file = old.date == fresh.date  # the snapshot that the model was fitted on, run again
    # A column that is new in a later file is tolerated. One that the user brings in is wanted.
    had, used = {each.column: each for each in old.histograms}, old.assigner.encoder.used
    reread = set(customers.inherited.values) if customers.inherited else set()
    inherited = {column.name for column in customers.as_inherited().features}
    for column in customers.columns:
        name = column.tag_of or column.name
        restated = was.columns.said_of(name) != now.columns.said_of(name)
        added = refitted_file and then.digest != source.digest and column.name in inherited - {*had}
        if (
            column.name in fresh.assigner.encoder.used
            and column.name not in used
            and (added or restated)
        ):
            return f'"{name}" is now among the columns to cluster on.'
        if restated and column.name in reread and column.name in used:
            return f'The settings say to read "{name}" another way.'
    lifted = any(pin and not getattr(now.select, key) for key, pin in then.settings.select)
    if lifted and (old.algorithm, len(old.members)) != (fresh.algorithm, len(fresh.members)):
        return "A pin has been lifted."
    stated = [each.settings.input.model_dump(exclude={"path", "where"}) for each in (then, source)]
    if refitted_file and stated[0] != stated[1] and {had[n] for n in used} - {*fresh.histograms}:
        return "The file is now read another way."
    return None


def _weigh(old: Fit, fresh: Fit, fresh_has_gaps: bool, customers: Customers) -> Review:
    sample = customers.sample(SAMPLE_ROWS, 0)
    before, after = place(old.assigner, sample.as_inherited()), place(fresh.assigner, sample)
    overlaps = jaccard(crosstab(before.cluster, after.cluster, old.assigner.model.k))
    same = min(overlaps.max(axis=0).min(), overlaps.max(axis=1).min()) >= SAME_SEGMENTS
    if same and not _strayed(old, before):
        return Review(True, "A fresh fit finds the same segments.")

    used = old.assigner.encoder.used
    if misjudged := sorted(({*(old.fixed_dates or ())} ^ {*(fresh.fixed_dates or ())}) & {*used}):
        return Review(False, f'The dates in "{misjudged[0]}" do not age as the model assumed.')
    moved = [
        shift for shift in shifts(old.histograms, customers.as_inherited()) if shift.column in used
    ]
    moved.append(compare("the segments' sizes", old.members, count_members(before, len(overlaps))))
    drifted = [shift for shift in moved if shift.beyond(NOTICEABLE)]
    if not drifted:
        return Review(
            True, f"The model's columns have not drifted since it was fitted on {old.date}."
        )
    most = max(drifted, key=lambda shift: shift.psi)
    drift = f"The data has shifted since the fit of {old.date} (most in {most.column})"
    if gain := _gain(old, fresh, fresh_has_gaps, sample, before):
        return Review(False, f"{drift} and {gain}.")
    return Review(True, f"{drift}, but a fresh fit is not materially better.")


def count_members(placed: Placement, k: int) -> np.ndarray:
    """How many are in each cluster, outliers apart, then how many are outliers."""
    return np.bincount(np.where(placed.outlier, k, placed.cluster), minlength=k + 1)


def _strayed(old: Fit, before: Placement) -> bool:
    return bool(before.outlier.mean() - old.members[-1] / sum(old.members) >= MANY_OUTLIERS)


def _gain(
    old: Fit, fresh: Fit, fresh_has_gaps: bool, sample: Customers, before: Placement
) -> str | None:
    """In what way the fresh fit is materially better, if it is."""
    k, fresh_k = old.assigner.model.k, fresh.assigner.model.k
    was = np.array(old.members) / sum(old.members)
    now = count_members(before, k) / len(sample)
    if fresh_has_gaps and fresh_k > k:
        return f"a fresh fit finds {fresh_k} separate segments where the inherited one has {k}"
    if _strayed(old, before):
        return f"{now[-1]:.0%} of customers fit none of the inherited segments"
    if (now[:-1] < EMPTIED * was[:-1]).any():
        return "an inherited segment has all but emptied"

    sample = sample.sample(COMMON_ROWS, 0)
    points = fresh.assigner.encoder.encode(sample).compact
    labellings = [
        np.unique(place(fit.assigner, rows).cluster, return_inverse=True)[1]
        for fit, rows in ((old, sample.as_inherited()), (fresh, sample))
    ]
    survey = BorderSurvey(points, 0)
    inherited, refitted = (
        merit(Cut.of(np.bincount(found), mean_silhouette(widths) or 0.0, survey.borders(found)))
        for found, widths in zip(labellings, silhouettes(points, labellings), strict=True)
    )
    if refitted - inherited >= BETTER:
        return f"a fresh fit raises the merit from {inherited:.2f} to {refitted:.2f}"
    return None
