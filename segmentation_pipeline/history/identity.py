"""Permanent ids, names and colours for the clusters of a fresh fit."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np

from segmentation_pipeline.history.matching import Overlap
from segmentation_pipeline.prediction.segmentation import Identity

SAME_SEGMENT = 0.25  # Jaccard; the largest part of a three-way split still continues

# Colours from the Okabe-Ito and Paul Tol schemes, both made for colour-blind readers.
PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00",
    "#332288", "#999933", "#882255", "#ddcc77", "#44aa99", "#555555",
)  # fmt: skip

# Given every customer's id and the names that are inherited: a name for every id.
Namer = Callable[[np.ndarray, Mapping[int, str]], Mapping[int, str]]


@dataclass(frozen=True)
class Predecessor:
    """Segments whose identities the new clusters may take."""

    segments: tuple[Identity, ...]
    overlap: Overlap
    least_overlap: float = SAME_SEGMENT


def identify(
    clusters: np.ndarray, predecessors: Iterable[Predecessor], ids_seen: int, namer: Namer
) -> tuple[Identity, ...]:
    """Clusters inherit from each predecessor in turn. The rest get new ids, the largest first."""
    k = int(clusters.max()) + 1
    inherited: dict[int, Identity] = {}
    recent_colours = set()
    for predecessor in predecessors:
        segments = predecessor.segments
        recent_colours |= {segment.colour for segment in segments}
        ids_seen = max(ids_seen, *(segment.id for segment in segments))
        taken = {identity.id for identity in inherited.values()}
        free = [at for at, segment in enumerate(segments) if segment.id not in taken]
        unmatched = [cluster for cluster in range(k) if cluster not in inherited]
        matches = predecessor.overlap.matches(free, unmatched, predecessor.least_overlap)
        inherited |= {new: segments[old] for new, old in matches.items()}
        if len(inherited) == k:
            break

    unused = count(ids_seen + 1)
    ids = [inherited[c].id if c in inherited else next(unused) for c in range(k)]
    # Two relatives can have used one name or colour for different segments.
    kept_names = {i.id: i.name for i in {i.name: i for i in reversed(inherited.values())}.values()}
    kept_colours = {i.colour: i.id for i in reversed(inherited.values())}
    colours = {segment: colour for colour, segment in kept_colours.items()}
    for segment in ids:
        live = list(colours.values())
        colours.setdefault(
            segment, min(PALETTE, key=lambda c: (live.count(c), c in recent_colours))
        )
    names = namer(np.array(ids, np.int32)[clusters], kept_names)
    return tuple(Identity(segment, names[segment], colours[segment]) for segment in ids)
