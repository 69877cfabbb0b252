"""How far a segmentation can be trusted, in one word and one sentence."""

from dataclasses import dataclass
from typing import Literal

from segmentation_pipeline.selection.borders import Evidence
from segmentation_pipeline.selection.robustness import STABLE, Robustness
from segmentation_pipeline.selection.scores import Scored


@dataclass(frozen=True)
class Verdict:
    structure: Literal["distinct", "reproducible", "arbitrary"]
    sentence: str


def judge(scored: Scored, robustness: Robustness) -> Verdict:
    gaps = scored.evidence == Evidence.GAP
    if robustness.stability.mean() < STABLE:
        return Verdict(
            "arbitrary",
            "These segments are arbitrary: another sample of the same customers would be cut "
            "differently, so treat them as a convenience and not as real groups.",
        )
    if gaps and (scored.curved or robustness.beats_null(scored)):
        return Verdict(
            "distinct", "These segments are distinct: there are real gaps between the groups."
        )
    if gaps:
        return Verdict(
            "reproducible",
            "These segments are reproducible: the same cut comes back each time, but it follows "
            "gaps in single columns that have little to do with one another.",
        )
    if robustness.beats_null(scored):
        return Verdict(
            "reproducible",
            "These segments are reproducible: the same cut comes back each time, but customers "
            "shade from one segment into the next.",
        )
    return Verdict(
        "arbitrary",
        "These segments are arbitrary: shuffled columns would give equally good ones, so treat "
        "them as a convenience and not as real groups.",
    )
