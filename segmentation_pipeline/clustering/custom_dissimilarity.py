"""Fits under a dissimilarity written in Python. The kernel cannot call one, so `kmodes` does."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from kmodes.kmodes import KModes
from kmodes.kprototypes import KPrototypes

from segmentation_pipeline.features.points import Points


@dataclass(frozen=True)
class CustomFit:
    model: Any  # the `kmodes` package's estimator, fitted on numbers followed by codes
    centres: Points

    @classmethod
    def of(
        cls, points: Points, params: dict[str, Any], row_weights: np.ndarray | None
    ) -> "CustomFit":
        """`params` are an estimator's, with `init` as a name or as `Points`."""
        numbers, init = len(points.numbers), params["init"]
        if isinstance(init, Points):
            init = [init.numbers.T, init.codes.T] if numbers else init.codes.T
        elif init in ("auto", "k-means++"):
            raise ValueError(f"init={init!r} needs the default dissimilarities. Use 'Cao'.")
        else:
            init = init.capitalize()
        params = params | {"init": init}
        if not numbers:
            params = {name: params[name] for name in KModes().get_params()}
        model = (KPrototypes if numbers else KModes)(**params)
        weights = None if row_weights is None else row_weights.tolist()
        model.fit(_rows(points), categorical=_categorical(points), sample_weight=weights)
        means, modes = np.vsplit(model.cluster_centroids_.T, [numbers])
        return cls(model, Points(means, modes.astype(points.codes.dtype), points.weights))

    def predict(self, points: Points) -> np.ndarray:
        return self.model.predict(_rows(points), categorical=_categorical(points)).astype(np.int32)


def _rows(points: Points) -> np.ndarray:
    return np.vstack([points.numbers, points.codes]).T


def _categorical(points: Points) -> list[int]:
    return list(range(len(points.numbers), points.width))
