"""How the shown customers are grouped and coloured: by segment, or by an algorithm's clusters."""

from dataclasses import dataclass
from itertools import cycle
from string import ascii_uppercase

import numpy as np
import pandas as pd

from segmentation_pipeline.clustering.model import NOISE
from segmentation_pipeline.interpretation.groups import SegmentSample

# None is close to a segment's colour, so a cluster that is no segment does not pass for one.
CLUSTER_COLOURS = (
    "#111111", "#b9a2f0", "#7a4a1e", "#a8e04a", "#ffb3a7", "#8a2be2",
    "#8795a1", "#f0128a", "#14532d", "#9ff0e6", "#f5e900",
)  # fmt: skip
NOISE_COLOUR = "#d4d4d4"
ALIKE = 0.6  # Jaccard overlap; above a half, a cluster can resemble only one segment
LISTED = 12  # as many groups as there are colours; a chart of more cannot be read


@dataclass(frozen=True)
class Group:
    label: int
    name: str
    colour: str
    share: float


@dataclass(frozen=True)
class Colouring:
    name: str
    labels: np.ndarray  # of the shown customers
    groups: tuple[Group, ...]

    @property
    def listed(self) -> list[Group]:
        """The largest groups that have members, in their usual order and without noise."""
        real = [group for group in self.groups if group.label != NOISE and group.share > 0]
        largest = sorted(real, key=lambda group: -group.share)[:LISTED]
        return [group for group in real if group in largest]

    @property
    def unlisted(self) -> int:
        real = sum(group.label != NOISE and group.share > 0 for group in self.groups)
        return real - len(self.listed)

    @property
    def positions(self) -> np.ndarray:
        """Each shown customer's place in `groups`."""
        return pd.Index([group.label for group in self.groups]).get_indexer(self.labels)

    def same_groups(self, other: "Colouring") -> bool:
        """Whether the two differ only in how their groups are numbered."""
        return np.array_equal(self.labels == NOISE, other.labels == NOISE) and np.array_equal(
            pd.factorize(self.labels)[0], pd.factorize(other.labels)[0]
        )


def segment_groups(segments: pd.DataFrame) -> tuple[Group, ...]:
    return tuple(
        Group(row.segment_id, f"{row.segment_id}. {row.segment_name}", row.colour, row.share)
        for row in segments.itertuples()
    )


def by_segment(segments: pd.DataFrame, sample: SegmentSample) -> Colouring:
    return Colouring("Segments", sample.groups.ids[sample.groups.index], segment_groups(segments))


def by_cluster(
    algorithm: str, labels: np.ndarray, segments: Colouring, sample: SegmentSample
) -> Colouring:
    """A cluster takes a segment's colour only where it has much the same customers."""
    weights, positions = sample.weights / sample.weights.sum(), segments.positions
    sizes = np.bincount(positions, weights, len(segments.groups))
    groups, spare = [], cycle(CLUSTER_COLOURS)
    for label in np.unique(labels[labels != NOISE]).tolist():
        shared = np.bincount(positions, weights * (labels == label), len(sizes))
        overlaps = shared / (sizes + shared.sum() - shared)
        name, nearest = f"Cluster {_letters(label)}", segments.groups[overlaps.argmax()]
        if overlaps.max() >= ALIKE:
            name, colour = f"{name}, like segment {nearest.label}", nearest.colour
        else:
            colour = next(spare)
        groups.append(Group(label, name, colour, float(shared.sum())))
    if noise := float(weights[labels == NOISE].sum()):
        groups.append(Group(NOISE, "In no cluster", NOISE_COLOUR, noise))
    return Colouring(algorithm, labels, tuple(groups))


def _letters(number: int) -> str:
    """A, B, ... Z, AA: a cluster's number would be mistaken for a segment id."""
    before, last = divmod(number, len(ascii_uppercase))
    return (_letters(before - 1) if before else "") + ascii_uppercase[last]
