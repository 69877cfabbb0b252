"""`KPrototypes` and `KModes`: the `kmodes` package's estimators, over the kernel."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from kmodes.util.dissim import euclidean_dissim, matching_dissim
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from segmentation_pipeline.clustering.custom_dissimilarity import CustomFit
from segmentation_pipeline.clustering.distances import nearest_centre
from segmentation_pipeline.clustering.lloyd import weigh
from segmentation_pipeline.clustering.prototypes import Run, best_of_starts, run_from
from segmentation_pipeline.clustering.row_by_row import run_row_by_row
from segmentation_pipeline.clustering.starts import cao_start, plan_starts
from segmentation_pipeline.clustering.table_coding import (
    TableCoding,
    read_row_weights,
    split_columns,
)
from segmentation_pipeline.features.points import Points
from segmentation_pipeline.parallel import cores

Dissimilarity = Callable[..., np.ndarray]

INITS = ("auto", "k-means++", "huang", "cao", "random")


class _Prototypes(ClusterMixin, BaseEstimator):
    def __init__(
        self,
        n_clusters: int = 8,
        max_iter: int = 100,
        cat_dissim: Dissimilarity = matching_dissim,
        init: Any = "Cao",
        n_init: int = 10,
        verbose: int = 0,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_iter = max_iter
        self.cat_dissim = cat_dissim
        self.init = init
        self.n_init = n_init
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs

    def predict(self, X: Any, categorical: Any = None, sample_weight: Any = None) -> np.ndarray:
        """Each row's nearest centre. A level that `fit` did not see matches no centre.

        The other arguments have no effect; code written for `kmodes` repeats those of `fit` here.
        """
        check_is_fitted(self)
        if isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            if missing := [name for name in self.feature_names_in_ if name not in X]:
                raise ValueError(f"X lacks the columns {missing}.")
            X = X[self.feature_names_in_]
        columns = split_columns(X)
        if len(columns) != self.n_features_in_:
            raise ValueError(
                f"X has {len(columns)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        points = self._coding.encode(columns, self._weight)
        if self._custom:
            return self._custom.predict(points)
        return nearest_centre(points, self._centres)[0]

    def _fit(
        self, X: Any, categorical: Sequence[int] | None, gamma: float | None, sample_weight: Any
    ) -> Self:
        for name in ("n_clusters", "n_init", "max_iter"):
            if not isinstance(value := getattr(self, name), Integral) or value < 1:
                raise ValueError(f"{name} must be a whole number from 1, not {value!r}.")
        columns = split_columns(X)
        positions = range(len(columns)) if categorical is None else categorical
        coding, points = TableCoding.fit(columns, positions)
        if len(points) < self.n_clusters:
            raise ValueError(f"n_clusters={self.n_clusters} is more than the {len(points)} rows.")
        row_weights = read_row_weights(sample_weight, len(points), self.n_clusters)
        if gamma is None:  # Huang's rule, as in the kmodes package
            gamma = 0.5 * float(points.numbers.std(axis=1).mean()) if len(points.numbers) else 1.0

        dissimilarities = self.cat_dissim, getattr(self, "num_dissim", euclidean_dissim)
        is_default = dissimilarities == (matching_dissim, euclidean_dissim)
        fit = self._fit_kernel if is_default else self._fit_custom
        self.labels_, self.epoch_costs_ = fit(
            points.weighted(gamma), self._start(coding), row_weights
        )
        self._coding, self._weight = coding, gamma
        self.cost_, self.n_iter_ = self.epoch_costs_[-1], len(self.epoch_costs_) - 1
        self.cluster_centroids_ = coding.decode(self._centres)
        self.n_features_in_ = len(columns)
        if isinstance(X, pd.DataFrame) and X.columns.is_unique:
            self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        if self.verbose:
            print(f"Best run: cost {self.cost_:.6g}, {self.n_iter_} iterations")
        return self

    def _start(self, coding: TableCoding) -> str | Points:
        if not isinstance(self.init, str):
            return coding.encode_centres(self.init, self.n_clusters)
        if self.init.lower() not in INITS:
            raise ValueError(f"init must be one of {INITS} or the centres, not {self.init!r}.")
        return self.init.lower()

    def _fit_custom(
        self, points: Points, start: str | Points, row_weights: np.ndarray | None
    ) -> tuple[np.ndarray, list[float]]:
        custom = CustomFit.of(points, self.get_params() | {"init": start}, row_weights)
        self._custom: CustomFit | None = custom
        self._centres = custom.centres
        found = custom.model.labels_  # None where there are no more distinct rows than clusters
        labels = custom.predict(points) if found is None else found.astype(np.int32)
        return labels, [float(cost) for cost in custom.model.epoch_costs_]

    def _fit_kernel(
        self, points: Points, start: str | Points, row_weights: np.ndarray | None
    ) -> tuple[np.ndarray, list[float]]:
        """The search runs in single precision, around the mean; labels and last cost are exact."""
        origin = points.numbers.mean(axis=1, keepdims=True)
        start = start if isinstance(start, str) else _single(start, origin)
        run = self._search(_single(points, origin), start, row_weights)
        sizes = np.bincount(run.labels, row_weights)
        found = run.centres.take(np.flatnonzero(sizes))  # equal rows leave spares
        self._custom = None
        self._centres = Points(found.numbers + origin, found.codes, points.weights)
        labels, costs = nearest_centre(points, self._centres)
        weigh(costs, row_weights)
        return labels, [*run.costs[:-1], float(costs.sum())]

    def _search(self, points: Points, start: str | Points, row_weights: np.ndarray | None) -> Run:
        if isinstance(start, Points):
            return run_from(points, start, self.max_iter, row_weights=row_weights, traced=True)
        jobs, seed = self.n_jobs or -1, self.random_state
        if not isinstance(seed, int):  # seeding a RandomState takes as long as a start
            seed = int(check_random_state(seed).randint(2**31 - 1))
        return best_of_starts(
            points,
            self.n_clusters,
            plan_starts(start, self.n_init),
            seed,
            self.max_iter,
            threads=jobs if jobs > 0 else max(cores() + 1 + jobs, 1),
            row_weights=row_weights,
            traced=True,
        )


def _single(points: Points, origin: np.ndarray) -> Points:
    numbers = (points.numbers - origin).astype(np.float32)
    return Points(numbers, points.codes, points.weights.astype(np.float32))


class KModes(_Prototypes):
    """k-modes: clusters of categories, by the number of columns on which two rows differ.

    `init` is "Cao" or an array of starting modes, which are run once and give the clusters that
    `kmodes` gives, or one of the random starts "auto", "k-means++", "Huang" and "random". `n_jobs`
    (all cores by default) does not change the result. After `fit`: `labels_`, `cost_`, `n_iter_`,
    `epoch_costs_` and `cluster_centroids_`, of shape (clusters, columns).
    """

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, categorical: Any = None
    ) -> Self:
        """Cluster the rows of `X`. Every column is a category, and missing is a level."""
        return self._fit(X, None, 1.0, sample_weight)

    def _search(self, points: Points, start: str | Points, row_weights: np.ndarray | None) -> Run:
        if start == "cao":
            start = points.take(cao_start(points.codes, self.n_clusters))
        if isinstance(start, Points):
            return run_row_by_row(points, start, self.max_iter, row_weights)
        return super()._search(points, start, row_weights)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags


class KPrototypes(_Prototypes):
    """k-prototypes: squared Euclidean distance on numbers plus `gamma` for each differing category.

    `gamma` defaults to half the numbers' mean standard deviation; `gamma_` is the value used.
    `cluster_centroids_` has the numbers first, then the categories. Otherwise as `KModes`, with
    starting centres given as `[numbers, categories]`. Cao's start fixes only the categories, so it
    is random here too.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        max_iter: int = 100,
        num_dissim: Dissimilarity = euclidean_dissim,
        cat_dissim: Dissimilarity = matching_dissim,
        init: Any = "Cao",
        n_init: int = 10,
        gamma: float | None = None,
        verbose: int = 0,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            n_clusters, max_iter, cat_dissim, init, n_init, verbose, random_state, n_jobs
        )
        self.num_dissim = num_dissim
        self.gamma = gamma

    @property
    def gamma(self) -> float | None:
        """The value given or, failing that, the one that `fit` worked out, as in `kmodes`.

        The parameter itself stays None, so a clone or a second fit works out its own.
        """
        given = self.__dict__["gamma"]
        return getattr(self, "gamma_", None) if given is None else given

    @gamma.setter
    def gamma(self, value: float | None) -> None:
        self.__dict__["gamma"] = value

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | {"gamma": self.__dict__["gamma"]}

    def fit(
        self, X: Any, y: Any = None, categorical: Any = None, sample_weight: Any = None
    ) -> Self:
        """Cluster the rows of `X`.

        `categorical` lists the positions (or, for a DataFrame, names) of the category columns. A
        DataFrame's default is every column that is not a number.
        """
        gamma = self.__dict__["gamma"]
        if gamma is not None and not 0 <= gamma < np.inf:
            raise ValueError(f"gamma must be 0 or more, not {gamma!r}.")
        names = list(X.columns) if isinstance(X, pd.DataFrame) else []
        if categorical is None:
            if not names:
                raise ValueError("Pass categorical=[positions], or a DataFrame.")
            categorical = [at for at, dtype in enumerate(X.dtypes) if dtype.kind not in "iuf"]
        listed: Any = [categorical] if isinstance(categorical, Integral | str) else categorical
        self._fit(
            X, [names.index(c) if isinstance(c, str) else c for c in listed], gamma, sample_weight
        )
        self.gamma_ = self._weight
        return self
