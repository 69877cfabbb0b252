import datetime as dt
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from segmentation_pipeline.history.identity import PALETTE
from segmentation_pipeline.interpretation.groups import draw_sample
from segmentation_pipeline.interpretation.outcomes import outcomes_by_segment
from segmentation_pipeline.interpretation.profiles import profile_segments
from segmentation_pipeline.report.charts.canvas import INNER, MARGIN, drawing
from segmentation_pipeline.report.charts.history import flow_chart, sizes_chart
from segmentation_pipeline.report.charts.maps import map_chart
from segmentation_pipeline.report.colouring import by_cluster, by_segment
from segmentation_pipeline.report.heat_map import heat_map
from segmentation_pipeline.report.outcomes import headline_outcomes
from segmentation_pipeline_tests.interpretation.tables import customers_of
from segmentation_pipeline_tests.report.awkward import CJK, LONG, MONEY


def segments_of(ids, count):
    sizes = np.bincount(ids, minlength=count + 1)[1:]
    table = {"segment_id": range(1, count + 1), "customers": sizes, "share": sizes / len(ids)}
    return pd.DataFrame(table).assign(segment_name="_name", colour=np.resize(PALETTE, count))


def test_only_a_cluster_with_a_segments_customers_takes_its_colour():
    ids = np.repeat([1, 2], 10)
    sample = draw_sample(ids, 100, 0)
    labels = np.repeat([1, 2, -1, 0], [5, 4, 1, 10])
    groups = by_cluster("birch", labels, by_segment(segments_of(ids, 2), sample), sample).groups
    names = ["Cluster A, like segment 2", "Cluster B", "Cluster C", "In no cluster"]
    assert [group.name for group in groups] == names
    assert [group.colour for group in groups if group.colour in PALETTE] == [PALETTE[1]]


def test_a_hundred_segments_one_of_them_empty_fit_the_charts():
    ids = np.resize(np.arange(1, 100), 500)
    segments, dates = segments_of(ids, 100), (dt.date(2026, 1, 31), dt.date(2026, 2, 28))
    moves = pd.DataFrame({"from_segment_id": ids, "to_segment_id": ids[::-1], "customers": 1})
    places = np.random.default_rng(0).normal(size=(500, 2))
    for chart in (
        map_chart("pca", "PCA", places, by_segment(segments, draw_sample(ids, 500, 0))),
        sizes_chart(dict.fromkeys(dates, segments)),
        flow_chart(moves, segments, segments, dates),
    ):
        width, height = Image.open(BytesIO(chart.png)).size
        assert height < 1.5 * width


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", [LONG, MONEY, CJK * 30])
def test_any_label_is_drawn_and_stays_within_the_sheet(text):
    with drawing("", 0.3) as canvas:
        canvas.label(MARGIN, canvas.top, text, INNER, " (50%)")
        inked = (np.asarray(canvas.image()) < 255).any(axis=(0, 2))
    assert inked.any() and not inked[-10:].any()


def test_letters_that_no_font_has_are_noticed():
    for text, legible in (("é", True), ("\U00030000", False)):
        with drawing("", 0.3) as canvas:
            canvas.label(MARGIN, canvas.top, text, INNER)
            assert canvas.chart("any").legible == legible


def test_a_chance_difference_makes_no_headline():
    left = ["yes"] * 6 + ["no"] * 4 + ["yes"] * 4 + ["no"] * 6
    customers = customers_of({"spend": range(20), "left": left}, outcomes=["left"])
    [outcome] = headline_outcomes(
        outcomes_by_segment(customers, np.repeat([1, 2], 10), ["spend"], 0)
    )
    assert (outcome.title, outcome.of(1), outcome.overall) == ("left: yes", "60%", 0.5)
    assert outcome.highest is None and outcome.lowest is None


def test_the_heat_map_tells_a_fact_once_and_takes_no_ratio_of_negatives():
    customers = customers_of(
        {
            "backup": ["offline", "offline", "yes", "no", "yes", "yes"],
            "support": ["offline", "offline", "no", "no", "yes", "no"],
            "balance": [-5, -5, 1, 1, 10, 10],
        }
    )
    profiles = profile_segments(customers, np.repeat([1, 2, 3], 2))
    rows = heat_map(profiles, ["backup", "support", "balance"], customers.columns)
    assert [row.detail for row in rows] == ["offline", "yes", "yes", "mean"]
    assert rows[0].cells[1].lift == pytest.approx(3) and np.isnan(rows[-1].cells[3].lift)


def test_a_segment_as_high_as_the_highest_is_named_too():
    ids, place = np.repeat([1, 2, 3], 100), np.tile(np.arange(100), 3)
    left = np.where(place < np.repeat([60, 62, 5], 100), "yes", "no")
    customers = customers_of({"spend": place, "left": left}, outcomes=["left"])
    [outcome] = headline_outcomes(outcomes_by_segment(customers, ids, ["spend"], 0))
    named = [outcome.highest, *outcome.nearly_as_high, outcome.lowest]
    assert [each.segment_id for each in named] == [2, 1, 3]
