import csv

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from upath import UPath

from segmentation_pipeline import InputError, score
from segmentation_pipeline.prediction.assigning import fit_assigner, place
from segmentation_pipeline.prediction.segmentation import Assigner
from segmentation_pipeline.storage import codec
from segmentation_pipeline_tests.months import FEBRUARY, JANUARY, months
from segmentation_pipeline_tests.running import segmentation
from segmentation_pipeline_tests.segmenting import segment


def test_a_snapshots_own_rows_score_exactly_as_published(folder):
    file = folder / "raw" / f"crm_{JANUARY}.csv"
    segmentation("score", file, "--to", folder / "scores.parquet", "--out", folder / "out")
    published = folder / "out" / "assignments" / f"snapshot_date={JANUARY}" / "data.parquet"
    expected = pd.read_parquet(published, partitioning=None)
    assert_frame_equal(pd.read_parquet(folder / "scores.parquet"), expected, check_exact=True)
    one = score(months()[JANUARY][7:8], folder / "out")
    assert_frame_equal(one, expected[7:8], check_exact=True)


def test_a_stored_model_of_any_algorithm_places_rows_as_before(tmp_path):
    found, path = segment(months()[JANUARY]), UPath(tmp_path / "assigner.json")
    assert len(found.selection.models) == 8
    for model in found.selection.models.values():
        assigner = fit_assigner(found.encoder, model, found.customers)
        codec.save(path, assigner, one_file=True)
        again = place(codec.load(path, Assigner), found.customers)
        np.testing.assert_array_equal(again, place(assigner, found.customers))


def test_unseen_levels_and_gaps_still_get_their_segment(folder):
    rows = months()[FEBRUARY]
    damaged = score(rows.assign(plan="Unheard of", basket_value=np.nan), folder / "out")
    assert (damaged.segment_id == score(rows, folder / "out").segment_id).mean() > 0.95


def test_a_row_of_nothing_but_gaps_is_a_guess_and_says_so(folder):
    rows = months()[FEBRUARY]
    rows.iloc[0, 1:] = None
    assert score(rows, folder / "out").loc[0, ["confidence", "is_outlier"]].tolist() == [0, True]


def test_scores_cannot_overwrite_a_published_table(folder):
    file, out = folder / "raw" / f"crm_{JANUARY}.csv", folder / "out"
    target = out / "customers" / f"snapshot_date={JANUARY}" / "data.parquet"
    assert "published" in segmentation("score", file, "--to", target, "--out", out, expect=2).err


def test_a_missing_column_or_model_is_named(folder):
    with pytest.raises(InputError, match='lacks "tenure_months"'):
        score(months()[FEBRUARY].drop(columns="tenure_months"), folder / "out")
    with pytest.raises(InputError, match=f"no snapshot of 2020-01-01. It has {JANUARY}"):
        score(months()[FEBRUARY], folder / "out", model="2020-01-01")


def test_csv_output_holds_no_formula(folder):
    rows = months()[FEBRUARY][:4].assign(customer_id=["=1+1", "@SUM(A1)", "-2+3", "plain"])
    rows.to_csv(folder / "new.csv", index=False)
    segmentation("score", folder / "new.csv", "--to", folder / "s.csv", "--out", folder / "out")
    with (folder / "s.csv").open() as file:
        ids = [row["customer_id"] for row in csv.DictReader(file)]
    assert ids == ["'=1+1", "'@SUM(A1)", "'-2+3", "plain"]
