"""Columns whose values give an outcome away.

Predicting the outcome well is not enough: where segments are far apart and the outcome follows
them, honest columns do that too. A leak mirrors the outcome, or knows what the rest cannot.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from segmentation_pipeline.associations import above_chance, held_out_tau
from segmentation_pipeline.columns import Reason
from segmentation_pipeline.headers.name import Name
from segmentation_pipeline.ingest.roles.outcomes import is_verdict

FEWEST_ROWS = 30  # with these, and FEWEST_CASES of the rarer outcome, chance is under 1 in 50,000
FEWEST_CASES = 5
MAX_CLASSES = 20  # a numeric outcome with more values than this is a quantity
GIVES_AWAY = 0.95  # share of the outcome's variance that one column explains
SAME_ORDER = 0.998  # rank correlation at which a number is the outcome in other units
FOLLOWS_SEGMENTS = 0.5  # when the other columns explain this much, the outcome is no secret
FEWEST_WITNESSES = 3  # fewer other columns than this cannot show that one stands alone
NEIGHBOURS, NEIGHBOUR_ROWS = 5, 1_000


def find_leaks(
    outcome: pd.Series, features: pd.DataFrame, new: Collection[str]
) -> dict[str, Reason]:
    """The reason for each of the `new` columns of `features` that gives `outcome` away."""
    known = outcome.notna().to_numpy()
    outcome, features = outcome[known], features[known]
    if len(outcome) < FEWEST_ROWS or not new:
        return {}
    copy = Reason.COPIES_OUTCOME
    if outcome.nunique() > MAX_CLASSES:
        return {name: copy for name in new if _same_order(features[name], outcome)}
    classes = pd.factorize(outcome)[0]
    if len(classes) - np.bincount(classes).max() < FEWEST_CASES:
        return {}

    leaks, suspects = {}, []
    for name in new:
        column = features[name]
        codes = pd.factorize(column)[0] + 1
        if min(held_out_tau(classes, codes), held_out_tau(codes, classes)) >= GIVES_AWAY:
            leaks[name] = copy
        elif held_out_tau(classes, np.minimum(codes, 1)) >= GIVES_AWAY:
            leaks[name] = Reason.FILLED_BY_OUTCOME
        elif max(held_out_tau(classes, codes), _explained_by_cut(classes, column)) >= GIVES_AWAY:
            suspects.append(name)

    told = [name for name in suspects if is_verdict(Name(name))]
    rest = features.drop(columns=[*leaks, *told])
    for name in suspects:
        if name in told or _stands_alone(name, rest, classes):
            leaks[name] = Reason.TELLS_OUTCOME
    return leaks


def _same_order(column: pd.Series, outcome: pd.Series) -> bool:
    if column.dtype != float or outcome.dtype != float or column.count() < FEWEST_ROWS:
        return False
    pair = pd.DataFrame({"column": column, "outcome": outcome})
    return bool(abs(pair.corr("spearman").iloc[0, 1]) >= SAME_ORDER)


def _explained_by_cut(classes: np.ndarray, column: pd.Series) -> float:
    """How much of `classes` the best split of a number into low and high explains."""
    if column.dtype != float or classes.max() != 1 or column.count() < FEWEST_ROWS:
        return 0.0
    values = column.to_numpy()
    order = np.argsort(values)[: column.count()]
    cuts = np.flatnonzero(np.diff(values[order]) > 0)
    if not len(cuts):
        return 0.0
    surplus = np.cumsum(classes[order] - classes[order].mean())[cuts]
    best = cuts[np.argmax(surplus**2 / ((cuts + 1) * (len(order) - cuts - 1)))]
    return held_out_tau(classes, np.where(np.isnan(values), 2, values > values[order[best]]))


def _stands_alone(name: str, features: pd.DataFrame, classes: np.ndarray) -> bool:
    others = features.drop(columns=name)
    column = features[name]
    if column.dtype == float:
        # A refund that is 0 for all who stayed is a consequence; a spend that varies is a cause.
        if (column.groupby(classes).nunique() == 1).any() and column.nunique() > MAX_CLASSES:
            return True
        if Name(name).is_measure:
            return False
    if others.shape[1] < FEWEST_WITNESSES:
        return False
    singly = (
        max(held_out_tau(classes, pd.factorize(other)[0] + 1), _explained_by_cut(classes, other))
        for _, other in others.items()
    )
    return max(*singly, _explained_by_neighbours(classes, others)) < FOLLOWS_SEGMENTS


def _explained_by_neighbours(classes: np.ndarray, features: pd.DataFrame) -> float:
    """The same where each row is told by the rows most like it in all of `features`."""
    step = -(-len(classes) // NEIGHBOUR_ROWS)
    classes, features = classes[::step], features.iloc[::step]
    distances = np.diag(np.full(len(classes), np.inf, dtype=np.float32))
    for name in sorted(features):
        if features[name].dtype == float:
            ranks = features[name].rank(pct=True).fillna(0.5).to_numpy(np.float32)
            distances += 2 * np.abs(ranks[:, None] - ranks)
        else:
            codes = features[name].cat.codes.to_numpy()
            distances += codes[:, None] != codes
    nearest = np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    return above_chance((classes == classes[nearest].T).sum() / NEIGHBOURS, len(classes), classes)
