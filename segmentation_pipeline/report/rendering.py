"""The templates, and how figures and users' text are written into them."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

import pandas as pd

from segmentation_pipeline.clustering.algorithms import ALGORITHMS
from segmentation_pipeline.headers.labels import capitalised
from segmentation_pipeline.interpretation.phrases import shorten
from segmentation_pipeline.interpretation.rounding import percent, plain_number
from segmentation_pipeline.prediction.drift import DRIFTED
from segmentation_pipeline.report.charts.canvas import Chart
from segmentation_pipeline.selection.robustness import HIGH, STABLE, UNTRUSTWORTHY

if TYPE_CHECKING:
    from jinja2 import Environment

NAME_WIDTH, TEXT_WIDTH = 80, 700  # whatever a file holds, the page stays small and readable
ACROSS = 8  # segments that fit across a phone or a printed page
ABSENT = "\N{EN DASH}"


def render(contents: Mapping[str, Any]) -> tuple[str, list[Chart]]:
    """The page, and the charts that it embeds."""
    embedded: list[Chart] = []

    def embed(chart: Chart) -> str:
        embedded.append(chart)
        return chart.data_uri

    return _environment().get_template("report.html").render(contents, embed=embed), embedded


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("segmentation_pipeline.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.tests["known"] = pd.notna
    environment.globals.update(drifted_from=DRIFTED, algorithms=ALGORITHMS)
    environment.filters.update(
        name=lambda text: shorten(text, NAME_WIDTH),
        text=lambda text: shorten(text, TEXT_WIDTH),
        count=lambda value: f"{value:,.0f}" if pd.notna(value) else ABSENT,
        percent=lambda value: percent(value) if pd.notna(value) else ABSENT,
        score=lambda value: f"{round(value, 2) + 0:.2f}" if pd.notna(value) else ABSENT,
        label=lambda text: shorten(text, 2 * NAME_WIDTH),
        sentence=capitalised,
        number=plain_number,
        floored=_floored,
        compact=_compact,
        blocks=_blocks,
        times=_times,
        stability=_stability,
        params=_params,
    )
    return environment


def _floored(value: float, places: int) -> str:
    """Never rounded up, so that a figure under a limit is not shown as reaching it."""
    return f"{math.floor(round(value * 10**places, 9)) / 10**places:.{places}f}"


def _compact(figure: str) -> str:
    """For a narrow cell."""
    if re.fullmatch(r"-?\d{1,3}(,\d{3})+", figure):
        number = int(figure.replace(",", ""))
        for size, unit, start in ((1e9, "bn", 1e9), (1e6, "M", 999_500), (1e3, "k", 1e4)):
            if abs(number) >= start:
                return f"{plain_number(number / size)}{unit}"
    return figure.replace("under ", "<").replace("over ", ">")


def _blocks(items: Iterable[Any], most: int = ACROSS) -> list[list[Any]]:
    """As few blocks as will do, of about one size."""
    items = list(items)
    size = math.ceil(len(items) / math.ceil(len(items) / most))
    return [items[start : start + size] for start in range(0, len(items), size)]


def _times(lift: float) -> str:
    return f"{lift:,.{1 if lift < 10 else 0}f}\N{MULTIPLICATION SIGN}"


def _stability(jaccard: float) -> str:
    words = {HIGH: "High", STABLE: "Stable", UNTRUSTWORTHY: "Doubtful"}
    return next((word for floor, word in words.items() if jaccard >= floor), "Unstable")


def _params(params: str) -> str:
    return ", ".join(
        f"{key.replace('_', ' ')} {plain_number(value) if isinstance(value, float) else value}"
        for key, value in json.loads(params).items()
    )
