"""Each group's scaled means on the columns that tell the groups apart best."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.interpretation.importance import (
    rank_by_forest,
    rank_by_variance,
    scaled_means,
)
from segmentation_pipeline.interpretation.phrases import Wording
from segmentation_pipeline.parallel import thread_map
from segmentation_pipeline.report.charts.bars import grouped_bars
from segmentation_pipeline.report.charts.canvas import Chart
from segmentation_pipeline.report.colouring import Colouring

TOP = 7
METHODS = {"variance": "by variance", "forest": "by forest"}


@dataclass(frozen=True)
class AlgorithmBars:
    colouring: Colouring
    same_as: Colouring | None  # an earlier grouping with the same members, which has the charts
    charts: list[Chart]


def top_column_charts(
    shown: Customers, colouring: Colouring, importances: pd.DataFrame
) -> list[Chart]:
    """A chart for each method, given rows like those of the `importances` table."""
    top = importances[importances["method"].isin(METHODS) & (importances["rank"] <= TOP)]
    means = scaled_means(shown, colouring.labels, top["column"].unique())
    charts, wording = [], Wording(shown)
    for method, how in METHODS.items():
        columns = top.loc[top["method"] == method].sort_values("rank")["column"].tolist()
        name = f"{colouring.name.lower()}_by_{method}"
        title = f"{colouring.name}: top columns {how}"
        labels = {column: wording.column(column) for column in columns}
        charts.append(grouped_bars(name, title, labels, means, colouring))
    return charts


def algorithm_bars(
    shown: Customers, segments: Colouring, models: Sequence[Colouring], used: list[str], seed: int
) -> list[AlgorithmBars]:
    def rank(model: Colouring) -> pd.DataFrame:
        rankers = (rank_by_variance, rank_by_forest)
        return pd.concat([ranker(shown, model.labels, used, seed) for ranker in rankers])

    twins = {
        model.name: next(filter(model.same_groups, [segments, *models[:at]]), None)
        for at, model in enumerate(models)
    }
    drawn = [model for model in models if not twins[model.name] and len(model.listed) > 1]
    charts = {
        model.name: top_column_charts(shown, model, ranking)
        for model, ranking in zip(drawn, thread_map(rank, drawn), strict=True)
    }
    return [AlgorithmBars(each, twins[each.name], charts.get(each.name, [])) for each in models]
