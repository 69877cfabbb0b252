"""The k-means sweep on 1,000,000 x 30, beside scikit-learn's on all rows with 10 starts."""

import numpy as np
from sklearn.cluster import KMeans

from benchmarks.timing import compare, timed
from segmentation_pipeline import segment
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.synthetic.population import Design, generate_table

DESIGN = Design(
    k=6, numbers=30, categories=0, noise_numbers=0, noise_categories=0, skewed=0, gaps=0
)
PLAIN = Settings(features={"scale": "standard", "prune": False}, sweep={"algorithms": ["kmeans"]})


def main() -> None:
    table = generate_table(DESIGN, 1_000_000, seed=0)[0]
    segment(table[:500], settings=PLAIN)  # loads the compiled kernels
    seconds, found = timed(lambda: segment(table, settings=PLAIN))

    model = found.stage("segmentation").fit.assigner.model
    points = found.stage("encoder").encode(found.stage("clean_customers")).compact
    rows, labels = (
        np.ascontiguousarray(points.numbers.T),
        found.assignments.segment_id.to_numpy() - 1,
    )
    peer_seconds, fits = timed(
        lambda: {k: KMeans(k, n_init=10, random_state=0).fit(rows) for k in range(2, 12)}
    )

    def inertia(centres: np.ndarray, labels: np.ndarray) -> float:
        return float(np.square(rows - centres[labels]).sum(dtype=float))

    ours = inertia(model.prototypes.numbers.T[np.argsort(model.groups)], labels)
    theirs = inertia(fits[model.k].cluster_centers_, fits[model.k].labels_)
    note = f"Inertia at the selected k = {model.k}: {ours / theirs - 1:+.4%}."
    compare(
        "read, check, encode, sweep, select and assign", seconds, "scikit-learn", peer_seconds, note
    )
