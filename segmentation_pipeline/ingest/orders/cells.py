"""The typed cells of order lines, a piece of the list at a time."""

import datetime as dt
from dataclasses import dataclass, field, replace
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation_pipeline.columns import Kind, Reading
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.headers.name import Name
from segmentation_pipeline.ingest.cells import NO_AMOUNT, Cells, among, as_text, distinct, matches
from segmentation_pipeline.ingest.formats.raw_table import RawTable
from segmentation_pipeline.ingest.ids import lots
from segmentation_pipeline.ingest.orders.layout import Head, Layout
from segmentation_pipeline.ingest.values.levels import EMAIL, read_levels
from segmentation_pipeline.ingest.values.meaning import bare_level
from segmentation_pipeline.ingest.values.written import Conventions, agreed_mark, read_values

MILLIONTHS = 1e6  # money is summed as whole numbers, so the order of the sum does not matter
LARGEST_AMOUNT = 9e12
STAND_IN = 5  # an id of 0 or -1 with this many times the lines of any other is every guest's
_GUESTS = (*NO_AMOUNT, "guest", "anonymous", "gast", "invité", "invitado", "walk-in", "walk in")

# Why a line is set aside, from 1. The first that applies is given.
FAULTS = (
    "its date cannot be read",
    "it has no customer id, as a guest's order",
    "its order was cancelled or refunded",
    "its amount cannot be read",
)
NO_DATE, GUEST, VOID, NO_MONEY = range(1, len(FAULTS) + 1)
NORMAL_FAULTS = FAULTS[GUEST - 1], FAULTS[VOID - 1]


@dataclass
class LineReader:
    """Reads later pieces as it read the first."""

    layout: Layout
    conventions: Conventions
    guests: tuple[str, ...]
    readings: dict[str, Reading] = field(default_factory=dict)
    levels: dict[int, str] = field(default_factory=dict)  # by the code that stands for each

    @classmethod
    def of(cls, head: Head, layout: Layout) -> "LineReader":
        numbers = [head.sample(n) for n in (layout.amount, layout.quantity, layout.price) if n]
        mark = agreed_mark(each.numbers.mark for each in numbers if each.shows_mark)
        stated, table = head.settings.input, head.table
        conventions = Conventions(dt.date.today(), stated, mark, table.comma_separated, False)
        ids = distinct(table.columns[str(layout.customer)])
        is_odd = matches(ids.texts, r"^(0|-1)([.,]0+)?$")
        busiest = ids.counts[~is_odd & ~among(ids.texts, _GUESTS)].max(initial=0)
        stand_ins = ids.texts.filter(is_odd & (ids.counts > STAND_IN * busiest)).to_pylist()
        return cls(layout, conventions, (*_GUESTS, *("-1" if "1" in s else "0" for s in stand_ins)))

    def read(self, piece: RawTable) -> pa.Table:
        """A line whose `fault` is not 0 is set aside."""
        layout, cells = self.layout, piece.columns
        customer = self._customers(cells[str(layout.customer)])
        day = self.conventions.day - self._values(piece, layout.date, "date")
        amount, is_return, is_blank = self._money(piece)
        is_void = np.zeros(len(day), bool)
        for name in layout.states:
            is_void |= _says(cells[name], "void")
            is_return |= _says(cells[name], "refund")
        has_money = np.abs(amount) < LARGEST_AMOUNT
        is_guest = among(customer, self.guests)
        faults = [np.isnan(day), is_guest, is_void, ~has_money & ~is_blank]
        amount = np.where(has_money, np.abs(amount), 0) * np.where(is_return, -1, 1)
        columns = {
            "row": piece.rows,
            "fault": np.select(faults, [NO_DATE, GUEST, VOID, NO_MONEY], 0).astype(np.int8),
            "customer": customer,
            "lot": lots(customer),
            "day": np.nan_to_num(day).astype(np.int32),
            "amount": np.rint(amount * MILLIONTHS).astype(np.int64),
            "is_sale": ~is_return & (has_money | (not layout.has_money)),
        }
        if key := layout.order or (layout.lines_are_items and layout.date):
            columns["order"] = as_text(cells[key])
        for at, column in enumerate(layout.categories):
            columns[f"level_{at}"] = self._codes(cells.get(column.name), len(day))
        if layout.currency:
            columns["currency"] = self._codes(cells.get(layout.currency), len(day))
        return pa.table(columns)

    def _customers(self, cells: Cells) -> pa.Array:
        ids = as_text(cells).combine_chunks()
        if pc.any(pc.ends_with(ids, ".0")).as_py() or matches(ids[:1000], r"\d[.,]0+$").any():
            ids = pc.replace_substring_regex(ids, r"^(\d+)[.,]0+$", r"\1")
        return pc.utf8_lower(ids) if matches(ids[:1000], EMAIL).any() else ids

    def _money(self, piece: RawTable) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The amounts, which are returns, and which are blank as an order's later lines may be."""
        layout, ones = self.layout, np.ones(len(piece.rows))
        if not layout.has_money:
            return ones, ones < 0, ones < 0
        quantity = self._values(piece, layout.quantity, "number") if layout.quantity else ones
        money = self._values(piece, str(layout.amount or layout.price), "number")
        is_blank = np.isnan(money) & bool(layout.amount and layout.order)
        if is_blank.any():
            is_blank &= among(as_text(piece.columns[str(layout.amount)]), [""])
        return money if layout.amount else money * quantity, (money < 0) | (quantity < 0), is_blank

    def _values(self, piece: RawTable, name: str, kind: Kind) -> np.ndarray:
        known = self.readings.get(name)
        values = read_values(piece.columns[name], kind, self.conventions, known, False, {})
        if values.doubt:
            raise InputError(f'column "{name}" of {piece.name} {values.doubt}')
        self.readings[name] = replace(values.reading, thousands=False)
        return values.series.to_numpy()

    def _codes(self, cells: Cells | None, rows: int) -> pa.Array:
        """A level's code is the same in every piece, file and spelling."""
        if cells is None:
            return pa.nulls(rows, pa.uint32())
        found = read_levels(cells).values
        codes = [level_code(level) for level in found.categories]
        self.levels = dict(zip(codes[::-1], found.categories[::-1], strict=True)) | self.levels
        return pa.array(np.array([*codes, 0], np.uint32)[found.codes], mask=found.codes < 0)


def level_code(level: str) -> int:
    return crc32(bare_level(level).encode())


def _says(cells: Cells, concept: str) -> np.ndarray:
    found = distinct(cells)
    return np.array([Name(text).says_only(concept) for text in found.texts.to_pylist()])[
        found.codes
    ]
