"""How far a segmentation can be trusted, in one word and one sentence."""

from dataclasses import dataclass
from typing import Literal

from segmentation_pipeline.selection.choice import Choice

REPEATABLE = 0.8  # an adjusted Rand index: about nine customers in ten stay together
# Silhouettes of two shuffles differ by about the first. To be called distinct takes the second.
NULL_MARGIN, SURE_MARGIN = 0.01, 0.03
NULL_SHARE = 0.2  # of the silhouette: in a wide table all of them are small, and so is that noise
AS_GOOD = 0.02  # in merit: another sample could reverse a lead this small


@dataclass(frozen=True)
class Verdict:
    structure: Literal["distinct", "reproducible", "arbitrary"]
    sentence: str


def judge(choice: Choice, repeatability: float, null_silhouette: float) -> Verdict:
    cut, also = choice.winner.cut, _as_good(choice)
    lead = cut.silhouette - null_silhouette
    margin = SURE_MARGIN if cut.gaps else min(NULL_MARGIN, NULL_SHARE * abs(cut.silhouette))
    beats_null = cut.curved or lead >= margin
    if repeatability < REPEATABLE or not (cut.gaps or beats_null):
        why = (
            "another sample of the same customers would be cut differently"
            if repeatability < REPEATABLE
            else "shuffled columns would give equally good ones"
        )
        return Verdict(
            "arbitrary",
            f"These segments are arbitrary: {why}, so treat them as a convenience and not as real "
            f"groups{also}.",
        )
    if cut.gaps and beats_null:
        return Verdict(
            "distinct",
            f"These segments are distinct: there are real gaps between the groups{also}.",
        )
    but = (
        "they follow gaps in single columns that have little to do with one another"
        if cut.gaps
        else "customers shade from one segment into the next"
    )
    return Verdict(
        "reproducible",
        "These segments are reproducible: a rerun on other rows would give much the same ones, "
        f"but {but}{also}.",
    )


def _as_good(choice: Choice) -> str:
    floor = choice.merits[choice.winner] - AS_GOOD
    ks = [
        str(s.k) for s, merit in choice.merits.items() if merit >= floor and s is not choice.winner
    ]
    return f"; k = {' or '.join(ks)} would do as well" if ks else ""
