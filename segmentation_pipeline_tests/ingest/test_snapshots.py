import datetime as dt

import pytest
from upath import UPath

from segmentation_pipeline.ingest.snapshots import Folder, date_in_name, scan_folder


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("crm_2026-01-31.csv", dt.date(2026, 1, 31)),
        ("crm20260115.csv", dt.date(2026, 1, 15)),
        ("crm_2026_01_15_v2.csv", dt.date(2026, 1, 15)),
        ("2024-02.xlsx", dt.date(2024, 2, 29)),
        ("2026-02-30.csv", None),
        ("export_120260131.csv", None),
    ],
)
def test_dates_in_names(name, date):
    assert date_in_name(name) == date


def test_a_folder_is_sorted_by_date_without_stray_files(tmp_path):
    stray = [".2026-03.csv", "~$2026-03.xlsx", "2026-03.csv.part", "2026-03.pdf"]
    for name in ["a_2026-02.csv", "b_2026-01.CSV", "c_20260131.parquet", "crm.csv", *stray]:
        (tmp_path / name).touch()
    folder = scan_folder(UPath(tmp_path))
    assert [(date.month, len(files)) for date, files in folder.dated.items()] == [(1, 2), (2, 1)]
    assert [path.name for path in folder.undated] == ["crm.csv"]
    assert scan_folder(UPath(tmp_path / "absent")) == Folder({}, ())
