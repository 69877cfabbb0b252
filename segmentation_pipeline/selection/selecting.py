"""From the sweeps to one model for each algorithm, a champion, the ladder and `candidates`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.clustering.model import NOISE, Candidate, Model, Sweep
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.features.points import Features, Space
from segmentation_pipeline.selection.choice import USABLE, choose, rungs
from segmentation_pipeline.selection.reasons import reason
from segmentation_pipeline.selection.resampling import Resampler
from segmentation_pipeline.selection.robustness import null_silhouette, repeatability
from segmentation_pipeline.selection.scores import Scored, common_rows, score_candidates
from segmentation_pipeline.selection.sweep_scores import elbow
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
class Rung:
    """The model that a pin on its k would publish."""

    algorithm: str
    model: Model
    stability: tuple[float, ...]  # by cluster


@dataclass(frozen=True)
class Selection:
    models: dict[str, Model]  # the best of each algorithm that has any
    champion: Champion
    ladder: tuple[Rung, ...]  # coarsest first
    candidates: Frame  # the table, without the scores that decide nothing
    rows: Array  # the search rows' positions among all customers
    labels: Array  # (candidates, search rows); all noise where there is no model


def select_models(
    sweeps: Sequence[Sweep],
    spaces: Mapping[Space, Features],
    customers: Customers,
    encoder: Encoder,
    settings: Settings,
) -> Selection:
    tried = [candidate for sweep in sweeps for candidate in sweep.candidates]
    fitted = [candidate for candidate in tried if candidate.model]
    pin, seed, common = settings.select, settings.sweep.seed, spaces["euclidean"]
    _require_a_model(tried, pin)
    scored = score_candidates(fitted, common, settings)
    resampler = Resampler(customers.take(common.rows), common_rows(common, seed), encoder, settings)

    @cache
    def stability(rung: Scored) -> np.ndarray:
        return resampler.stability(rung.candidate)

    allowed = [each for each in scored if _allowed(each.candidate, pin)]
    choice = choose(allowed, lambda rung: float(stability(rung).mean()))
    winner, algorithm = choice.winner, ALGORITHMS[choice.winner.candidate.algorithm]
    by_chance = null_silhouette(winner.candidate, spaces[algorithm.space], encoder, seed)
    champion = Champion(
        algorithm=algorithm.name,
        reason=f"{winner.candidate.title}. {reason(winner, choice, pin)}",
        verdict=judge(choice, repeatability(choice, resampler), by_chance),
        stability=tuple(stability(winner).tolist()),
        has_gaps=winner.cut.gaps,
    )
    at_any_k = rungs([each for each in scored if pin.algorithm in (None, each.candidate.algorithm)])
    ladder = [rung for k, rung in at_any_k.items() if 1 < k <= USABLE[-1]]
    selected = {
        name: choose([each for each in scored if each.candidate.algorithm == name]).winner
        for name in dict.fromkeys(candidate.algorithm for candidate in fitted)
    } | {algorithm.name: winner}

    figures = pd.DataFrame(map(_figures, scored))
    refitted = {*ladder, *choice.merits}
    figures["stability"] = [stability(s).mean() if s in refitted else np.nan for s in scored]
    figures["null_silhouette"] = [by_chance if each is winner else np.nan for each in scored]
    figures["reason"] = [reason(each, choice, pin) for each in scored]
    figures["selected"] = [each in selected.values() for each in scored]
    figures["champion"] = [each is winner for each in scored]
    figures.index = pd.Index([at for at, candidate in enumerate(tried) if candidate.model])

    labels = [c.labels if c.model else np.full(len(common), NOISE) for c in tried]
    return Selection(
        models={name: _model(each) for name, each in selected.items()},
        champion=champion,
        ladder=tuple(
            Rung(s.candidate.algorithm, _model(s), tuple(stability(s).tolist())) for s in ladder
        ),
        candidates=_table(sweeps, figures),
        rows=common.rows,
        labels=np.array(labels, np.int16),
    )


def _model(scored: Scored) -> Model:
    assert scored.candidate.model is not None
    return scored.candidate.model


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


def _figures(scored: Scored) -> dict[str, float]:
    labels, cut = scored.candidate.labels, scored.cut
    return {
        "noise_share": float(np.mean(labels == NOISE)),
        "smallest_share": np.bincount(labels[labels != NOISE]).min() / len(labels),
        "common_silhouette": cut.silhouette if cut.k > 1 else np.nan,
        "separation": np.nan if cut.separation is None else cut.separation,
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
