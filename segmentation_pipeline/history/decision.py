"""Whether a snapshot keeps the model that it inherits."""

import numpy as np

from segmentation_pipeline.history.assigning import Placement, lacking, place
from segmentation_pipeline.history.drift import compare, shifts
from segmentation_pipeline.history.segmentation import Decision, Fit
from segmentation_pipeline.ingest.customers import Customers
from segmentation_pipeline.selection.borders import BorderSurvey, Evidence
from segmentation_pipeline.selection.resampling import crosstab, jaccard
from segmentation_pipeline.selection.scores import COMMON_ROWS
from segmentation_pipeline.selection.silhouette import mean_silhouette, silhouettes
from segmentation_pipeline.settings import Select

SAMPLE_ROWS = 20_000
SAME_SEGMENTS = 0.85  # Jaccard: as close as two fits of a highly stable model
NOTICEABLE = 0.02  # PSI; a split within one segment moves a whole column only this little
BETTER_SILHOUETTE = 0.02  # more than sampling moves the difference between two models
MANY_OUTLIERS = 0.05  # beyond the share that the model was fitted with
EMPTIED = 0.2  # of the share that a segment was fitted with


def decide(
    old: Fit, fresh: Fit, fresh_has_gaps: bool, customers: Customers, refit: str
) -> tuple[Decision, str]:
    pin, features = fresh.recipe.select, {column.name for column in customers.features}
    encoder = old.assigner.encoder
    if gone := [n for n in encoder.used if n not in features] or lacking(encoder, customers):
        return "refit", f'The inherited model needs "{gone[0]}", which is no longer clustered on.'
    if pin not in (old.recipe.select, Select()):
        return "refit", "The settings pin another algorithm or k."
    if refit == "always":
        return "refit", 'The settings say refit = "always".'
    decision, reason = _weigh(old, fresh, fresh_has_gaps, customers)
    if refit == "never" and decision == "refit":
        return "kept", f'The settings say refit = "never", though a refit is due. {reason}'
    return decision, reason


def _weigh(
    old: Fit, fresh: Fit, fresh_has_gaps: bool, customers: Customers
) -> tuple[Decision, str]:
    if _settings_changed(old, fresh):
        return "refit", "The settings for columns, features or the sweep have changed."

    sample = customers.sample(SAMPLE_ROWS, 0)
    before, after = place(old.assigner, sample), place(fresh.assigner, sample)
    overlaps = jaccard(crosstab(before.cluster, after.cluster, old.assigner.model.k))
    same = min(overlaps.max(axis=0).min(), overlaps.max(axis=1).min()) >= SAME_SEGMENTS
    if same and not _strayed(old, before):
        return "kept", "A fresh fit finds the same segments."

    used = old.assigner.encoder.used
    moved = [shift for shift in shifts(old.histograms, customers) if shift.column in used]
    moved.append(compare("the segments' sizes", old.members, count_members(before, len(overlaps))))
    drifted = [shift for shift in moved if shift.beyond(NOTICEABLE)]
    if not drifted:
        return "kept", f"The data has not drifted since the model was fitted on {old.date}."
    most = max(drifted, key=lambda shift: shift.psi)
    drift = f"The data has drifted (most in {most.column}, PSI {most.psi:.2f})"
    if gain := _gain(old, fresh, fresh_has_gaps, sample, before):
        return "refit", f"{drift} and {gain}."
    return "kept", f"{drift}, but a fresh fit is not materially better."


def count_members(placed: Placement, k: int) -> np.ndarray:
    """How many are in each cluster, outliers apart, then how many are outliers."""
    return np.bincount(np.where(placed.outlier, k, placed.cluster), minlength=k + 1)


def _strayed(old: Fit, before: Placement) -> bool:
    return bool(before.outlier.mean() - old.members[-1] / sum(old.members) >= MANY_OUTLIERS)


def _settings_changed(old: Fit, fresh: Fit) -> bool:
    was, now = old.recipe, fresh.recipe
    # A column that is new in the file is tolerated; one that the settings bring in is wanted.
    other_columns = set(old.assigner.encoder.used) != set(fresh.assigner.encoder.used)
    return (was.features, was.sweep) != (now.features, now.sweep) or (
        was.columns != now.columns and other_columns
    )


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
        np.unique(place(fit.assigner, sample).cluster, return_inverse=True)[1]
        for fit in (old, fresh)
    ]
    inherited, refitted = (mean_silhouette(w) or 0.0 for w in silhouettes(points, labellings))
    if refitted - inherited >= BETTER_SILHOUETTE:
        return f"a fresh fit raises the silhouette from {inherited:.2f} to {refitted:.2f}"
    borders = BorderSurvey(points, 0).borders(labellings[0]) if fresh_has_gaps else []
    if any(border.evidence < Evidence.FLAT for border in borders):
        return "a border between inherited segments no longer follows a gap"
    return None
