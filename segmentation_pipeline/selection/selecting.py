"""From the sweeps to one model for each algorithm, a champion, and the `candidates` table."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.clustering.model import NOISE, Candidate, Model, Sweep
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.features.points import Features, Space
from segmentation_pipeline.selection.borders import Evidence
from segmentation_pipeline.selection.choice import choose
from segmentation_pipeline.selection.robustness import Robustness, robustness_tester
from segmentation_pipeline.selection.scores import Scored, score_candidates
from segmentation_pipeline.selection.sweep_scores import calinski_harabasz, elbow, own_silhouettes
from segmentation_pipeline.selection.verdict import Verdict, judge
from segmentation_pipeline.settings import Select, Settings
from segmentation_pipeline.storage.codec import Array, Frame
from segmentation_pipeline.storage.schemas import CANDIDATES


@dataclass(frozen=True)
class Champion:
    algorithm: str
    reason: str
    verdict: Verdict
    stability: tuple[float, ...]  # by cluster
    has_gaps: bool


@dataclass(frozen=True)
class Selection:
    models: dict[str, Model]  # the best of each algorithm that has any
    champion: Champion
    candidates: Frame  # the table, without `outcome_separation`
    rows: Array  # the search rows' positions among all customers
    labels: Array  # (candidates, search rows); all noise where there is no model


def select_models(
    sweeps: Sequence[Sweep], spaces: Mapping[Space, Features], encoder: Encoder, settings: Settings
) -> Selection:
    tried = [candidate for sweep in sweeps for candidate in sweep.candidates]
    fitted = [candidate for candidate in tried if candidate.model]
    pin = settings.select
    _require_a_model(tried, pin)
    scored = score_candidates(fitted, spaces, settings)

    tested: dict[Scored, Robustness] = {}
    test = robustness_tester(spaces, encoder, settings.sweep.seed)

    def robustness(contender: Scored) -> Robustness:
        if contender not in tested:
            tested[contender] = test(contender)
        return tested[contender]

    choice = choose([each for each in scored if _allowed(each.candidate, pin)], robustness)
    winner = choice.winner
    pinned = " and ".join(f"{key} = {value}" for key, value in pin if value)
    reasons = dict.fromkeys(scored, f"Not considered: the settings pin {pinned}.")
    reasons |= choice.reasons
    if pin.algorithm and pin.k:
        reasons[winner] = f"The settings pin {pinned}."
    elif pinned:
        reasons[winner] = f"The settings pin {pinned}. {reasons[winner]}"

    selected = {
        name: choose([each for each in scored if each.candidate.algorithm == name], None).winner
        for name in dict.fromkeys(candidate.algorithm for candidate in fitted)
    } | {winner.candidate.algorithm: winner}
    champion = Champion(
        algorithm=winner.candidate.algorithm,
        reason=f"{winner.candidate.title}. {reasons[winner]}",
        verdict=judge(winner, robustness(winner)),
        stability=tuple(robustness(winner).stability.tolist()),
        has_gaps=winner.evidence == Evidence.GAP,
    )

    figures = pd.DataFrame(
        {
            "silhouette": own_silhouettes(fitted, spaces, settings.sweep.seed),
            "calinski_harabasz": calinski_harabasz(fitted, spaces),
        },
        dtype=float,
    ).join(pd.DataFrame([_figures(each, tested.get(each)) for each in scored]))
    figures["reason"] = [reasons[each] for each in scored]
    figures["selected"] = [each in selected.values() for each in scored]
    figures["champion"] = [each is winner for each in scored]
    figures.index = pd.Index([at for at, candidate in enumerate(tried) if candidate.model])

    rows = spaces["euclidean"].rows
    labels = [c.labels if c.model else np.full(len(rows), NOISE) for c in tried]
    models = {name: model for name, each in selected.items() if (model := each.candidate.model)}
    return Selection(models, champion, _table(sweeps, figures), rows, np.array(labels, np.int16))


def _allowed(candidate: Candidate, pin: Select) -> bool:
    return pin.algorithm in (None, candidate.algorithm) and pin.k in (None, candidate.k)


def _require_a_model(tried: list[Candidate], pin: Select) -> None:
    allowed = [candidate for candidate in tried if _allowed(candidate, pin)]
    if any(candidate.model and candidate.model.k > 1 for candidate in allowed):
        return
    causes = (candidate.failure or "it finds one cluster" for candidate in allowed)
    cause = next(causes, "it does not find that many clusters")
    remedy = "Change --algorithm or --k, or [select] and [sweep] in the settings."
    wanted = f"{pin.algorithm or 'model'}{f' with k = {pin.k}' if pin.k else ''}"
    raise InputError(f"no {wanted} could be fitted: {cause}. {remedy}")


def _figures(scored: Scored, robustness: Robustness | None) -> dict[str, float | None]:
    labels = scored.candidate.labels
    return {
        "noise_share": float(np.mean(labels == NOISE)),
        "smallest_share": np.bincount(labels[labels != NOISE]).min() / len(labels),
        "common_silhouette": scored.silhouette if scored.k > 1 else np.nan,
        "separation": np.nan if scored.separation is None else scored.separation,
        "null_silhouette": robustness.null_silhouette if robustness else np.nan,
        "stability": robustness.stability.mean() if robustness else np.nan,
    }


def _table(sweeps: Sequence[Sweep], figures: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "algorithm": candidate.algorithm,
            "space": ALGORITHMS[candidate.algorithm].space,
            "k": candidate.k,
            "params": json.dumps(candidate.params, sort_keys=True),
            "fit_rows": candidate.fit_rows,
            "cost": candidate.cost,
            "elbow": candidate is elbow(sweep.candidates),
            "failure": f"Not fitted: {candidate.failure}.",
        }
        for sweep in sweeps
        for candidate in sweep.candidates
    ).join(figures)
    table["reason"] = table["reason"].fillna(table["failure"])
    table[["selected", "champion"]] = table[["selected", "champion"]].eq(True)
    return table.astype({"k": "Int32", "cost": float}).reindex(columns=CANDIDATES.names)
