"""Running a history in a folder that has `raw` and `out`, and looking at what it holds."""

import pyarrow.parquet as pq

from segmentation_pipeline_tests.months import options
from segmentation_pipeline_tests.running import segmentation, table

FROZEN = '[history]\nrefit = "never"\n'


def run(folder, *arguments, settings="", expect=0):
    """The folder's files, unless the first argument is a path."""
    if not arguments or isinstance(arguments[0], str):
        arguments = (folder / "raw", *arguments)
    return segmentation("run", *arguments, *options(folder, settings), expect=expect)


def file_of(folder, date):
    return folder / "raw" / f"crm_{date}.csv"


def summary(folder, date):
    return table(folder / "out", "summary", date).iloc[0]


def ids(folder, date):
    return table(folder / "out", "assignments", date).set_index("customer_id").segment_id


def files_holding(out, text):
    """Every file, hidden ones too, with `text` in its bytes or, decoded, in its cells."""

    def content(file):
        cells = (
            pq.ParquetFile(file).read().to_pandas().to_csv() if file.suffix == ".parquet" else ""
        )
        return (file.read_bytes() + cells.encode()).lower()

    files = (file for file in out.rglob("*") if file.is_file())
    return sorted(str(f.relative_to(out)) for f in files if text.lower().encode() in content(f))
