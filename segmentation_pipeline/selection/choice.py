"""The best candidate at each k, and the winner among those rungs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from segmentation_pipeline.associations import crosstab
from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.selection.merit import merit
from segmentation_pipeline.selection.scores import Fault, Scored

USABLE = range(3, 9)  # how many segments a team can run campaigns for
# At one k the algorithms mostly tie, and a tie must not go a different way in each sample. So many
# starts count for this much, and as much again in the space where all are compared.
PREFERENCE = 0.1
NOISE_COST = 0.3  # between two models with the same segments, the one with fewer outliers
NESTED = 0.98  # share of a finer cut's customers that stay within a coarser one's segments


class Loss(Enum):
    SAME_K = auto()  # another candidate is the rung
    UNUSABLE_K = auto()  # too few or too many segments, and no gaps that call for them
    JOINS_GROUPS = auto()  # a finer rung has gaps at every border
    CUTS_SHAPES = auto()
    LESS_MERIT = auto()


@dataclass(frozen=True)
class Rejection:
    cause: Fault | Loss
    rival: Scored  # the one that it lost to


@dataclass(frozen=True)
class Choice:
    winner: Scored
    merits: Mapping[Scored, float]  # of the rungs that were left to choose from
    rejections: Mapping[Scored, Rejection]  # of all but the winner


def rungs(pool: Sequence[Scored]) -> dict[int, Scored]:
    """By k, ascending. A k at which every candidate has a fault still gets its best."""
    ks = sorted({scored.k for scored in pool})
    return {k: max((scored for scored in pool if scored.k == k), key=_rank) for k in ks}


def choose(pool: Sequence[Scored], stability: Callable[[Scored], float] | None = None) -> Choice:
    """`stability` is asked only of rungs that can win. Without it, all count as stable."""
    ladder = rungs(pool)
    left = list(ladder.values())
    rejections = {s: Rejection(s.fault or Loss.SAME_K, ladder[s.k]) for s in pool if s not in left}
    causes: dict[Scored, Fault | Loss] = {}
    for rule in (_faulty, _cutting_shapes, _joining_groups, _unusable):
        if len(out := rule(left)) < len(left):  # a rule that would leave nothing is waived
            causes |= out
            left = [scored for scored in left if scored not in out]

    merits = {s: merit(s.cut, stability(s) if stability else 1.0) for s in left}
    winner = max(left, key=lambda s: (_coverage(s), merits[s]))
    for scored in ladder.values():
        if scored is not winner:
            rejections[scored] = Rejection(causes.get(scored, Loss.LESS_MERIT), winner)
    return Choice(winner, merits, rejections)


def _rank(scored: Scored) -> tuple[float, bool, bool, float]:
    cut, algorithm = scored.cut, ALGORITHMS[scored.candidate.algorithm]
    preference = PREFERENCE * algorithm.polishes * (2 if algorithm.space == "euclidean" else 1)
    # A silhouette measures roundness, which says nothing of curved shapes.
    worth = 0 if cut.curved else merit(cut) + preference
    noise = NOISE_COST * float(scored.candidate.noise.mean())
    return _coverage(scored), cut.curved, cut.gaps, round(worth - noise, 3)


def _coverage(scored: Scored) -> float:
    """Puts the sound first and, among the faulty, those that divide the most customers."""
    if not scored.fault:
        return 2.0
    return round(1 - float(scored.candidate.noise.mean()), 1) * (scored.k > 1)


def _faulty(left: list[Scored]) -> dict[Scored, Fault | Loss]:
    return {scored: scored.fault for scored in left if scored.fault}


def _cutting_shapes(left: list[Scored]) -> dict[Scored, Fault | Loss]:
    """Curved groups stand, unless a finer cut finds gaps within them."""
    for shaped in reversed([scored for scored in left if scored.cut.curved]):
        if not any(s.cut.gaps and s.k > shaped.k and _nests(s, shaped) for s in left):
            return {scored: Loss.CUTS_SHAPES for scored in left if scored is not shaped}
    return {}


def _joining_groups(left: list[Scored]) -> dict[Scored, Fault | Loss]:
    groups = max((scored.k for scored in left if scored.cut.gaps), default=0)
    return {scored: Loss.JOINS_GROUPS for scored in left if scored.k < groups}


def _unusable(left: list[Scored]) -> dict[Scored, Fault | Loss]:
    return {s: Loss.UNUSABLE_K for s in left if s.k not in USABLE and not s.cut.gaps}


def _nests(finer: Scored, coarser: Scored) -> bool:
    table = crosstab(finer.candidate.clusters, coarser.candidate.clusters)
    return bool(table.max(axis=1).sum() >= NESTED * table.sum())
