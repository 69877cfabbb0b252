"""Lost and broken files, deleted snapshots, and ids that change their form."""

import shutil
import subprocess

import pandas as pd
import pytest

from segmentation_pipeline import InputError, score
from segmentation_pipeline.history.ids import pair_ids
from segmentation_pipeline_tests.history.operating import file_of, ids, run
from segmentation_pipeline_tests.months import FEBRUARY, JANUARY, MARCH, months, save
from segmentation_pipeline_tests.running import differing, published_tables, table

pytestmark = pytest.mark.long


def part(folder, name, date=JANUARY):
    return folder / "out" / name / f"snapshot_date={date}" / "data.parquet"


def truncate(file):
    file.write_bytes(file.read_bytes()[:100])
    return file


def test_damaged_tables_are_rebuilt_as_they_were_whatever_the_settings(folder):
    run(folder, save(folder, FEBRUARY, months({2: "appear"})[FEBRUARY]))
    before = published_tables(folder / "out")
    truncate(part(folder, "assignments"))
    part(folder, "summary", FEBRUARY).unlink()
    part(folder, "customers", FEBRUARY).unlink()
    told = run(folder, "--k", 2, settings='[history]\nrefit = "always"').out
    assert f"Rebuilt {JANUARY}" in told and f"Rebuilt {FEBRUARY}" in told
    assert differing(before, published_tables(folder / "out")) == []


def test_a_table_that_cannot_be_rebuilt_is_named(folder):
    run(folder, file_of(folder, JANUARY))
    lost = truncate(part(folder, "profiles"))
    file_of(folder, JANUARY).unlink()
    error = run(folder, save(folder, FEBRUARY, months()[FEBRUARY]), expect=2).err
    assert f"{lost} is damaged" in error and "backup" in error


@pytest.mark.parametrize("name", ["model.json", "source.json"])
def test_a_damaged_record_is_named_and_a_refit_keeps_the_ids(name, folder):
    if name == "model.json":  # and with the pin
        run(folder, file_of(folder, JANUARY), "--k", 2)
    before, lost = ids(folder, JANUARY), truncate(folder / "out" / "models" / JANUARY / name)
    save(folder, FEBRUARY, months()[FEBRUARY])
    error = run(folder, expect=2).err
    assert error.count("\n") == 1 and f"{lost} is damaged" in error
    if name == "model.json":
        with pytest.raises(InputError, match="--refit"):
            score(months()[JANUARY], folder / "out")
    run(folder, file_of(folder, JANUARY), "--refit")
    assert ids(folder, JANUARY).equals(before)


def test_a_read_only_output_folder_gets_one_line_and_can_still_score(folder):
    out = folder / "out"
    if subprocess.run(["mount", "--bind", "-o", "ro", out, out], capture_output=True).returncode:
        pytest.skip("only root can mount a folder read-only")
    try:
        assert len(score(months()[JANUARY], out)) == 400
        error = run(folder, save(folder, FEBRUARY, months()[FEBRUARY]), expect=2).err
        assert error.count("\n") == 1 and f"{out} is read-only" in error
    finally:
        subprocess.run(["umount", "--lazy", out], check=True)


def test_a_damaged_ledger_is_named_and_a_rebuilt_one_still_ignores(folder):
    run(folder, save(folder, FEBRUARY, months()[FEBRUARY]))
    run(folder, file_of(folder, JANUARY), "--ignore", "age")
    ledger = truncate(folder / "out" / "models" / "history.json")
    save(folder, MARCH, months()[MARCH])
    assert f"{ledger} is damaged" in run(folder, expect=2).err
    ledger.unlink()
    run(folder)
    assert "age" not in table(folder / "out", "customers", MARCH)


def test_deleting_a_snapshot_frees_no_id(folder):
    run(folder, file := save(folder, FEBRUARY, months({2: "appear"})[FEBRUARY]))
    file.unlink()
    for each in (folder / "out").glob(f"*/*{FEBRUARY}"):
        shutil.rmtree(each)
    run(folder, save(folder, MARCH, months({3: "split"})[MARCH]))
    assert set(ids(folder, MARCH)) == {1, 2, 3, 5}


@pytest.mark.parametrize(
    ("before", "now", "earlier"),
    [
        (["0001", "0002", "1000"], ["1000", "2", "3"], [2, 1, -1]),
        (["1.0", "20.0"], ["20", "1", "2"], [1, 0, -1]),
        (["c-7", "c-8"], ["C-8", "C-9"], [1, -1]),
        (["aB", "Ab", "cd"], ["aB", "Ab", "CD"], [0, 1, -1]),  # here the case tells people apart
    ],
)
def test_ids_are_paired_across_forms(before, now, earlier):
    found = pair_ids(pd.Series(before), pd.Series(now))
    assert (found.earlier.tolist(), found.ambiguous) == (earlier, None)


def test_customers_are_followed_through_a_change_of_form_unless_it_is_ambiguous(folder):
    february = months()[FEBRUARY]
    stayed = february.customer_id.isin(ids(folder, JANUARY).index).sum()
    lower = february.assign(customer_id=february.customer_id.str.lower())
    twins = pd.concat([lower, lower[:1].assign(customer_id="0" + lower.customer_id[0])])
    assert "cannot be told apart" in run(folder, save(folder, FEBRUARY, twins), expect=2).err
    run(folder, save(folder, FEBRUARY, lower))
    moves = table(folder / "out", "migrations", FEBRUARY).groupby("cause").customers.sum()
    assert moves["joined"] == moves["left"] == 400 - stayed
