"""The best candidate at each k, and the winner among those rungs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from segmentation_pipeline.associations import crosstab
from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.selection.merit import merit
from segmentation_pipeline.selection.resampling import STABLE
from segmentation_pipeline.selection.scores import Fault, Scored

USABLE = range(3, 9)  # how many segments a team can run campaigns for
# Models that find the same groups nearly tie. Many starts count for this much merit, and as much
# again in the Euclidean space, where outliers stand out best.
PREFERENCE = 0.06
NOISE_COST = 0.3  # between two models with the same segments, the one with fewer outliers
AS_STABLE = 0.05  # Jaccards this close differ by chance
NESTED = 0.98  # share of a finer cut's customers that stay within a coarser one's segments

Gapped = Mapping[Scored, float]  # the stable rungs with gaps at every border, and their stability


class Loss(Enum):
    SAME_K = auto()  # another candidate is the rung
    UNUSABLE_K = auto()  # too few or too many segments, and no gaps that call for them
    JOINS_GROUPS = auto()  # a finer rung is stable and has gaps at every border
    DIVIDES_GROUP = auto()  # a coarser one is, and nothing bears out the borders that this adds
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


def choose(pool: Sequence[Scored], stability: Callable[[Scored], float] = lambda _: 1.0) -> Choice:
    """`stability` is asked only of rungs that can win. Without it, all count as stable."""
    ladder = rungs(pool)
    left = list(ladder.values())
    rejections = {s: Rejection(s.fault or Loss.SAME_K, ladder[s.k]) for s in pool if s not in left}
    causes: dict[Scored, Fault | Loss] = {}
    gapped = {scored: stability(scored) for scored in left if scored.cut.gaps and not scored.fault}
    groups = {scored: figure for scored, figure in gapped.items() if figure >= STABLE}
    for rule in (_faulty, _cutting_shapes, _against_groups, _unusable):
        out = {scored: cause for scored in left if (cause := rule(scored, groups))}
        if len(out) < len(left):  # a rule that would leave nothing is waived
            causes |= out
            left = [scored for scored in left if scored not in out]

    merits = {scored: merit(scored.cut, stability(scored)) for scored in left}
    winner = max(left, key=lambda s: (_coverage(s), merits[s]))
    for scored in ladder.values():
        if scored is not winner:
            rejections[scored] = Rejection(causes.get(scored, Loss.LESS_MERIT), winner)
    return Choice(winner, merits, rejections)


def _rank(scored: Scored) -> tuple[float, bool, bool, int, float]:
    cut, algorithm = scored.cut, ALGORITHMS[scored.candidate.algorithm]
    preference = PREFERENCE * algorithm.polishes * (2 if algorithm.space == "euclidean" else 1)
    # A silhouette measures roundness, which says nothing of curved shapes.
    worth = 0 if cut.curved else merit(cut) + preference
    noise = NOISE_COST * float(scored.candidate.noise.mean())
    # Without gaps no algorithm is right, and taking the luckiest would change it with each sample.
    order = 0 if cut.gaps else -list(ALGORITHMS).index(algorithm.name)
    return _coverage(scored), cut.curved, cut.gaps, order, round(worth - noise, 3)


def _coverage(scored: Scored) -> float:
    """Puts the sound first and, among the faulty, those that divide the most customers."""
    if not scored.fault:
        return 2.0
    return round(1 - float(scored.candidate.noise.mean()), 1) * (scored.k > 1)


def _faulty(scored: Scored, groups: Gapped) -> Fault | Loss | None:
    return scored.fault


def _cutting_shapes(scored: Scored, groups: Gapped) -> Fault | Loss | None:
    """The steadiest curved groups stand, unless a finer cut as steady finds gaps within them."""
    curved = sorted((each for each in groups if each.cut.curved), key=groups.__getitem__)
    for shaped in reversed(curved):
        finer = [s for s in groups if s.k > shaped.k and groups[s] >= groups[shaped] - AS_STABLE]
        if not any(_nests(each, shaped) for each in finer):
            return None if scored is shaped else Loss.CUTS_SHAPES
    return None


def _against_groups(scored: Scored, groups: Gapped) -> Fault | Loss | None:
    finest = max((each.k for each in groups), default=scored.k)
    if scored.k < finest:
        return Loss.JOINS_GROUPS
    return Loss.DIVIDES_GROUP if scored.k > finest and not scored.cut.founded else None


def _unusable(scored: Scored, groups: Gapped) -> Fault | Loss | None:
    return None if scored.k in USABLE or scored in groups else Loss.UNUSABLE_K


def _nests(finer: Scored, coarser: Scored) -> bool:
    table = crosstab(finer.candidate.clusters, coarser.candidate.clusters)
    return bool(table.max(axis=1).sum() >= NESTED * table.sum())
