"""Running the command as a user would, and reading what it publishes."""

import contextlib
import io
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow.parquet as pq

from segmentation_pipeline.cli import main
from segmentation_pipeline.storage.schemas import TABLES

COMMAND = [sys.executable, "-m", "segmentation_pipeline.cli"]


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str


def segmentation(*arguments, expect=0):
    """The command, in this process, which spares the imports."""
    out, err = io.StringIO(), io.StringIO()
    argv, sys.argv = sys.argv, ["segmentation", *map(str, arguments)]
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            main()
    except SystemExit as stop:
        result = Result(stop.code or 0, out.getvalue(), err.getvalue())
    finally:
        sys.argv = argv
    assert expect in (None, result.status), result
    return result


def start(*arguments, **options):
    """The command, as a process of its own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes | options)


def table(out, name, date=None):
    """One table, across all snapshots or for one, as a BI tool reads it."""
    files = f"{out}/{name}/snapshot_date={date or '*'}/data.parquet"
    query = "SELECT * FROM read_parquet(?, hive_partitioning = true, union_by_name = true)"
    with duckdb.connect() as connection:
        frame = connection.execute(query, [files]).df()
    return frame.assign(snapshot_date=frame.snapshot_date.dt.strftime("%Y-%m-%d"))


def published_tables(out, date="*"):
    """Every published table file's contents, by its path within `out`."""
    return {
        str(file.relative_to(out)): pq.ParquetFile(file).read()
        for name in TABLES
        for file in sorted(Path(out).glob(f"{name}/snapshot_date={date}/data.parquet"))
    }


def differing(first, second):
    """The files on which two results of `published_tables` disagree."""
    return sorted(name for name in {*first, *second} if first.get(name) != second.get(name))
