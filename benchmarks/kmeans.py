"""The k-means sweep on 1,000,000 x 30, beside faiss, which samples too, and scikit-learn."""

import faiss
import numpy as np
from sklearn.cluster import KMeans

from benchmarks.timing import compare, timed
from segmentation_pipeline import segment
from segmentation_pipeline.clustering.algorithms import run_sweep
from segmentation_pipeline.parallel import one_native_thread, thread_map
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.synthetic.population import Design, generate_table

DESIGN = Design(
    k=6, numbers=30, categories=0, noise_numbers=0, noise_categories=0, skewed=0, gaps=0
)
PLAIN = Settings(features={"scale": "standard", "prune": False}, sweep={"algorithms": ["kmeans"]})
KS = range(2, 12)


def main() -> None:
    table = generate_table(DESIGN, 1_000_000, seed=0)[0]
    segment(table[:500], settings=PLAIN)  # loads the compiled kernels
    whole, found = timed(lambda: segment(table, settings=PLAIN))
    encoder, customers = found.stage("encoder"), found.stage("clean_customers")
    parts = encoder.map_chunks(customers, lambda encoded: encoded.compact)
    rows = np.ascontiguousarray(np.hstack([part.numbers for part in parts]).T)

    def inertia(labels: np.ndarray) -> float:
        members = (rows[labels == label] for label in np.unique(labels))
        return float(sum(each.var(axis=0, dtype=float).sum() * len(each) for each in members))

    def ours() -> np.ndarray:
        with one_native_thread():
            sweep = run_sweep("kmeans", encoder.features(customers, "euclidean", 0), PLAIN)
        model = sweep.candidates[KS.index(DESIGN.k)].model
        return np.concatenate(thread_map(lambda part: model.label(part)[0], parts))

    def by_faiss() -> np.ndarray:
        fits = {k: faiss.Kmeans(rows.shape[1], k, seed=0) for k in KS}
        for fit in fits.values():
            fit.train(rows)
        return fits[DESIGN.k].assign(rows)[1]

    (seconds, labels), (peer_seconds, peer_labels) = (timed(each, 3) for each in (ours, by_faiss))
    note = f"Inertia at k = {DESIGN.k}: {inertia(labels) / inertia(peer_labels) - 1:+.4%}."
    compare("sweep, and assign once", seconds, "faiss", peer_seconds, note)

    peer_seconds, fits = timed(
        lambda: {k: KMeans(k, n_init=10, random_state=0).fit_predict(rows) for k in KS}
    )
    labels = found.assignments.segment_id
    excess = inertia(labels.to_numpy()) / inertia(fits[k := labels.nunique()]) - 1
    note = f"Inertia at the selected k = {k}: {excess:+.4%}."
    compare("read, check, encode, sweep, select, assign", whole, "scikit-learn", peer_seconds, note)
