"""Why a candidate won or lost, in words."""

from segmentation_pipeline.selection.choice import USABLE, Choice, Loss
from segmentation_pipeline.selection.scores import Fault, Scored
from segmentation_pipeline.settings import Select


def reason(scored: Scored, choice: Choice, pin: Select) -> str:
    pinned = " and ".join(f"{key} = {value}" for key, value in pin if value)
    if scored is choice.winner:
        if pin.k:
            return f"The settings pin {pinned}."
        return (f"The settings pin {pinned}. " if pinned else "") + _won(scored, choice)
    if not (rejection := choice.rejections.get(scored)):
        return f"Not considered: the settings pin {pinned}."
    if isinstance(rejection.cause, Fault):
        return f"Failed a gate: {_fault(scored)}."
    rival = rejection.rival
    return f"Lost to {rival.candidate.title}: {_lost(scored, rejection.cause, rival, choice)}."


def _won(winner: Scored, choice: Choice) -> str:
    if winner.fault:
        return f"No candidate passes the gates. This is the best, though {_fault(winner)}."
    if winner.cut.curved:
        return "Its segments are separate, in shapes that centres cannot describe."
    if winner.cut.gaps:
        return "It is the finest cut with gaps between all neighbouring segments."
    return (
        "It best combines many segments with ones that differ and that come back on other rows "
        f"(merit {choice.merits[winner]:.2f})."
    )


def _lost(scored: Scored, loss: Loss, rival: Scored, choice: Choice) -> str:
    match loss:
        case Loss.SAME_K if rival.cut.gaps > scored.cut.gaps:
            return "that one has gaps between all neighbouring segments"
        case Loss.SAME_K:
            return "at the same k, it is not clearly better"
        case Loss.UNUSABLE_K:
            return f"without gaps, only {USABLE[0]} to {USABLE[-1]} segments are considered"
        case Loss.JOINS_GROUPS:
            return "it joins groups that have a gap between them"
        case Loss.CUTS_SHAPES:
            return "that one follows curved gaps which this ignores"
        case Loss.LESS_MERIT:
            return f"merit {choice.merits[scored]:.3f} against {choice.merits[rival]:.3f}"


def _fault(scored: Scored) -> str:
    assert scored.fault is not None
    return {
        Fault.NOISE: f"it leaves {scored.candidate.noise.mean():.0%} of customers as noise",
        Fault.ONE_CLUSTER: "it finds one giant cluster",
        Fault.OUT_OF_RANGE: f"it finds {scored.k} clusters, outside the sweep's range of k",
        Fault.SLIVER: f"it has a sliver of {min(scored.cut.shares):.1%} of customers",
        Fault.GIANT: f"it has a giant of {max(scored.cut.shares):.0%} of customers",
    }[scored.fault]
