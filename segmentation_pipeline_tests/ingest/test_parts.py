"""A table that a warehouse has unloaded in parts."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from upath import UPath

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.snapshots import scan_folder, single_origin
from segmentation_pipeline_tests.ingest.tables import people, read, typed
from segmentation_pipeline_tests.months import JANUARY, months, options
from segmentation_pipeline_tests.running import segmentation, table

SPARK = "part-0000{}-20260131-4e3a-a1b2-c000.snappy.parquet"
NAMES = [SPARK, "export-00000000000{}.csv.gz", "data_0_{}_0.csv", "000{}_part_00.parquet"]


def unload(rows, folder, name=SPARK):
    folder.mkdir(parents=True, exist_ok=True)
    for at, part in enumerate([rows[:70], rows[:0], rows[70:]]):
        write = part.to_parquet if name.endswith("parquet") else part.to_csv
        write(folder / name.format(at), index=False)
    for marker in ("_SUCCESS", f".{name.format(0)}.crc", name.format(3)):
        (folder / marker).touch()
    return folder


@pytest.mark.parametrize("name", NAMES)
def test_parts_are_one_table(name, tmp_path):
    file = read(UPath(str(single_origin(str(unload(people(), tmp_path, name))))))
    assert_frame_equal(file.customers.values, typed(people()).values)
    assert len(set(file.rows)) == 200
    with pytest.raises(InputError, match=r"is one of 4 parts of a table\. Run their folder"):
        single_origin(str(tmp_path / name.format(0)))


def test_a_folder_may_stand_for_a_column_and_parts_may_differ_in_type(tmp_path):
    for plan, rows in people().groupby("plan"):
        rows = rows.drop(columns="plan").astype({"visits": int if plan == "plus" else float})
        unload(rows, tmp_path / f"plan={plan}")
    found = read(tmp_path).customers
    ordered = found.values.set_axis(found.ids.astype(int).tolist()).sort_index()
    assert_frame_equal(ordered, typed(people()).values, check_like=True)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: people().iloc[:, 1:].to_parquet(f / SPARK.format(4)), "not of one table"),
        (lambda f: (f / SPARK.format(2)).write_bytes(b"PAR1 cut"), "part-00002.* damaged"),
        (lambda f: (f / "_temporary").mkdir(), "still being written"),
        (lambda f: (f / "_delta_log").mkdir(), "Delta"),
    ],
)
def test_an_unsound_folder_is_refused(spoil, cause, tmp_path):
    spoil(unload(people(), tmp_path))
    with pytest.raises(InputError, match=cause):
        read(tmp_path)


def test_dated_folders_and_dated_parts_are_snapshots(tmp_path):
    unload(people(), tmp_path / "snapshot_date=2026-01-31")
    unload(people(), tmp_path, "crm_2026-02-28-00000000000{}.csv")
    unload(people(), tmp_path / "archive")
    dated = scan_folder(UPath(tmp_path)).dated
    assert [len(read(UPath(str(each))).customers) for (each,) in dated.values()] == [200, 200]


def test_a_changed_part_reruns_its_snapshot(tmp_path):
    rows, raw = months()[JANUARY], tmp_path / "raw"
    unload(rows[:-5], raw / JANUARY)
    segmentation("run", raw, *options(tmp_path))
    assert "Up to date" in segmentation("run", raw, *options(tmp_path)).out
    pd.DataFrame(rows[-5:]).to_parquet(raw / JANUARY / SPARK.format(4), index=False)
    segmentation("run", raw, *options(tmp_path))
    assert table(tmp_path / "out", "summary").rows_segmented.tolist() == [len(rows)]
