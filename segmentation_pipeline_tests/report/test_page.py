import html
import re
import shutil

import pandas as pd
import pytest
from openpyxl import load_workbook
from PIL import Image

from segmentation_pipeline_tests.report.awkward import DATES, MARKUP, report_of
from segmentation_pipeline_tests.running import segmentation, table


def words(report):
    page = re.sub(r"(?s)<(style|script).*?</\1>|<[^>]+>", " ", report.read_text())
    return " ".join(html.unescape(page).split())


def test_sections_come_in_order_and_history_only_once_there_is_one(published):
    first, second = (
        re.findall(r'<section id="(\w+)"', report_of(published, date).read_text()) for date in DATES
    )
    assert first == ["segments", "differences", "maps", "model", "data"]
    assert second == [*first[:3], "time", *first[3:]]


def test_the_verdict_names_the_segment_that_leaves(published):
    smallest = table(published, "segments", DATES[-1]).nsmallest(1, "customers").iloc[0]
    expected = f"highest in {smallest.segment_id} {smallest.segment_name} , at 100%"
    assert "Churn : 25% of all customers" in words(report_of(published))
    assert expected in words(report_of(published))


def test_a_kept_model_is_told_apart_from_the_sweep(published):
    assert f"fitted on the snapshot of {DATES[0]}, and kept" in words(report_of(published))
    assert "and kept" not in words(report_of(published, DATES[0]))


def test_it_holds_no_ids_paths_or_users_markup(published):
    page = report_of(published).read_text()
    assert table(published, "rejected_rows").customer_id.notna().all()
    assert "duplicate of an earlier row" in page
    for private in ("ZQ-", str(published.parent), MARKUP):
        assert private not in page


def test_every_chart_is_also_a_file(published):
    files = {file.stem for file in report_of(published).parent.glob("*.png")}
    assert len(files) == report_of(published).read_text().count("data:image/png")
    assert {"elbow", "shap", "pca", "tsne", "k_distance", "reachability", "sizes", "flow"} <= files


def test_an_equal_run_gives_the_same_bytes(published, tmp_path):
    segmentation("run", published.parent / f"customers_{DATES[0]}.csv", "--out", tmp_path)
    for name in "report.html", "segments.xlsx":
        again, first = (report_of(out, DATES[0]).with_name(name) for out in (tmp_path, published))
        assert again.read_bytes() == first.read_bytes()


def test_the_workbook_agrees_with_the_tables_and_holds_no_ids(published):
    book = load_workbook(report_of(published).with_name("segments.xlsx"))
    assert book.sheetnames == ["Summary", "Profiles", "Ladder"]
    segments, ladder = (table(published, name, DATES[-1]) for name in ("segments", "alternatives"))
    summary, rungs = (
        [row for row in book[name].values if isinstance(row[0], int)]
        for name in ("Summary", "Ladder")
    )
    assert [row[2] for row in summary] == segments.customers.tolist()
    assert [row[4] for row in rungs] == ladder.customers.tolist()
    assert "ZQ-" not in str([list(sheet.values) for sheet in book])


def test_the_page_answers_why_before_it_turns_to_analysts(published):
    plain = (
        words(report_of(published)).rpartition("Why these segments")[2].partition("For analysts")[0]
    )
    assert "With one fewer" in plain and "merge into" in plain and "splits into" in plain
    assert not re.search("silhouette|gate|border|merit", plain)


def test_a_steady_table_is_not_said_to_have_drifted(published):
    assert not table(published, "drift", DATES[-1]).drifted.any()
    assert "No column has drifted" in words(report_of(published))
    assert "data has drifted" not in words(report_of(published))


def test_a_rerun_shows_no_later_snapshot(published, tmp_path):
    out = shutil.copytree(published, tmp_path / "out")
    segmentation("run", published.parent / f"customers_{DATES[0]}.csv", "--out", out, "--k", 2)
    assert "in 2 segments" in words(report_of(out, DATES[0]))
    assert "Over time" not in words(report_of(out, DATES[0]))


def test_two_customers_one_algorithm_and_no_id_or_outcome(tmp_path):
    (tmp_path / "one.toml").write_text('[sweep]\nalgorithms = ["kmeans"]')
    for date in DATES:
        two = pd.DataFrame({"spend": [1.5, 90.5], "visits": [-3.5, 20.5]})
        two.to_csv(tmp_path / f"{date}.csv", index=False)
    segmentation("run", tmp_path, "--out", tmp_path / "out", "--config", tmp_path / "one.toml")
    text = words(report_of(tmp_path / "out"))
    assert "2 customers in 2 segments" in text and "no flow diagram" in text
    assert not re.search(r"\b(nan|None|dbscan)\b|<NA>", text)


@pytest.mark.parametrize("colouring", [[], ["--algorithm", "kmodes", "--date", DATES[0]]])
def test_the_animation_turns(published, tmp_path, colouring):
    segmentation("animate", "--to", tmp_path / "turn.gif", "--out", published, *colouring)
    with Image.open(tmp_path / "turn.gif") as gif:
        assert gif.n_frames > 30  # equal frames would have been merged


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (["--to", "turn.gif", "--algorithm", "kmean"], 'Did you mean "kmeans"'),
        (["--to", "turn.gif", "--date", "2020-01-01"], DATES[0]),
        (["--to", "turn.mp4"], ".gif"),
    ],
)
def test_a_wrong_option_to_animate_is_named(published, options, remedy):
    assert remedy in segmentation("animate", "--out", published, *options, expect=2).err
