"""The held-out outcomes by segment, and how much of them the segments explain."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from segmentation_pipeline.associations import ratio, variance_explained
from segmentation_pipeline.clustering.model import NOISE
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.interpretation.groups import (
    FOLDS,
    Groups,
    draw_sample,
    is_category,
    unit_scaled,
)
from segmentation_pipeline.interpretation.predictors import Predictors
from segmentation_pipeline.parallel import thread_map
from segmentation_pipeline.spelling import YES, level_keys
from segmentation_pipeline.storage.schemas import OUTCOMES

UPPER_QUANTILE = 0.975  # of a two-sided 95% interval
SCORED_ROWS = 10_000  # an AUC is then within about 0.01
SCORED_LEVELS = 10  # the commonest; rarer ones would carry next to no weight in the mean AUC
TREES = 30  # more add under 0.005 to an AUC
TREE_ROWS = 2_500  # drawn afresh for each tree, so the forest still sees every row
LEAF_SHARE = 0.004  # of a tree's rows; smaller leaves learn an outcome's noise
SPLIT_SHARE = 1 / 3  # of the predictors, as Breiman advises for regression


def outcomes_by_segment(
    customers: Customers, segment_ids: np.ndarray, used: Iterable[str], seed: int
) -> pd.DataFrame:
    """The `outcomes` table. Customers whose outcome is missing are left out of it."""
    segment_ids, columns = np.asarray(segment_ids), sorted(used)
    tables = []
    for name in sorted(outcome.name for outcome in customers.having("outcome")):
        outcome = customers.values[name]
        if outcome.isna().all():
            continue
        summarise, metric = (_rates, "auc") if is_category(outcome) else (_means, "r2")
        by_segment, by_columns = _scores(customers, outcome, segment_ids, columns, seed)
        tables.append(
            summarise(outcome, Groups.of(segment_ids)).assign(
                outcome=name, metric=metric, segment_score=by_segment, all_columns_score=by_columns
            )
        )
    if not tables:
        return OUTCOMES.schema.empty_table().to_pandas()
    return pd.concat(tables, ignore_index=True).astype({"level": "str"})[OUTCOMES.names]


def outcome_separation(customers: Customers, labels: np.ndarray) -> float:
    """The share of the first outcome's variance that lies between clusters, noise left out."""
    outcomes = customers.having("outcome")
    if not outcomes:
        return np.nan
    outcome, labels = customers.values[outcomes[0].name], np.asarray(labels)
    rows = (labels != NOISE) & outcome.notna().to_numpy()
    if not rows.any():
        return np.nan
    outcome, groups = outcome[rows], Groups.of(labels[rows])
    if is_category(outcome):
        sums, squares = groups.count_levels(outcome).astype(float), float(len(outcome))
    else:
        values = unit_scaled(outcome.to_numpy())
        sums, squares = groups.sum_known(values)[0][:, None], float(np.square(values).sum())
    return variance_explained(sums, groups.sizes, squares)


def headline_level(levels_with_shares: Mapping[str, float]) -> str:
    """The level worth showing: the one that means yes, else the rarest."""
    keys = dict(zip(levels_with_shares, level_keys(levels_with_shares), strict=True))
    return min(
        levels_with_shares,
        key=lambda level: (keys[level] != YES, levels_with_shares[level], level),
    )


def _rates(outcome: pd.Series, groups: Groups) -> pd.DataFrame:
    """Each level's rate with Wilson's interval, which stays honest near 0 and for few rows."""
    from scipy.special import ndtri

    counts = groups.count_levels(outcome)[:, :-1]
    present = counts.any(axis=0)
    levels, counts = outcome.cat.categories[present].tolist(), counts[:, present]
    known = counts.sum(axis=1, keepdims=True)
    rates = ratio(counts, known)
    pull = ratio(ndtri(UPPER_QUANTILE) ** 2, known)
    centres = (rates + pull / 2) / (1 + pull)
    margins = np.sqrt(pull * rates * (1 - rates) + pull**2 / 4) / (1 + pull)
    return pd.DataFrame(
        {
            "segment_id": np.repeat(groups.ids, len(levels)),
            "level": levels * len(groups),
            "value": rates.ravel(),
            # Clipped, since rounding can leave a rate of 0 or 1 just outside its interval.
            "ci_low": (centres - margins).clip(0, rates).ravel(),
            "ci_high": (centres + margins).clip(rates, 1).ravel(),
            "lift": (rates / (counts.sum(axis=0) / known.sum())).ravel(),
        }
    )


def _means(outcome: pd.Series, groups: Groups) -> pd.DataFrame:
    """The mean with Student's interval, which needs two values."""
    from scipy.special import stdtrit

    values = outcome.to_numpy()
    sums, known = groups.sum_known(values)
    means = ratio(sums, known)
    squares, _ = groups.sum_known(np.square(values - means[groups.index]))
    freedom = np.where(known > 1, known - 1, np.nan)
    margins = stdtrit(freedom, UPPER_QUANTILE) * np.sqrt(squares / freedom / known)
    return pd.DataFrame(
        {
            "segment_id": groups.ids,
            "level": None,
            "value": means,
            "ci_low": means - margins,
            "ci_high": means + margins,
            "lift": ratio(means, sums.sum() / known.sum()),
        }
    )


def _scores(
    customers: Customers, outcome: pd.Series, segment_ids: np.ndarray, used: list[str], seed: int
) -> tuple[float, float]:
    """Cross-validated scores of the segments' means and of a forest, on the same folds."""
    # Drawn level by level, so that a rare outcome is in the sample and in every fold.
    strata = outcome.array.codes if is_category(outcome) else np.where(outcome.isna(), NOISE, 0)
    sample = draw_sample(strata, SCORED_ROWS, seed)
    if is_category(outcome):
        commonest = np.argsort(-sample.population, kind="stable")
        scored = commonest[: 1 if len(commonest) == 2 else SCORED_LEVELS]
        targets = (sample.groups.index[:, None] == scored).astype(float)
    else:
        targets = unit_scaled(outcome.to_numpy()[sample.rows])[:, None]
    matrix = Predictors.of(customers, used, sample.rows).matrix
    segments, weights = Groups.of(segment_ids[sample.rows]), sample.weights
    folds = sample.groups.folds(seed)
    score = _auc if is_category(outcome) else _r2

    def score_fold(fold: int) -> list[float] | None:
        test = folds == fold
        if test.all() or not test.any() or not np.ptp(targets[test], axis=0).any():
            return None
        predictions = (
            _segment_means(segments, targets, weights * ~test)[test],
            _forest_predictions(matrix[~test], targets[~test], matrix[test], seed + fold),
        )
        return [score(targets[test], predicted, weights[test]) for predicted in predictions]

    scores = [pair for pair in thread_map(score_fold, range(FOLDS)) if pair]
    by_segment, by_columns = np.mean(scores, axis=0) if scores else (np.nan, np.nan)
    return float(by_segment), float(by_columns)


def _segment_means(segments: Groups, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's segment's weighted means; the overall ones where the segment has no weight."""
    sums = np.column_stack([segments.sum_known(target * weights)[0] for target in targets.T])
    means = ratio(sums, segments.sum_known(weights)[0][:, None])
    return np.where(np.isnan(means), sums.sum(axis=0) / weights.sum(), means)[segments.index]


def _forest_predictions(
    matrix: np.ndarray, targets: np.ndarray, unseen: np.ndarray, seed: int
) -> np.ndarray:
    """Regression on a level's indicator estimates its probability, so one model serves both."""
    from sklearn.ensemble import RandomForestRegressor

    rows = min(len(matrix), TREE_ROWS)
    forest = RandomForestRegressor(
        TREES,
        min_samples_leaf=max(round(LEAF_SHARE * rows), 1),
        max_features=SPLIT_SHARE,
        max_samples=rows,
        random_state=seed,
    )
    forest.fit(matrix, targets if targets.shape[1] > 1 else targets[:, 0])
    return forest.predict(unseen).reshape(len(unseen), -1)


def _auc(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> float:
    """Each level against the rest, averaged by the levels' shares."""
    from sklearn.metrics import roc_auc_score

    varied = np.ptp(truth, axis=0) > 0
    truth, predicted = truth[:, varied], predicted[:, varied]
    areas = roc_auc_score(truth, predicted, average=None, sample_weight=weights)
    return float(np.average(np.atleast_1d(areas), weights=(weights[:, None] * truth).sum(axis=0)))


def _r2(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> float:
    from sklearn.metrics import r2_score

    return float(r2_score(truth, predicted, sample_weight=weights))
