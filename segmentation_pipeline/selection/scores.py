"""What is measured of every candidate, and the gates that need no refit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.clustering.model import Candidate
from segmentation_pipeline.customers import sample_rows
from segmentation_pipeline.features.points import Features, Space
from segmentation_pipeline.parallel import thread_map
from segmentation_pipeline.selection.borders import Border, BorderSurvey, Evidence
from segmentation_pipeline.selection.shapes import ShapeSurvey
from segmentation_pipeline.selection.silhouette import mean_silhouette, silhouettes
from segmentation_pipeline.settings import Settings

COMMON_ROWS = 3_000  # the sample on which all candidates are compared
MOST_NOISE = 0.2
GIANT = 0.8
SLIVER = 0.02
HANDFUL, HANDFUL_SHARE = 10, 0.05  # in a small table, 2% is a few odd customers
ENOUGH_MEMBERS, ENOUGH_SHARE = 40, 0.003  # for a separate small segment to be worth acting on


@dataclass(frozen=True, eq=False)
class Scored:
    """A fitted candidate as it would be published: with its noise in the nearest cluster."""

    candidate: Candidate
    k: int
    shares: np.ndarray
    silhouette: float  # on the common distance and sample
    evidence: Evidence  # of its weakest border
    separation: float | None
    curved: bool  # its clusters are separate, and shaped so that centres cannot describe them
    gate: str | None  # why it cannot win

    @property
    def has_giant(self) -> bool:
        return bool(self.shares.max() >= GIANT)


def common_rows(features: Features, seed: int) -> np.ndarray:
    return sample_rows(len(features), COMMON_ROWS, seed)


def score_candidates(
    candidates: Sequence[Candidate], spaces: Mapping[Space, Features], settings: Settings
) -> list[Scored]:
    features, seed = spaces["euclidean"], settings.sweep.seed
    rows = common_rows(features, seed)
    sample = features.compact.take(rows)
    widths = silhouettes(sample, [candidate.clusters[rows] for candidate in candidates])
    survey, shapes = BorderSurvey(features.compact, seed), ShapeSurvey(sample, seed)

    def score(at: int) -> Scored:
        candidate = candidates[at]
        sizes = np.bincount(candidate.clusters)
        gate = _coverage_gate(candidate, len(sizes), settings)
        surveyed = 1 < len(sizes) <= max(settings.sweep.k_max, settings.select.k or 0)
        borders = survey.borders(candidate.clusters) if surveyed else []
        evidence = min((border.evidence for border in borders), default=Evidence.NONE)
        clusters, curved = candidate.clusters[rows], False
        if ALGORITHMS[candidate.algorithm].by_density and not gate and shapes.isolated(clusters):
            evidence, curved = Evidence.GAP, shapes.curved(clusters)
        return Scored(
            candidate=candidate,
            k=len(sizes),
            shares=sizes / sizes.sum(),
            silhouette=mean_silhouette(widths[at]) or 0.0,
            evidence=evidence,
            separation=min((border.separation for border in borders), default=None),
            curved=curved,
            gate=gate or _size_gate(sizes, features.population, borders, evidence),
        )

    return thread_map(score, range(len(candidates)))


def _coverage_gate(candidate: Candidate, k: int, settings: Settings) -> str | None:
    low, high = settings.sweep.k_min, settings.sweep.k_max
    if (noise := candidate.noise.mean()) > MOST_NOISE:
        return f"it leaves {noise:.0%} of customers as noise"
    if k == 1:
        return "it finds one giant cluster"
    if not low <= k <= high and k != settings.select.k:
        return f"it finds {k} clusters, outside k = {low}..{high}"
    return None


def _size_gate(
    sizes: np.ndarray, population: int, borders: list[Border], evidence: Evidence
) -> str | None:
    shares = sizes / sizes.sum()
    members = shares * population
    for cluster in np.flatnonzero(
        (shares < SLIVER) | (members < HANDFUL) & (shares < HANDFUL_SHARE)
    ):
        # Agreement tells a real group from customers who share one wild value.
        own = [border for border in borders if cluster in border.clusters]
        separate = all(border.evidence == Evidence.GAP and border.agreed for border in own)
        if not separate or members[cluster] < ENOUGH_MEMBERS or shares[cluster] < ENOUGH_SHARE:
            return f"it has a sliver of {shares[cluster]:.1%} of customers"
    if shares.max() >= GIANT and evidence < Evidence.GAP:
        return giant_fault(shares)
    return None


def giant_fault(shares: np.ndarray) -> str:
    return f"it has a giant of {shares.max():.0%} of customers"
