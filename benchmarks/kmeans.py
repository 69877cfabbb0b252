"""The k-means sweep on 1,000,000 x 30, beside scikit-learn's on all rows with 10 starts."""

import numpy as np
from sklearn.cluster import KMeans

from benchmarks.in_memory import segment
from benchmarks.timing import compare, timed
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.synthetic.population import Design, generate_table

DESIGN = Design(
    k=6, numbers=30, categories=0, noise_numbers=0, noise_categories=0, skewed=0, gaps=0
)
PLAIN = Settings(features={"scale": "standard", "prune": False}, sweep={"algorithms": ["kmeans"]})


def main() -> None:
    table = generate_table(DESIGN, 1_000_000, seed=0)[0]
    segment(table[:500], PLAIN)  # loads the compiled kernels
    seconds, found = timed(lambda: segment(table, PLAIN))

    rows = np.ascontiguousarray(found.encoder.encode(found.customers).compact.numbers.T)
    peer_seconds, fits = timed(
        lambda: {k: KMeans(k, n_init=10, random_state=0).fit(rows) for k in range(2, 12)}
    )

    def inertia(centres: np.ndarray, labels: np.ndarray) -> float:
        return float(np.square(rows - centres[labels]).sum(dtype=float))

    model = found.selection.models["kmeans"]
    ours = inertia(model.prototypes.numbers.T[np.argsort(model.groups)], found.labels)
    theirs = inertia(fits[found.k].cluster_centers_, fits[found.k].labels_)
    note = f"Inertia at the selected k = {found.k}: {ours / theirs - 1:+.4%}."
    compare("encode, sweep, select, polish and assign", seconds, "scikit-learn", peer_seconds, note)
