"""Whether real customer tables give the same segments again, and segments that are of use."""

import datetime as dt

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.real_tables import customer_tables
from benchmarks.tables import Case
from segmentation_pipeline import segment

RERUNS, KEPT = 4, 0.9
DATE = dt.date(2026, 1, 31)


def told_apart(outcome: np.ndarray, labels: pd.Series) -> float:
    """The share of the outcome's variance that lies between segments."""
    values = pd.Series(outcome, labels.index)
    return float(values.groupby(labels).transform("mean").var() / values.var())


def measure(case: Case) -> dict[str, object]:
    whole = segment(case.table, date=DATE)
    labels, ks, agreements = whole.assignments.segment_id, [], []
    for seed in range(1, RERUNS + 1):
        rows = np.random.default_rng(seed).permutation(len(labels))[: int(KEPT * len(labels))]
        again = segment(case.table.iloc[np.sort(rows)], date=DATE).assignments.segment_id
        ks.append(again.nunique())
        agreements.append(adjusted_rand_score(labels[again.index], again))
    return {
        "table": case.name,
        "verdict": whole.summary.structure[0],
        "k": labels.nunique(),
        "k again": " ".join(map(str, ks)),
        "mean ARI": np.mean(agreements),
        "lowest ARI": min(agreements),
        "largest": labels.value_counts(normalize=True).max(),
        "outcome explained": told_apart(case.truth, labels),
    }


def main() -> None:
    results = pd.DataFrame(map(measure, customer_tables()))
    print(results.round(3).to_string(index=False))
    print(f"Mean ARI on {KEPT:.0%} of the rows: {results['mean ARI'].mean():.3f}")


if __name__ == "__main__":
    main()
