"""A fitted model of any algorithm, and the interface that an algorithm implements."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from segmentation_pipeline.associations import indicators
from segmentation_pipeline.clustering.distances import nearest_centre
from segmentation_pipeline.features.encoder import Encoded, Encoder
from segmentation_pipeline.features.points import Features, Points, Space
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage.codec import Array

NOISE = -1
Params = dict[str, int | float | str]
Nearest = Callable[[Points, Points], tuple[np.ndarray, np.ndarray]]  # as `nearest_centre`


class CannotFit(Exception):
    """This candidate has no model. The message is recorded and the sweep goes on."""


@dataclass(frozen=True)
class Model:
    """Labels by the nearest prototype: a centre, a BIRCH subcluster or a point in a dense area."""

    layout: Space  # how the prototypes are laid out
    prototypes: Points
    groups: Array  # each prototype's cluster, from 0
    reach: Array | None = None  # for density models, each cluster's greatest distance

    @classmethod
    def of_centres(cls, layout: Space, centres: Points) -> "Model":
        return cls(layout, centres, np.arange(len(centres), dtype=np.int16))

    @property
    def k(self) -> int:
        return int(self.groups.max()) + 1

    def view(self, compact: Points, encoder: Encoder) -> Points:
        """Encoded customers, laid out like the prototypes."""
        return self._adapt(encoder.project(compact, self.layout))

    def view_of(self, features: Features) -> Points:
        return self._adapt(features.compact if self.layout == "mixed" else features.points)

    def label_encoded(
        self, encoded: Encoded, encoder: Encoder
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.label(self.view(encoded.compact, encoder))

    def label(self, points: Points) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each point's nearest cluster, its distance, and whether that is out of reach."""
        return self.label_by(*nearest_centre(points, self.prototypes))

    def label_by(
        self, nearest: np.ndarray, distances: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        clusters = self.groups[nearest]
        noise = (
            np.zeros(len(nearest), bool) if self.reach is None else distances > self.reach[clusters]
        )
        return clusters, distances, noise

    def renumbered(self, order: np.ndarray) -> "Model":
        """Only the clusters in `order`, numbered by their place in it."""
        place = np.full(self.k, NOISE, np.int16)
        place[order] = np.arange(len(order))
        kept = np.flatnonzero(place[self.groups] != NOISE)
        reach = None if self.reach is None else self.reach[order]
        return Model(self.layout, self.prototypes.take(kept), place[self.groups[kept]], reach)

    def _adapt(self, points: Points) -> Points:
        numbers = points.numbers[: len(self.prototypes.numbers)]  # k-modes has none
        return Points(numbers, points.codes, self.prototypes.weights)


@dataclass(frozen=True)
class Candidate:
    """One model tried. Its clusters are numbered from the largest, and none is empty."""

    algorithm: str
    k: int | None
    params: Params
    fit_rows: int
    failure: str | None = None
    model: Model | None = None
    cost: float | None = None
    clusters: Array = field(default_factory=lambda: np.empty(0, np.int16))  # of the search rows
    noise: Array = field(default_factory=lambda: np.empty(0, bool))

    @property
    def labels(self) -> np.ndarray:
        return np.where(self.noise, NOISE, self.clusters)

    @property
    def title(self) -> str:
        return f"{self.algorithm} with k = {self.k}"


@dataclass(frozen=True)
class Sweep:
    algorithm: str
    candidates: tuple[Candidate, ...]
    curve: Array | None = None  # DBSCAN's sorted k-distances, or OPTICS's reachability


@dataclass(frozen=True)
class Algorithm:
    name: str
    space: Space
    description: str
    sweep: Callable[[Features, Settings], Sweep]
    refit: Callable[[Features, Candidate, int], Model]  # quickly, on a resample, with a seed
    polishes: bool = False  # whether Lloyd's passes over all rows improve its models
    by_density: bool = False


def try_candidate(
    algorithm: str,
    k: int | None,
    params: Params,
    features: Features,
    fitted_on: Features,
    fit: Callable[[], Model],
    nearest: Nearest = nearest_centre,
) -> Candidate:
    """Fit a model and label the search rows with it, or record why that is not possible."""
    blank = Candidate(algorithm, k, params, len(fitted_on))
    try:
        model = fit()
    except (CannotFit, ValueError, ArithmeticError) as error:
        return replace(blank, failure=str(error))
    clusters, distances, noise = model.label_by(*nearest(model.view_of(features), model.prototypes))
    order = by_size(clusters[~noise], model.k)
    if k is not None and len(order) < k:
        return replace(blank, failure=f"only {len(order)} of its {k} clusters have members")
    if len(order) < model.k:
        model = model.renumbered(order)
        return try_candidate(algorithm, k, params, features, fitted_on, lambda: model)
    cost = None
    if model.reach is None:
        own = np.isin(features.rows, fitted_on.rows)
        if len(model.prototypes) == model.k:
            cost = float(distances[own].sum(dtype=float))
        else:
            cost = within_scatter(fitted_on.points.numbers, clusters[own])
    clusters = np.argsort(order).astype(np.int16)[clusters]
    return replace(
        blank, k=model.k, model=model.renumbered(order), cost=cost, clusters=clusters, noise=noise
    )


def sharing_searches(points: Points, pool: Points) -> Nearest:
    """For `points` and the many models whose prototypes are all drawn from one `pool`.

    A point's nearest in the pool is its nearest in each part of the pool that has it.
    """

    def within(whole: Points, closest: np.ndarray, distances: np.ndarray) -> Nearest:
        keys = whole.keys()

        def nearest(points: Points, part: Points) -> tuple[np.ndarray, np.ndarray]:
            places = {key: at for at, key in reversed(list(enumerate(part.keys())))}
            found = np.array([places.get(key, -1) for key in keys], np.int32)[closest]
            rest, own = np.flatnonzero(found < 0), distances.copy()
            found[rest], own[rest] = nearest_centre(points.take(rest), part)
            return found, own

        return nearest

    themselves = within(points, np.arange(len(points)), np.zeros(len(points), np.float32))
    return within(pool, *themselves(points, pool))


def by_size(clusters: np.ndarray, k: int) -> np.ndarray:
    """The clusters that have members, largest first; in a tie, the one met first."""
    sizes = np.bincount(clusters, minlength=k)
    first = np.zeros(k, int)
    if len({*sizes.tolist()}) < k:
        first[clusters[::-1]] = np.arange(len(clusters))[::-1]
    order = np.lexsort((first, -sizes))
    return order[sizes[order] > 0]


def within_scatter(matrix: np.ndarray, clusters: np.ndarray) -> float:
    """The summed squared distances of the columns of `matrix` to their clusters' means."""
    centred = matrix - matrix.mean(axis=1, keepdims=True, dtype=float)
    members = indicators(clusters)
    between = (np.square(centred @ members) / np.maximum(members.sum(axis=0), 1)).sum()
    return max(float(np.square(centred).sum() - between), 0.0)
