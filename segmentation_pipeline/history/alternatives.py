"""The `alternatives` table: today's best cut at each k, with the published model in its place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from segmentation_pipeline.associations import crosstab
from segmentation_pipeline.clustering.model import by_size
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.features.encoder import Encoded, Encoder
from segmentation_pipeline.history.naming import NameSegments
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.selection.selecting import Rung


@dataclass(frozen=True)
class _Named:
    members: np.ndarray  # each customer's cluster
    clusters: np.ndarray
    names: Sequence[str]  # this and `stability` are in the order of `clusters`
    stability: Sequence[float]


def alternatives_table(
    ladder: Sequence[Rung],
    customers: Customers,
    encoder: Encoder,
    segmentation: Segmentation,
    segment_ids: np.ndarray,
    name_segments: NameSegments,
) -> pd.DataFrame:
    published = _Named(
        segment_ids, segmentation.ids, segmentation.names, segmentation.fit.stability
    )
    others = [rung for rung in ladder if rung.model.k != len(published.clusters)]

    cuts = {len(published.clusters): published}
    for rung, (members, order) in zip(
        others, rung_members(others, customers, encoder), strict=True
    ):
        numbers = np.arange(1, len(order) + 1, dtype=np.int32)
        names = name_segments(customers, members, encoder.used, {})
        cuts[rung.model.k] = _Named(
            members=members,
            clusters=numbers,
            names=[names[number] for number in numbers.tolist()],
            stability=[rung.stability[cluster] for cluster in order],
        )
    table = pd.concat(
        _rows(cut, cuts.get(k - 1)).assign(k=k, published=cut is published)
        for k, cut in cuts.items()
    )
    return table.sort_values(["k", "cluster"], ignore_index=True)


def rung_members(
    rungs: Sequence[Rung], customers: Customers, encoder: Encoder
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each: every customer's cluster as the table numbers it, and the model's in that order."""

    def label(encoded: Encoded) -> list[np.ndarray]:
        return [r.model.label_encoded(encoded, encoder)[0] for r in rungs]

    for rung, *parts in zip(rungs, *encoder.map_chunks(customers, label), strict=True):
        order = by_size(found := np.concatenate(parts), rung.model.k)
        numbers = np.zeros(rung.model.k, np.int32)
        numbers[order] = np.arange(1, len(order) + 1)
        yield numbers[found], order


def _rows(cut: _Named, coarser: _Named | None) -> pd.DataFrame:
    sources = coarser.members if coarser else np.zeros_like(cut.members)
    flows = crosstab(cut.members, sources, int(cut.clusters.max()) + 1)[cut.clusters]
    sizes = flows.sum(axis=1)
    return pd.DataFrame(
        {
            "cluster": cut.clusters,
            "name": cut.names,
            "customers": sizes,
            "share": sizes / len(cut.members),
            "stability": cut.stability,
            # No cluster is numbered 0, so that is an empty segment or a cut with none above it.
            "parent_cluster": pd.Series(flows.argmax(axis=1), dtype="Int32").replace(0, pd.NA),
        }
    )
