"""What the usual notebooks compute on the Telco table."""

from kmodes.kprototypes import KPrototypes
from sklearn.cluster import DBSCAN, KMeans
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.manifold import TSNE
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize, scale

from benchmarks.tables import prepared


def run_notebooks() -> None:
    rows, mixed = prepared()
    for matrix, metric in ((rows, "euclidean"), (normalize(rows), "cosine")):
        fits = {k: KMeans(k, n_init=10, random_state=0).fit_predict(matrix) for k in range(2, 12)}
        silhouette_score(matrix, fits[4], metric=metric)
    dense = DBSCAN(eps=3.5, min_samples=28).fit_predict(rows)
    silhouette_score(rows, dense if dense.min() < dense.max() else fits[4])
    PCA(3).fit_transform(rows)
    TSNE(3, random_state=0).fit_transform(rows)
    RandomForestClassifier(random_state=0).fit(rows, fits[4])

    (number,) = mixed.select_dtypes("number")
    mixed[number] = scale(mixed[number])
    categorical = [at for at, name in enumerate(mixed) if name != number]
    for k in range(2, 10):
        KPrototypes(k, init="Huang", n_jobs=-1, random_state=0).fit(mixed, categorical=categorical)
