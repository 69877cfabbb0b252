"""An order list in DuckDB, which moves it to a temporary folder once memory is short."""

import datetime as dt
import shutil
import tempfile
import weakref
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from segmentation_pipeline.ingest.formats.raw_table import RawTable
from segmentation_pipeline.ingest.ids import PRIME
from segmentation_pipeline.ingest.orders.cells import FAULTS, NO_DATE, LineReader
from segmentation_pipeline.ingest.values.dates import EPOCH
from segmentation_pipeline.parallel import ahead, cores
from segmentation_pipeline.storage.calendar import Calendar

WORKING_MEMORY, IDLE_MEMORY = "2GB", "1GB"
JUDGED_LINES = 1_000_000


class Lines:
    """`lines` has those that count, `purchases` a row for each order, and `faults` the rest."""

    def __init__(self, name: str, reader: LineReader, pieces: Iterable[RawTable]) -> None:
        import duckdb

        self.name, self.layout, self.reader = name, reader.layout, reader
        folder = tempfile.mkdtemp(prefix="segmentation-")
        options: dict[str, Any] = {
            "temp_directory": folder,
            "memory_limit": WORKING_MEMORY,
            "threads": cores(),
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
        }
        self._database = database = duckdb.connect(config=options)
        self.close = weakref.finalize(self, _discard, database, folder)
        database.execute("SET enable_progress_bar = false")
        self.malformed: list[tuple[int, str]] = []
        typed = ahead((piece.bad_rows, reader.read(piece)) for piece in ahead(pieces))
        for at, (bad_rows, table) in enumerate(typed):
            self.malformed += [(bad.row, bad.reason) for bad in bad_rows]
            self._add(table, is_first=not at)
        has_orders = bool(self.layout.order or self.layout.lines_are_items)
        if self.layout.once_per_order:
            database.execute(
                """CREATE OR REPLACE TABLE lines AS SELECT * REPLACE (
                    amount // count(*) OVER (PARTITION BY customer, "order", day, amount) AS amount
                ) FROM lines"""
            )
        database.execute(
            """CREATE TABLE purchases AS SELECT customer, any_value(lot) AS lot, min(day) AS day
            FROM lines WHERE is_sale GROUP BY customer, "order" """
            if has_orders
            else "CREATE VIEW purchases AS SELECT customer, lot, day FROM lines WHERE is_sale"
        )

    def _add(self, piece: pa.Table, is_first: bool) -> None:
        # A line without an order's number is an order with the customer's others of that day.
        order = """REPLACE (hash("order", CASE WHEN "order" = '' THEN day END) AS "order")"""
        selections = {
            "lines": f"* EXCLUDE (row, fault) {order * ('order' in piece.column_names)} "
            "FROM piece WHERE fault = 0",
            "faults": "row, fault, day FROM piece WHERE fault > 0",
        }
        self._database.register("piece", piece)
        for table, selection in selections.items():
            start = f"CREATE TABLE {table} AS" if is_first else f"INSERT INTO {table}"
            self._database.execute(f"{start} SELECT {selection}")
        self._database.unregister("piece")

    def table(self, query: str, **parameters: object) -> pa.Table:
        self._database.execute(f"SET memory_limit = '{WORKING_MEMORY}'")
        return self._database.sql(query, params=parameters).to_arrow_table()

    def row(self, query: str, **parameters: object) -> list[Any]:
        return [column[0].as_py() for column in self.table(query, **parameters).columns]

    def some(self, day: int = PRIME) -> str:
        """As a subquery: all lines up to `day` of enough customers to judge the list by."""
        (count,) = self.row(f"SELECT count(*) FROM lines WHERE day <= {day}")
        return f"(FROM lines WHERE day <= {day} AND lot % {count // JUDGED_LINES + 1} = 0)"

    def rest(self) -> None:
        """Hand the memory over to the stages that follow."""
        self._database.execute(f"SET memory_limit = '{IDLE_MEMORY}'")

    @cached_property
    def calendar(self) -> Calendar:
        levels = (f"coalesce(level_{at}, 0)::BIGINT" for at in range(len(self.layout.categories)))
        what = " + ".join([f"amount % {PRIME}", "is_sale::INT", *levels])
        mark = f"lot * (({what}) % {PRIME}) % {PRIME}"
        days = self.table(
            f"""SELECT day, sum(lines)::BIGINT, sum(mark)::BIGINT FROM (
                SELECT day, count(*) AS lines, sum({mark}) AS mark FROM lines GROUP BY day
                UNION ALL SELECT day, 0, count(*) FROM purchases GROUP BY day
                UNION ALL SELECT day, count(*), 0 FROM faults WHERE fault != {NO_DATE} GROUP BY day
            ) GROUP BY day ORDER BY day"""
        )
        numbers, lines, marks = (tuple(column.to_pylist()) for column in days.columns)
        dates = tuple(EPOCH + dt.timedelta(number) for number in numbers)
        return Calendar(str(self.layout.customer), dates, lines, marks)

    def set_aside(self, date: dt.date) -> pd.DataFrame:
        """The lines up to `date` that do not count, as rows of `rejected_rows`."""
        faults = self.table(
            f"SELECT row, fault FROM faults WHERE day <= $day OR fault = {NO_DATE} ORDER BY row",
            day=(date - EPOCH).days,
        )
        reasons = [*FAULTS, *dict.fromkeys(reason for _, reason in self.malformed)]
        rows = np.append(faults["row"], np.array([row for row, _ in self.malformed], np.int64))
        codes = np.append(
            faults["fault"].to_numpy() - 1,
            np.array([reasons.index(reason) for _, reason in self.malformed], np.int16),
        )
        return pd.DataFrame({"row": rows, "reason": pd.Categorical.from_codes(codes, reasons)})


def _discard(database: Any, folder: str) -> None:
    database.close()
    shutil.rmtree(folder, ignore_errors=True)
