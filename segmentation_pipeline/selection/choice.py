"""The rule that picks a winner: the finest segmentation whose every border is borne out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.selection.borders import Evidence
from segmentation_pipeline.selection.resampling import crosstab
from segmentation_pipeline.selection.scores import Scored

HIGH, STABLE, UNTRUSTWORTHY = 0.85, 0.75, 0.6  # Hennig's thresholds for the Jaccard
NULL_MARGIN = 0.02  # silhouettes of two shuffles differ by less than this
AGREED_NULL_MARGIN = 0.005  # where every border has already beaten independent columns
# Silhouettes this close are a tie. It goes to many starts, since a single one that scores a hair
# higher was lucky, and to the Euclidean space, in which outliers stand out best.
TIE = 0.005
NOISE_PENALTY = 0.3  # between two models with the same segments, the one with fewer outliers
CLEARLY_APART = 4.5  # standard deviations

# The share of the best silhouette that a finer candidate has to keep. The silhouette falls with
# k even where segments are real, so the better the evidence, the less is asked.
KEEP_WHEN_FLAT, KEEP_WHEN_FLAT_INSIDE_CLEAR = 0.65, 0.85
KEEP_WHEN_AGREED, KEEP_WHEN_AGREED_INSIDE_CLEAR = 0.9, 1.0
ALL_ALIKE = 0.95  # a silhouette that only segments of near-identical customers reach
NESTED = 0.98

_FOUND = {
    Evidence.GAP: "gaps between all neighbouring segments",
    Evidence.FLAT: "borders that several columns agree on and that do not halve one bell curve",
    Evidence.AGREEMENT: "borders that several columns agree on",
}


@dataclass(frozen=True)
class Trial:
    """The result of a contender's refits."""

    stability: np.ndarray  # by cluster
    null_silhouette: float

    @property
    def highly_stable(self) -> bool:
        return bool(self.stability.mean() >= HIGH and self.stability.min() >= STABLE)

    def beats_null(self, scored: Scored) -> bool:
        agreed = scored.evidence in (Evidence.AGREEMENT, Evidence.FLAT)
        margin = AGREED_NULL_MARGIN if agreed else NULL_MARGIN
        return scored.silhouette >= self.null_silhouette + margin


@dataclass(frozen=True)
class Choice:
    winner: Scored
    reasons: Mapping[Scored, str]  # for every candidate that was offered


def choose(pool: Sequence[Scored], trial: Callable[[Scored], Trial] | None) -> Choice:
    """Gate, then rank. Without `trial` nothing is refitted and all count as stable."""
    reasons = {scored: f"Failed a gate: {scored.gate}." for scored in pool if scored.gate}
    eligible = [scored for scored in pool if not scored.gate]
    if not eligible:
        usable = [scored for scored in pool if scored.k > 1] or pool
        winner = max(usable, key=lambda s: (1 - s.candidate.noise.mean()) * (1 + s.silhouette))
        reasons[winner] = f"No candidate passes the gates. This is the best, though {winner.gate}."
        return Choice(winner, reasons)

    contenders = _contenders(eligible, trial, reasons)
    passed = [scored for scored in contenders if scored not in reasons]
    if passed:
        winner = _finest(passed, trial, reasons)
    else:
        assert trial is not None
        winner = max(
            contenders, key=lambda s: (not s.has_giant, trial(s).stability.mean() + s.silhouette)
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
    eligible: list[Scored], trial: Callable[[Scored], Trial] | None, reasons: dict[Scored, str]
) -> list[Scored]:
    """The best candidate at each k and, where that fails its refits, the next that may pass."""
    contenders = []
    for k in sorted({scored.k for scored in eligible}):
        best, *rest = sorted((s for s in eligible if s.k == k), key=_rank, reverse=True)
        others = [s for s in rest if s.candidate.algorithm != best.candidate.algorithm]
        second = [s for s in others if s.curved or ALGORITHMS[s.candidate.algorithm].polishes][:1]
        for scored in [best, *second]:
            contenders.append(scored)
            if not (fault := trial and _refit_gate(scored, trial(scored))):
                break
            reasons[scored] = f"Failed a gate: {fault}."
        for scored in rest:
            if scored not in contenders:
                reasons[scored] = f"Lost to {best.candidate.title}: {_edge(best, scored)}."
    return contenders


def _edge(winner: Scored, loser: Scored) -> str:
    if winner.evidence > loser.evidence or winner.curved > loser.curved:
        return f"that one has {_FOUND[winner.evidence]}"
    if winner.curved:
        return "that one follows the same kind of curved gaps and leaves no more noise"
    figures = f"common silhouette {loser.silhouette:.3f} against {winner.silhouette:.3f}"
    tie = loser.silhouette > winner.silhouette - 0.001
    return f"{figures}, a near tie that goes to more starts or less noise" if tie else figures


def _refit_gate(scored: Scored, trial: Trial) -> str | None:
    if (mean := trial.stability.mean()) < STABLE:
        return f"it is unstable under resampling (Jaccard {mean:.2f})"
    if scored.has_giant and not scored.curved and not trial.beats_null(scored):
        return f"it has a giant of {scored.shares.max():.0%} of customers"
    if scored.evidence == Evidence.GAP:
        return None  # a gap is there whether or not each refit finds it, and survives a shuffle
    if (lowest := trial.stability.min()) < UNTRUSTWORTHY:
        return f"one of its segments is unstable under resampling (Jaccard {lowest:.2f})"
    if not trial.beats_null(scored):
        return (
            f"its silhouette of {scored.silhouette:.2f} is no better than "
            f"{trial.null_silhouette:.2f} on shuffled columns"
        )
    return None


def _finest(
    passed: list[Scored], trial: Callable[[Scored], Trial] | None, reasons: dict[Scored, str]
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
        reasons[giant] = f"Failed a gate: it has a giant of {giant.shares.max():.0%} of customers."
    passed = [scored for scored in passed if scored not in reasons]

    best = max(passed, key=lambda scored: scored.silhouette)
    clear = any(s in gapped and (s.separation or 0) >= CLEARLY_APART for s in passed)
    faults = {s: _shortfall(s, best, clear, trial) for s in passed}
    winner = max((s for s in passed if not faults[s]), key=lambda s: s.k, default=best)
    for scored, fault in faults.items():
        reasons[scored] = f"Lost to {winner.candidate.title}: {fault or 'that one is finer'}."
    reasons[winner] = (
        f"It has the best common silhouette ({winner.silhouette:.2f}) of those that pass the gates."
        if faults[winner] or winner.evidence == Evidence.NONE
        else f"It is the finest that passes the gates, keeps enough of the best silhouette "
        f"({winner.silhouette:.2f} of {best.silhouette:.2f}) and has {_FOUND[winner.evidence]}."
    )
    return winner


def _shortfall(
    scored: Scored, best: Scored, clear: bool, trial: Callable[[Scored], Trial] | None
) -> str | None:
    """Why being finer is not enough for this candidate."""
    if scored.evidence == Evidence.GAP or (scored is best and scored.silhouette >= ALL_ALIKE):
        return None
    if scored.evidence == Evidence.NONE:
        return "one of its borders has no gap and rests on chance or on a single column"
    if scored.evidence == Evidence.FLAT and (not trial or trial(scored).highly_stable):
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
