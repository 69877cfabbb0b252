"""What each customer's latest order says in a column that is not kept, such as their email."""

import datetime as dt
from collections.abc import Iterable

import pandas as pd

from segmentation_pipeline.ingest.cells import as_text
from segmentation_pipeline.ingest.formats.raw_table import RawTable
from segmentation_pipeline.ingest.orders.cells import LineReader
from segmentation_pipeline.ingest.values.dates import EPOCH


def latest_details(
    reader: LineReader, pieces: Iterable[RawTable], name: str, date: dt.date
) -> pd.Series:
    """By customer id. Lines on which it is blank are passed over."""

    def latest(lines: pd.DataFrame) -> pd.DataFrame:
        return lines.sort_values("day", kind="stable").drop_duplicates("customer", keep="last")

    found = []
    for piece in pieces:
        lines = reader.read(piece).select(["customer", "day", "fault"])
        lines = lines.append_column("text", as_text(piece.columns[name])).to_pandas()
        counts = (lines["fault"] == 0) & (lines["day"] <= (date - EPOCH).days)
        found.append(latest(lines[counts & (lines["text"] != "")]))
    return latest(pd.concat(found)).set_index("customer")["text"]
