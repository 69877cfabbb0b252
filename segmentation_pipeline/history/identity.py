"""Permanent ids, names and colours for the clusters of a fresh fit."""

from collections.abc import Callable, Iterable, Mapping
from colorsys import hsv_to_rgb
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
GOLDEN = 0.618034  # steps of this much round the colour wheel never land on an earlier hue
SHADES = ((0.8, 0.8), (0.45, 0.95), (0.9, 0.5))  # saturation and brightness, in turn

# Given every customer's id and the names that are inherited: a name for every id.
Namer = Callable[[np.ndarray, Mapping[int, str]], Mapping[int, str]]


@dataclass(frozen=True)
class Predecessor:
    """Segments whose identities the new clusters may take."""

    segments: tuple[Identity, ...]
    overlap: Overlap
    least_overlap: float = SAME_SEGMENT


def colour_of(segment_id: int) -> str:
    """Ids are never reused, so a segment does not look like a retired one either."""
    if segment_id <= len(PALETTE):
        return PALETTE[segment_id - 1]
    step = segment_id - len(PALETTE) - 1
    shares = hsv_to_rgb(step * GOLDEN % 1, *SHADES[step % len(SHADES)])
    return "#" + "".join(f"{round(255 * share):02x}" for share in shares)


def identify(
    clusters: np.ndarray, predecessors: Iterable[Predecessor], ids_seen: int, namer: Namer
) -> tuple[Identity, ...]:
    """Clusters inherit from each predecessor in turn. The rest get new ids, the largest first."""
    k = int(clusters.max()) + 1
    inherited: dict[int, Identity] = {}
    for predecessor in predecessors:
        segments = predecessor.segments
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
        free_colours = (c for c in map(colour_of, count(segment)) if c not in colours.values())
        colours.setdefault(segment, next(free_colours))
    names = namer(np.array(ids, np.int32)[clusters], kept_names)
    return tuple(Identity(segment, names[segment], colours[segment]) for segment in ids)
