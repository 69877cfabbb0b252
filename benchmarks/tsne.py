"""t-SNE in 2-D and 3-D on the Telco table, beside scikit-learn's."""

from sklearn.manifold import TSNE, trustworthiness

from benchmarks.tables import telco
from benchmarks.timing import compare, timed
from segmentation_pipeline import segment
from segmentation_pipeline.embedding.maps import embed_customers


def main() -> None:
    title, table = telco()
    result = segment(table)
    customers, encoder = result.stage("clean_customers"), result.stage("encoder")
    rows = encoder.features(customers, "euclidean", 0).points.numbers.T
    seconds, maps = timed(lambda: embed_customers(customers, encoder, 0), repeats=2)
    peer_seconds, peers = timed(
        lambda: {axes: TSNE(axes, random_state=0, n_jobs=-1).fit_transform(rows) for axes in (2, 3)}
    )
    notes = [
        f"{axes}-D trustworthiness {trustworthiness(rows, maps.filter(like=f'tsne{axes}')):.3f} "
        f"against {trustworthiness(rows, peer):.3f}."
        for axes, peer in peers.items()
    ]
    compare(f"both maps of {title}", seconds, "scikit-learn", peer_seconds, " ".join(notes))
