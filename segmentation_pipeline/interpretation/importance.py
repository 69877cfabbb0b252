"""Which columns tell the segments apart: by variance, by a forest and by SHAP."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from segmentation_pipeline.associations import ratio
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.interpretation.groups import (
    FOLDS,
    Groups,
    SegmentSample,
    draw_sample,
    is_category,
    unit_scaled,
)
from segmentation_pipeline.interpretation.outcomes import headline_level
from segmentation_pipeline.interpretation.predictors import Predictors
from segmentation_pipeline.interpretation.profiles import level_names
from segmentation_pipeline.parallel import thread_map

if TYPE_CHECKING:
    from sklearn.ensemble import RandomForestClassifier

MEAN_ROWS = 50_000  # a scaled mean is then within about 0.01 of the exact one
FOREST_ROWS = 6_000  # beyond this the ranking no longer changes
QUICK_FOREST_ROWS = 2_000  # enough to find the top few columns
TREES = 24  # for each fold, so the published importances average three times as many
LEAVES = 64  # several for each of a dozen segments; SHAP's cost grows with them
SPLIT_SHARE = 0.25  # of the predictors; a square root rarely draws the telling few of hundreds
SHAP_ROWS = 120  # for each fold; a mean size settles long before a single value would


def importances(
    customers: Customers, segment_ids: np.ndarray, used: Iterable[str], seed: int
) -> pd.DataFrame:
    """The `importances` table. Each fold's forest is scored and explained on rows new to it."""
    columns = sorted(used)
    variance = rank_by_variance(customers, segment_ids, columns, seed)
    sample = draw_sample(segment_ids, FOREST_ROWS, seed)
    groups = sample.groups
    predictors = Predictors.of(customers, columns, sample.rows)
    folds = groups.folds(seed)
    # A segment's only customer cannot be held out: no forest would have heard of that segment.
    folds[groups.sizes[groups.index] == 1] = -1
    tested = [np.flatnonzero(folds == fold) for fold in range(FOLDS)]
    forests = thread_map(
        lambda fold: _forest(
            predictors.matrix[folds != fold], groups.index[folds != fold], seed + fold
        ),
        range(FOLDS),
    )
    fitted = [_Fold(f, rows) for f, rows in zip(forests, tested, strict=True) if len(rows)]
    score = _balanced_accuracy(fitted, predictors, groups)
    impurity = np.mean([forest.feature_importances_ for forest in forests], axis=0)
    shap = _mean_absolute_shap(fitted, predictors, groups, seed)
    return pd.concat(
        [
            variance,
            _ranked("forest", columns, predictors.by_column(impurity), score),
            _ranked("shap", columns, shap.mean(axis=0), score),
            *[
                _ranked("shap", columns, own, score, int(segment_id))
                for segment_id, own in zip(groups.ids, shap, strict=True)
            ],
        ],
        ignore_index=True,
    )


def rank_by_variance(
    customers: Customers, labels: np.ndarray, used: Iterable[str], seed: int
) -> pd.DataFrame:
    """Columns by the variance across segments of their `scaled_means`, noise left out."""
    columns = sorted(used)
    sample = draw_sample(labels, MEAN_ROWS, seed)
    spreads = [_variance(_scaled(customers.values[name], sample)[1]) for name in columns]
    return _ranked("variance", columns, np.array(spreads))


def rank_by_forest(
    customers: Customers, labels: np.ndarray, used: Iterable[str], seed: int
) -> pd.DataFrame:
    """Columns by their importance in one small, unvalidated forest, noise left out."""
    columns = sorted(used)
    sample = draw_sample(labels, QUICK_FOREST_ROWS, seed)
    if len(sample.groups) < 2:
        return _ranked("forest", columns, np.zeros(len(columns)))
    predictors = Predictors.of(customers, columns, sample.rows)
    forest = _forest(predictors.matrix, sample.groups.index, seed)
    return _ranked("forest", columns, predictors.by_column(forest.feature_importances_))


def scaled_means(customers: Customers, labels: np.ndarray, columns: Iterable[str]) -> pd.DataFrame:
    """`label`, `column`, `level` and a `value` from 0 to 1, noise left out.

    For a number that is the mean after min-max scaling, NaN where a segment has no values. For a
    category it is the share of the level whose share varies most between the segments.
    """
    sample = draw_sample(labels, MEAN_ROWS, seed=0)
    rows = []
    for name in columns:
        level, means = _scaled(customers.values[name], sample)
        rows += [(i, name, level, mean) for i, mean in zip(sample.groups.ids, means, strict=True)]
    return pd.DataFrame(rows, columns=["label", "column", "level", "value"])


def _scaled(column: pd.Series, sample: SegmentSample) -> tuple[str | None, np.ndarray]:
    column, groups = column.iloc[sample.rows], sample.groups
    if not len(groups):
        return None, np.empty(0)
    if not is_category(column):
        return None, ratio(*groups.sum_known(unit_scaled(column.to_numpy())))
    shares, names = groups.count_levels(column) / groups.sizes[:, None], level_names(column)
    spreads = shares.var(axis=0)
    # The two levels of a yes/no column always tie.
    tied = np.flatnonzero(np.isclose(spreads, spreads.max()) & shares.any(axis=0))
    level = headline_level({names[code]: shares[:, code].mean() for code in tied})
    return level, shares[:, names.index(level)]


def _variance(means: np.ndarray) -> float:
    known = means[~np.isnan(means)]
    return float(known.var()) if len(known) else 0.0


@dataclass(frozen=True)
class _Fold:
    forest: "RandomForestClassifier"
    rows: np.ndarray  # the sample's rows that it was not fitted on


def _forest(matrix: np.ndarray, index: np.ndarray, seed: int) -> "RandomForestClassifier":
    from sklearn.ensemble import RandomForestClassifier

    if 2 * len(np.unique(index)) > len(index):
        # scikit-learn warns that so many classes look like a regression unless each row repeats.
        matrix, index = matrix.repeat(2, axis=0), index.repeat(2)
    return RandomForestClassifier(
        TREES,
        max_leaf_nodes=LEAVES,
        max_features=SPLIT_SHARE,
        class_weight="balanced",
        random_state=seed,
    ).fit(matrix, index)


def _balanced_accuracy(fitted: list[_Fold], predictors: Predictors, groups: Groups) -> float:
    if len(groups) < 2 or not fitted:
        return np.nan
    right = np.full(len(groups.index), np.nan)
    for fold in fitted:
        predicted = fold.forest.predict(predictors.matrix[fold.rows])
        right[fold.rows] = predicted == groups.index[fold.rows]
    return float(np.nanmean(ratio(*groups.sum_known(right))))


def _mean_absolute_shap(
    fitted: list[_Fold], predictors: Predictors, groups: Groups, seed: int
) -> np.ndarray:
    """(segments, columns): how far a column moves the probability of being in each segment.

    The segment's own customers and the others count half each, so that a small segment is
    explained by what sets it apart, on the same scale as a large one.
    """
    if len(groups) < 2 or not fitted:
        return np.zeros((len(groups), len(predictors.columns)))
    from shap import TreeExplainer

    sizes, owners = [], []
    for fold in fitted:
        rows = fold.rows[draw_sample(groups.index[fold.rows], SHAP_ROWS, seed).rows]
        values = TreeExplainer(fold.forest).shap_values(predictors.matrix[rows])
        # Signed values add up, so a category's indicators are summed before taking the size.
        sizes.append(np.abs(predictors.by_column(values.transpose(0, 2, 1))))
        owners.append(groups.index[rows])
    own = np.concatenate(owners)[:, None] == np.arange(len(groups))
    weights = np.where(own, ratio(1, own.sum(axis=0)), ratio(1, (~own).sum(axis=0)))
    return np.einsum("rs,rsc->sc", weights / weights.sum(axis=0), np.concatenate(sizes))


def _ranked(
    method: str,
    columns: list[str],
    values: np.ndarray,
    score: float = np.nan,
    segment_id: int | None = None,
) -> pd.DataFrame:
    order = np.argsort(-values, kind="stable")
    return pd.DataFrame(
        {
            "method": method,
            "segment_id": pd.array([segment_id] * len(columns), dtype="Int32"),
            "column": [columns[position] for position in order],
            "importance": values[order],
            "rank": np.arange(1, len(columns) + 1),
            "validation_score": score,
        }
    )
