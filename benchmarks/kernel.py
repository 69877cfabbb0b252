"""k = 2..9 with 10 starts, beside FasterKModes, kluster-fudge and kmodes."""

from functools import partial
from typing import Any

import kluster_fudge
import numpy as np
import pandas as pd
from FasterKModes import FasterKModes, FasterKPrototypes
from kmodes import kmodes, kprototypes

from benchmarks.tables import prepared, telco
from benchmarks.timing import compare, timed
from segmentation_pipeline import KModes, KPrototypes
from segmentation_pipeline.synthetic.population import Design, generate_table

KS, SHARED_OPTIONS, GAMMA = range(2, 10), {"n_init": 10, "random_state": 0}, 0.5
KMODES_ROWS = 1_000  # a size that the kmodes package can finish


def matrix(table: pd.DataFrame) -> tuple[np.ndarray, list[int]]:
    """Standardised numbers, then category codes, and the positions of those."""
    numbers = table.select_dtypes("number")
    codes = [pd.factorize(table[name])[0] for name in table if name not in numbers]
    rows = np.column_stack([(numbers - numbers.mean()) / numbers.std(ddof=0), *codes])
    return rows.astype(np.float32, order="C"), list(range(numbers.shape[1], rows.shape[1]))


def sweep(estimator: Any, rows: np.ndarray, categorical: list[int] | None) -> list[Any]:
    models = [estimator(n_clusters=k, **SHARED_OPTIONS) for k in KS]
    for model in models:
        model.fit(rows) if categorical is None else model.fit(rows, categorical=categorical)
    return models


def total_cost(models: list[Any], rows: np.ndarray, categorical: list[int] | None) -> float:
    """Of the models' clusters around their own means and modes, counted alike for every package."""
    total = 0.0
    for model in models:
        labels = getattr(model, "labels_", getattr(model, "labels", None))
        labels = model.predict(rows) if labels is None else labels
        for members in (rows[labels == label] for label in np.unique(labels)):
            for at, column in enumerate(members.T):
                if categorical is None or at in categorical:
                    mismatches = len(column) - np.bincount(column.astype(int)).max()
                    total += mismatches * (1 if categorical is None else GAMMA)
                else:
                    total += len(column) * column.var(dtype=float)
    return total


def race(title: str, rows: np.ndarray, categorical: list[int] | None, peer: str) -> None:
    # Every package gets a random start, since k-modes runs Cao's only once.
    estimators = {
        "ours": (partial(KModes, init="auto"), partial(KPrototypes, init="auto", gamma=GAMMA)),
        "FasterKModes": (
            partial(FasterKModes, print_log=False, use_simd=True),
            partial(FasterKPrototypes, print_log=False, gamma=GAMMA),
        ),
        "kluster-fudge": (partial(kluster_fudge.KModes, init_method="random"), None),
        "kmodes": (
            partial(kmodes.KModes, init="Huang", n_jobs=-1),
            partial(kprototypes.KPrototypes, init="Huang", n_jobs=-1, gamma=GAMMA),
        ),
    }
    ours, theirs = (estimators[name][categorical is not None] for name in ("ours", peer))
    seconds, models = timed(partial(sweep, ours, rows, categorical), repeats=15)
    if peer != "kmodes":  # they compile on their first fit, as we do, so they are warmed up too
        sweep(theirs, rows[:KMODES_ROWS], categorical)
    peer_seconds, peer_models = timed(partial(sweep, theirs, rows, categorical))
    cost, peer_cost = (total_cost(each, rows, categorical) for each in (models, peer_models))
    compare(title, seconds, peer, peer_seconds, f"Total cost {cost:,.0f} against {peer_cost:,.0f}.")


def main() -> None:
    race(f"k-prototypes, 15 columns of {telco()[0]}", *matrix(prepared()[1]), "FasterKModes")
    design = Design(k=5, numbers=5, categories=10, separation=4, gaps=0)
    rows, categorical = matrix(generate_table(design, 100_000, seed=0)[0])
    codes = np.ascontiguousarray(rows[:, categorical], np.uint8)
    race("k-prototypes, 100,000 rows", rows, categorical, "FasterKModes")
    for peer in ("kluster-fudge", "FasterKModes"):
        race("k-modes, 100,000 rows", codes, None, peer)
    race(f"k-prototypes, {KMODES_ROWS:,} rows", rows[:KMODES_ROWS], categorical, "kmodes")
    race(f"k-modes, {KMODES_ROWS:,} rows", codes[:KMODES_ROWS], None, "kmodes")
