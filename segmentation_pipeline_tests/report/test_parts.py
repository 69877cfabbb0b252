import datetime as dt
from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook
from PIL import Image

from segmentation_pipeline.columns import Reading
from segmentation_pipeline.history.identity import PALETTE, identify
from segmentation_pipeline.interpretation.groups import draw_sample
from segmentation_pipeline.interpretation.outcomes import outcomes_by_segment
from segmentation_pipeline.interpretation.profiles import figures_of, profile_segments
from segmentation_pipeline.report.charts.canvas import INNER, MARGIN, drawing
from segmentation_pipeline.report.charts.history import flow_chart, sizes_chart
from segmentation_pipeline.report.charts.maps import map_chart
from segmentation_pipeline.report.colouring import by_cluster, by_segment
from segmentation_pipeline.report.heat_map import heat_map
from segmentation_pipeline.report.ladder import build_ladder
from segmentation_pipeline.report.outcomes import headline_outcomes
from segmentation_pipeline.report.rule_text import rule_query
from segmentation_pipeline.report.timeline import Change, events
from segmentation_pipeline.report.workbook import Entry, Sheet, workbook
from segmentation_pipeline.storage.schemas import ALTERNATIVES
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
        assert height < 2 * width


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


def heat_rows(data, ids):
    customers = customers_of(data)
    return heat_map(figures_of(profile_segments(customers, ids)), list(data), customers)


def test_the_heat_map_tells_a_fact_under_its_own_column_and_takes_no_ratio_of_negatives():
    data = {
        "backup": ["no phone", "no phone", "yes", "no", "yes", "yes"],
        "phone": ["no", "no", "mobile", "fixed", "fixed", "mobile"],
        "balance": [-5, -5, 1, 1, 10, 10],
    }
    rows = heat_rows(data, np.repeat([1, 2, 3], 2))
    assert [row.label for row in rows if "phone" in row.label] == ["No phone"]
    assert {row.level for row in rows if row.column == "backup"} == {"yes"}
    assert np.isnan(rows[-1].cells[3].lift)


def test_the_heat_map_keeps_what_most_of_a_segment_has_and_drops_what_is_flat():
    towns = np.repeat(list("abcde"), 10)
    data = {"town": towns, "shoe": np.resize([38, 44], 50), "app": np.resize(["yes", "no"], 50)}
    assert [row.level for row in heat_rows(data, np.repeat([1, 2, 3, 4, 5], 10))] == list("abcde")


def test_the_heat_map_sums_a_scale_on_each_side_of_the_usual_answer():
    answers = ["Never", "Rarely", "Sometimes", "Often", "Always"]
    plain = customers_of({"visits": [*answers[:3], *answers[2:]]})
    reading = Reading(ranks={each.lower(): at for at, each in enumerate(answers, 1)})
    customers = replace(plain, columns=(replace(plain.columns[0], reading=reading),))
    rows = heat_map(
        figures_of(profile_segments(customers, np.repeat([1, 2], 3))), ["visits"], customers
    )
    assert [(row.label, row.cells[2].text) for row in rows] == [
        ("Visits: Often or above", "67%"),
        ("Visits: Rarely or below", "0%"),
    ]


def test_no_two_of_many_segments_share_a_colour():
    def namer(ids, kept):
        return {each: str(each) for each in ids.tolist()}

    first, later = (identify(np.arange(30), [], seen, namer) for seen in (0, 30))
    assert len({each.colour for each in first + later}) == 60


def test_a_new_segment_is_told_with_where_its_customers_came_from():
    lineage = pd.DataFrame(
        [(1, 1, "continued"), (3, None, "new"), (1, 2, "merged")],
        columns=["segment_id", "parent_segment_id", "event"],
    )
    flows = {(1, 1): 50, (1, 3): 30, (2, 1): 18, (2, 3): 2, (0, 3): 8}
    assert events(lineage, flows) == [
        Change("new", 3, None, [(1, 0.75), (0, 0.2)]),
        Change("merged", 2, 1, [(1, 0.9), (3, 0.1)]),
    ]


def test_the_ladder_says_which_merge_and_which_splits_with_their_outcomes():
    members = {
        2: np.repeat([1, 2], [6, 4]),
        3: np.repeat([7, 4, 9], [3, 3, 4]),
        4: np.repeat([1, 2, 3, 4], [3, 3, 2, 2]),
    }
    table = pd.DataFrame(
        (k, cluster, f"{k}.{cluster}", size, size / 10, 1.0, pd.NA, k == 3)
        for k, own in members.items()
        for cluster, size in zip(*np.unique(own, return_counts=True), strict=True)
    ).set_axis(ALTERNATIVES.names, axis=1)
    data = {"spend": [1] * 9 + [11], "left": ["yes"] * 3 + ["no"] * 5 + ["yes"] * 2}
    customers = customers_of(data, outcomes=["left"])
    [outcome] = headline_outcomes(outcomes_by_segment(customers, members[3], ["spend"], 0))
    ladder = build_ladder(table, members, customers, outcome, "spend")
    [merge], [split] = ladder.fewer.changes, ladder.more.changes
    assert (merge.segments, merge.clusters[0].outcome) == ([4, 7], 0.5)
    assert split.segments == [9] and ladder.more.is_tidy
    assert [(c.name, c.outcome, c.value_share) for c in split.clusters] == [
        ("4.3", 0, 0.1),
        ("4.4", 1, 0.6),
    ]


def test_a_rule_is_indented_and_loses_only_idle_null_tests():
    rule = (
        """("a" < 5 OR "a" IS NULL) AND ("b" IN ('x) OR (y', 'O''Neil') OR "b" IS NULL) AND """
        """(("a" IS NULL AND "c" = 1) OR "a" IS NOT NULL)"""
    )
    assert rule_query(rule, dt.date(2026, 1, 31), {"a"}).splitlines()[2:] == [
        "WHERE snapshot_date = '2026-01-31'",
        '  AND "a" < 5',
        "  AND (",
        """    "b" IN ('x) OR (y', 'O''Neil')""",
        '    OR "b" IS NULL',
        "  )",
    ]


@pytest.mark.parametrize("text", ["=1+1", "https://example.test", "<r>&</r>", "007"])
def test_text_in_the_workbook_stays_text(text):
    sheet = Sheet("One", text, [], [20], [text], [[Entry(text)]])
    [page] = load_workbook(BytesIO(workbook([sheet], dt.date(2026, 1, 31))))
    cells = [cell for (cell,) in page if cell.value]
    assert [(c.value.strip(), c.data_type, c.hyperlink) for c in cells] == [(text, "s", None)] * 3


def test_a_segment_as_high_as_the_highest_is_named_too():
    ids, place = np.repeat([1, 2, 3], 100), np.tile(np.arange(100), 3)
    left = np.where(place < np.repeat([60, 62, 5], 100), "yes", "no")
    customers = customers_of({"spend": place, "left": left}, outcomes=["left"])
    [outcome] = headline_outcomes(outcomes_by_segment(customers, ids, ["spend"], 0))
    named = [outcome.highest, *outcome.nearly_as_high, outcome.lowest]
    assert [each.segment_id for each in named] == [2, 1, 3]
