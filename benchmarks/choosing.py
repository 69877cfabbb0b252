"""How often the automatic choice is right, beside two choices that analysts usually make.

python -m benchmarks.choosing           # the seeds that are reported
python -m benchmarks.choosing --tuning  # the seeds that thresholds were tuned on
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score, silhouette_score

from benchmarks.real_tables import labelled
from benchmarks.tables import Case, planted, structureless
from segmentation_pipeline import KPrototypes, segment
from segmentation_pipeline.clustering.curves import knee
from segmentation_pipeline.parallel import one_native_thread
from segmentation_pipeline.selection.selecting import Selection

KS = range(2, 12)
RECOVERABLE = 0.95
METHODS = ("ours", "kmeans_silhouette", "kprototypes_elbow")
PLANTED, STRUCTURELESS = 150, 60


def best_at_true_k(selection: Selection, truth: np.ndarray) -> float:
    given = selection.labels[(selection.candidates.k == len(set(truth))).fillna(False)]
    return max((adjusted_rand_score(truth[selection.rows], labels) for labels in given), default=0)


def baselines(table: pd.DataFrame) -> dict[str, tuple[np.ndarray, dict[int, np.ndarray]]]:
    """For each baseline, the labels that it picks and its labels at every k."""
    numbers = table.select_dtypes("number")
    numbers = numbers.fillna(numbers.median())
    numbers = ((numbers - numbers.mean()) / numbers.std(ddof=0)).fillna(0)
    categories = table.drop(columns=numbers.columns)
    categories = categories.fillna({name: column.mode()[0] for name, column in categories.items()})
    mixed = numbers.join(categories)

    matrix = pd.get_dummies(mixed).to_numpy(float)
    by_k = {k: KMeans(k, n_init=10, random_state=0).fit_predict(matrix) for k in KS}
    best = max(KS, key=lambda k: _silhouette(matrix, by_k[k]))
    fits = [KPrototypes(k, init="auto", random_state=0, n_jobs=1).fit(mixed) for k in KS]
    bend = knee(np.array([fit.cost_ for fit in fits]))
    return {
        "kmeans_silhouette": (by_k[best], by_k),
        "kprototypes_elbow": (fits[bend].labels_, {fit.n_clusters: fit.labels_ for fit in fits}),
    }


def _silhouette(matrix: np.ndarray, labels: np.ndarray) -> float:
    return silhouette_score(matrix, labels, sample_size=2_000, random_state=0)


def measure(case: Case) -> dict[str, object]:
    ours = segment(case.table.reset_index(names="customer_id"))  # an id keeps a row of only gaps
    labels = ours.assignments.segment_id.to_numpy()
    ceiling = best_at_true_k(ours.stage("selected_models"), case.truth)
    with one_native_thread():
        others = baselines(case.table)
    k = len(set(case.truth))
    given = [adjusted_rand_score(case.truth, by_k[k]) for _, by_k in others.values()]
    row: dict[str, object] = {"name": case.name, "ceiling": max(ceiling, *given)}
    for method, found in zip(
        METHODS, [labels, *(pick for pick, _ in others.values())], strict=True
    ):
        row[f"{method} right"] = len(set(found)) == k
        row[f"{method} ari"] = adjusted_rand_score(case.truth, found)
        row[f"{method} ami"] = adjusted_mutual_info_score(case.truth, found)
    return row


def measure_planted(seed: int) -> dict[str, object]:
    return measure(planted(seed))


def verdict_without_structure(seed: int) -> str:
    return segment(structureless(seed).table).summary.structure[0]


def main() -> None:
    first = 0 if "--tuning" in sys.argv else 10_000
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        results = pd.DataFrame(pool.map(measure_planted, range(first, first + PLANTED)))
        verdicts = list(pool.map(verdict_without_structure, range(first, first + STRUCTURELESS)))
        real = pd.DataFrame(pool.map(measure, labelled())).set_index("name")

    easy, hard = results[results.ceiling >= RECOVERABLE], results[results.ceiling < RECOVERABLE]
    summary = {
        method: {
            f"recoverable: wrong k, of {len(easy)}": (~easy[f"{method} right"]).sum(),
            "recoverable: median ARI": easy[f"{method} ari"].median(),
            f"harder: mean ARI, of {len(hard)}": hard[f"{method} ari"].mean(),
            **{f"{name}: AMI": value for name, value in real[f"{method} ami"].items()},
            "labelled real: mean AMI": real[f"{method} ami"].mean(),
            "labelled real: median lead over k-means": (
                real[f"{method} ami"] - real["kmeans_silhouette ami"]
            ).median(),
        }
        for method in METHODS
    }
    print(pd.DataFrame(summary).round(3).to_string())
    print("Our misses:", ", ".join(easy.name[~easy["ours right"]]) or "none")
    print(f"No structure, of {len(verdicts)}:", pd.Series(verdicts).value_counts().to_dict())


if __name__ == "__main__":
    main()
