"""The rule that picks a winner: the finest segmentation whose every border is borne out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from segmentation_pipeline.associations import crosstab
from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.selection.borders import Evidence
from segmentation_pipeline.selection.robustness import Robustness, refit_gate
from segmentation_pipeline.selection.scores import Scored, giant_fault

# Silhouettes this close are a tie. It goes to many starts, since a single one that scores a hair
# higher was lucky, and to the Euclidean space, in which outliers stand out best.
TIE = 0.005
NOISE_PENALTY = 0.3  # between two models with the same segments, the one with fewer outliers
CLEARLY_APART = 4.5  # standard deviations

# The share of the best silhouette that a finer candidate has to keep. The silhouette falls with
# k even where segments are real, so the better the evidence, the less is asked.
KEEP_WHEN_FLAT, KEEP_WHEN_FLAT_INSIDE_CLEAR = 0.65, 0.85
KEEP_WHEN_AGREED, KEEP_WHEN_AGREED_INSIDE_CLEAR = 0.9, 1.0
NESTED = 0.98

_NO_EVIDENCE = "one of its borders has no gap and rests on chance or on a single column"
_GROUNDS = {
    Evidence.GAP: "gaps between all neighbouring segments",
    Evidence.FLAT: "borders that several columns agree on and that do not halve one bell curve",
    Evidence.AGREEMENT: "borders that several columns agree on",
}


@dataclass(frozen=True)
class Choice:
    winner: Scored
    reasons: Mapping[Scored, str]  # for every candidate that was offered


def choose(pool: Sequence[Scored], robustness: Callable[[Scored], Robustness] | None) -> Choice:
    """Gate, then rank. Without `robustness` nothing is refitted and all count as stable."""
    reasons = {scored: f"Failed a gate: {scored.gate}." for scored in pool if scored.gate}
    eligible = [scored for scored in pool if not scored.gate]
    if not eligible:
        usable = [scored for scored in pool if scored.k > 1] or pool
        winner = max(usable, key=lambda s: (1 - s.candidate.noise.mean()) * (1 + s.silhouette))
        reasons[winner] = f"No candidate passes the gates. This is the best, though {winner.gate}."
        return Choice(winner, reasons)

    contenders = _contenders(eligible, robustness, reasons)
    passed = [scored for scored in contenders if scored not in reasons]
    if passed:
        winner = _finest(passed, robustness, reasons)
    else:
        assert robustness is not None
        winner = max(
            contenders,
            key=lambda s: (not s.has_giant, robustness(s).stability.mean() + s.silhouette),
        )
        reasons[winner] = (
            "No candidate is both stable and better than shuffled data. "
            "This one has the best stability and silhouette together."
        )
    return Choice(winner, reasons)


def _rank(scored: Scored) -> tuple[bool, Evidence, float]:
    if scored.curved:  # a silhouette measures roundness, which says nothing of such shapes
        return True, scored.evidence, -round(scored.candidate.noise.mean(), 2)
    algorithm = ALGORITHMS[scored.candidate.algorithm]
    bonus = TIE * algorithm.polishes * (2 if algorithm.space == "euclidean" else 1)
    penalty = NOISE_PENALTY * scored.candidate.noise.mean()
    return False, scored.evidence, round(scored.silhouette + bonus - penalty, 3)


def _contenders(
    eligible: list[Scored],
    robustness: Callable[[Scored], Robustness] | None,
    reasons: dict[Scored, str],
) -> list[Scored]:
    """The best candidate at each k and, where that fails its refits, the next that may pass."""
    by_k = [
        sorted((scored for scored in eligible if scored.k == k), key=_rank, reverse=True)
        for k in sorted({scored.k for scored in eligible})
    ]
    contenders: list[Scored] = []
    for best, *rest in sorted(by_k, key=lambda ranked: -ranked[0].silhouette):
        for scored in rest:
            reasons[scored] = (
                f"Lost to {best.candidate.algorithm} at the same k: {_advantage(best, scored)}."
            )
        # One that would lose even if its refits were perfect is spared them.
        rivals = [s for s in contenders if s not in reasons and s.evidence and not s.has_giant]
        if rivals and (fault := _shortfall(best, rivals, None)):
            reasons[best] = f"Lost to {_leader(rivals).candidate.title}: {fault}."
            continue
        others = [s for s in rest if s.candidate.algorithm != best.candidate.algorithm]
        second = [s for s in others if s.curved or ALGORITHMS[s.candidate.algorithm].polishes][:1]
        for scored in [best, *second]:
            contenders.append(scored)
            if not (fault := robustness and refit_gate(scored, robustness(scored))):
                reasons.pop(scored, None)
                break
            reasons[scored] = f"Failed a gate: {fault}."
    return sorted(contenders, key=lambda scored: scored.k)


def _leader(pool: Sequence[Scored]) -> Scored:
    return max(pool, key=lambda scored: scored.silhouette)


def _advantage(winner: Scored, loser: Scored) -> str:
    if winner.evidence > loser.evidence or winner.curved > loser.curved:
        return f"that one has {_GROUNDS[winner.evidence]}"
    if winner.curved:
        return "that one follows the same kind of curved gaps and leaves no more noise"
    figures = f"common silhouette {loser.silhouette:.3f} against {winner.silhouette:.3f}"
    tie = loser.silhouette > winner.silhouette - 0.001
    return f"{figures}, a near tie that goes to more starts or less noise" if tie else figures


def _finest(
    passed: list[Scored],
    robustness: Callable[[Scored], Robustness] | None,
    reasons: dict[Scored, str],
) -> Scored:
    gapped = [scored for scored in passed if scored.evidence == Evidence.GAP]
    for shaped in reversed([scored for scored in gapped if scored.curved]):
        if not any(other.k > shaped.k and _nests(other, shaped) for other in gapped):
            lost = f"Lost to {shaped.candidate.title}, which follows curved gaps that this ignores."
            reasons |= dict.fromkeys(passed, lost)
            reasons[shaped] = "Its segments are separate, in shapes that centres cannot describe."
            return shaped

    # A giant with a gap around it stands only if no finer candidate has grounds to divide it.
    dividing = max((s.k for s in passed if s.evidence and not s.has_giant), default=0)
    for giant in [scored for scored in passed if scored.has_giant and scored.k < dividing]:
        reasons[giant] = f"Failed a gate: {giant_fault(giant.shares)}."
    passed = [scored for scored in passed if scored not in reasons]
    if robustness:
        # Categories raise the silhouette with k by themselves, and do so on shuffled columns too.
        surest = max(passed, key=lambda s: s.silhouette - robustness(s).null_silhouette)
        founded = [
            s for s in passed if s.evidence and s.silhouette >= KEEP_WHEN_AGREED * surest.silhouette
        ]
        surest = _leader(founded) if founded and not surest.evidence else surest
        for scored in [s for s in passed if not s.evidence and s is not surest]:
            reasons[scored] = f"Lost to {surest.candidate.title}: {_NO_EVIDENCE}."
            passed.remove(scored)

    best, faults = _leader(passed), {s: _shortfall(s, passed, robustness) for s in passed}
    winner = max((s for s in passed if not faults[s]), key=lambda s: s.k)
    for scored, fault in faults.items():
        reasons[scored] = f"Lost to {winner.candidate.title}: {fault or 'that one is finer'}."
    kept = f"keeps enough of the best silhouette ({winner.silhouette:.2f} of {best.silhouette:.2f})"
    if round(winner.silhouette, 2) == round(best.silhouette, 2):
        kept = f"has the best silhouette ({winner.silhouette:.2f})"
    reasons[winner] = (
        f"It has the best common silhouette ({winner.silhouette:.2f}) of those that pass the gates."
        if winner.evidence == Evidence.NONE
        else f"It is the finest that passes the gates, {kept} and has {_GROUNDS[winner.evidence]}."
    )
    return winner


def _shortfall(
    scored: Scored, rivals: Sequence[Scored], robustness: Callable[[Scored], Robustness] | None
) -> str | None:
    """Why being finer is not enough for this candidate."""
    best = _leader([scored, *rivals])
    clear = any(s.evidence == Evidence.GAP and (s.separation or 0) >= CLEARLY_APART for s in rivals)
    if scored.evidence == Evidence.GAP or scored is best:
        return None
    if scored.evidence == Evidence.NONE:
        return _NO_EVIDENCE
    if scored.evidence == Evidence.FLAT and (not robustness or robustness(scored).highly_stable):
        keep = KEEP_WHEN_FLAT_INSIDE_CLEAR if clear else KEEP_WHEN_FLAT
    else:
        keep = KEEP_WHEN_AGREED_INSIDE_CLEAR if clear else KEEP_WHEN_AGREED
    if scored.silhouette >= keep * best.silhouette:
        return None
    return (
        f"one of its borders has no gap, and its common silhouette of {scored.silhouette:.2f} "
        f"is too far below the best, {best.silhouette:.2f}"
    )


def _nests(finer: Scored, coarser: Scored) -> bool:
    table = crosstab(finer.candidate.clusters, coarser.candidate.clusters)
    return bool(table.max(axis=1).sum() >= NESTED * table.sum())
