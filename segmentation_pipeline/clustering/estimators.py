"""`KPrototypes` and `KModes`: scikit-learn estimators over the kernel."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from segmentation_pipeline.clustering.distances import nearest_centre
from segmentation_pipeline.clustering.prototypes import Run, best_of_starts, run_from
from segmentation_pipeline.clustering.starts import plan_starts
from segmentation_pipeline.clustering.table_coding import TableCoding, split_columns
from segmentation_pipeline.features.points import Points
from segmentation_pipeline.parallel import cores

INITS = ("auto", "k-means++", "huang", "cao", "random")


class _Prototypes(ClusterMixin, BaseEstimator):
    def __init__(
        self,
        n_clusters: int = 8,
        max_iter: int = 100,
        *,
        init: Any = "auto",
        n_init: int = 10,
        verbose: int = 0,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_iter = max_iter
        self.init = init
        self.n_init = n_init
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs

    def predict(self, X: Any, categorical: Any = None) -> np.ndarray:
        """Each row's nearest centre. A level that `fit` did not see matches no centre."""
        check_is_fitted(self)
        if isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            if missing := [name for name in self.feature_names_in_ if name not in X]:
                raise ValueError(f"X lacks the columns {missing}.")
            X = X[self.feature_names_in_]
        columns = split_columns(X)
        if len(columns) != self.n_features_in_:
            raise ValueError(f"X has {len(columns)} columns, not {self.n_features_in_} as in fit.")
        return nearest_centre(self._coding.encode(columns, self._weight), self._centres)[0]

    def _fit(self, X: Any, categorical: Sequence[int] | None, gamma: float | None) -> Self:
        for name in ("n_clusters", "n_init", "max_iter"):
            if not isinstance(value := getattr(self, name), Integral) or value < 1:
                raise ValueError(f"{name} must be a whole number from 1, not {value!r}.")
        columns = split_columns(X)
        positions = range(len(columns)) if categorical is None else categorical
        coding, exact = TableCoding.fit(columns, positions)
        if len(exact) < self.n_clusters:
            raise ValueError(f"n_clusters={self.n_clusters} is more than the {len(exact)} rows.")
        if gamma is None:  # Huang's rule, as in the kmodes package
            gamma = 0.5 * float(exact.numbers.std(axis=1).mean()) if len(exact.numbers) else 1.0
        exact = exact.weighted(gamma)

        # The search runs in single precision, around the mean; the result is exact.
        origin = exact.numbers.mean(axis=1, keepdims=True)
        run = self._search(_single(exact, origin), coding, origin)
        found = run.centres.take(np.flatnonzero(np.bincount(run.labels)))  # equal rows leave spares
        self._centres = Points(found.numbers + origin, found.codes, exact.weights)
        self._coding, self._weight = coding, gamma
        self.labels_, costs = nearest_centre(exact, self._centres)
        self.cost_, self.n_iter_ = float(costs.sum()), run.rounds
        self.cluster_centroids_ = coding.decode(self._centres)
        self.n_features_in_ = len(columns)
        if isinstance(X, pd.DataFrame) and X.columns.is_unique:
            self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        if self.verbose:
            print(f"Best of {self.n_init} starts: cost {self.cost_:.6g}, {self.n_iter_} iterations")
        return self

    def _search(self, points: Points, coding: TableCoding, origin: np.ndarray) -> Run:
        if not isinstance(self.init, str):
            start = _single(coding.encode_centres(self.init, self.n_clusters), origin)
            return run_from(points, start, self.max_iter)
        if self.init.lower() not in INITS:
            raise ValueError(f"init must be one of {INITS} or the centres, not {self.init!r}.")
        jobs = self.n_jobs or -1
        return best_of_starts(
            points,
            self.n_clusters,
            plan_starts(self.init.lower(), self.n_init),
            int(check_random_state(self.random_state).randint(2**31 - 1)),
            self.max_iter,
            threads=jobs if jobs > 0 else max(cores() + 1 + jobs, 1),
        )


def _single(points: Points, origin: np.ndarray) -> Points:
    numbers = (points.numbers - origin).astype(np.float32)
    return Points(numbers, points.codes, points.weights.astype(np.float32))


class KModes(_Prototypes):
    """k-modes: clusters of categories, by the number of columns on which two rows differ.

    `init` is "auto", "k-means++", "Huang", "Cao", "random" or an array of starting modes. `n_jobs`
    (all cores by default) does not change the result. After `fit`: `labels_`, `cost_`, `n_iter_`
    and `cluster_centroids_`, of shape (clusters, columns).
    """

    def fit(self, X: Any, y: Any = None, categorical: Any = None) -> Self:
        """Cluster the rows of `X`. Every column is a category, and missing is a level."""
        return self._fit(X, None, 1.0)


class KPrototypes(_Prototypes):
    """k-prototypes: squared Euclidean distance on numbers plus `gamma` for each differing category.

    `gamma` defaults to half the numbers' mean standard deviation; `gamma_` is the value used.
    `cluster_centroids_` has the numbers first, then the categories. Otherwise as `KModes`, with
    starting centres given as `[numbers, categories]`.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        max_iter: int = 100,
        *,
        init: Any = "auto",
        n_init: int = 10,
        gamma: float | None = None,
        verbose: int = 0,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            n_clusters,
            max_iter=max_iter,
            init=init,
            n_init=n_init,
            verbose=verbose,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.gamma = gamma

    def fit(self, X: Any, y: Any = None, categorical: Any = None) -> Self:
        """Cluster the rows of `X`.

        `categorical` lists the positions (or, for a DataFrame, names) of the category columns. A
        DataFrame's default is every column that is not a number.
        """
        if self.gamma is not None and not 0 <= self.gamma < np.inf:
            raise ValueError(f"gamma must be 0 or more, not {self.gamma!r}.")
        names = list(X.columns) if isinstance(X, pd.DataFrame) else []
        if categorical is None:
            if not names:
                raise ValueError("Pass categorical=[positions], or a DataFrame.")
            categorical = [at for at, dtype in enumerate(X.dtypes) if dtype.kind not in "iuf"]
        listed: Any = [categorical] if isinstance(categorical, Integral | str) else categorical
        self._fit(X, [names.index(c) if isinstance(c, str) else c for c in listed], self.gamma)
        self.gamma_ = self._weight
        return self
