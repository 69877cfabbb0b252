import gzip
import subprocess
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from segmentation_pipeline.ingest.formats import limits

UNDER_A_CAP = """
import pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
from segmentation_pipeline.errors import InputError
from segmentation_pipeline_tests.ingest.tables import read
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    try:
        read(path)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_oversized_files_are_refused_within_a_memory_cap(tmp_path, pytestconfig):
    row = b"a" * 500 + b",b\n"
    (tmp_path / "1.csv.gz").write_bytes(gzip.compress(row * 20_000) * 400)  # 4 GB
    (tmp_path / "2.csv.gz").write_bytes(gzip.compress(b"a" * 10_000_000) * 400)
    (tmp_path / "3.csv").write_text(",".join(f"c{n}" for n in range(limits.MAX_COLUMNS + 1)))
    (tmp_path / "4.csv").write_text("id,note\n1," + "a" * (limits.MAX_CELL_BYTES + 1))
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "stray"
    book.save(tmp_path / "5.xlsx")
    nothing = pa.chunked_array([pa.nulls(1_000_000)] * 51)
    pq.write_table(pa.table({"a": nothing}), tmp_path / "6.parquet")
    huge = pa.DictionaryArray.from_arrays([0] * 100_000, ["a" * 2_000_000])  # 200 GB as text
    pq.write_table(pa.table({"a": huge}), tmp_path / "7.parquet", store_schema=False)

    command = [sys.executable, "-c", UNDER_A_CAP, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, cwd=pytestconfig.rootpath)
    causes = ["times its size", "line 1", "columns", '"note"', "XFD", "rows", 'column "a"']
    assert done.stderr == ""
    for cause, message in zip(causes, done.stdout.splitlines(), strict=True):
        assert cause in message
        assert "limit" in message
