"""What a bounded sample of a column holds. Roles are inferred from this, never from every row."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segmentation_pipeline.customers import sample_rows
from segmentation_pipeline.headers.name import Name
from segmentation_pipeline.ingest.cells import (
    MISSING,
    NO_AMOUNT,
    Cells,
    among,
    as_text,
    distinct,
    is_number,
    is_plain,
    is_text,
    matches,
    take,
)
from segmentation_pipeline.ingest.values.codes import worded_numbers
from segmentation_pipeline.ingest.values.dates import Dates, counted_days, parse_dates
from segmentation_pipeline.ingest.values.numbers import Numbers, finite_numbers, parse_numbers
from segmentation_pipeline.ingest.values.tags import holds_lists

SAMPLE_ROWS = 4_000  # shares are then known to within a percent or two
SPARSE = 0.05  # a column filled in fewer rows than this is sampled among its filled cells
READABLE = 0.8  # with this share readable, the rest are slips and not another kind of answer
TINY = 20  # among fewer values than this, being unique or constant is mere chance
_DRESSED = r"\d[, '\x{2019}\x{a0}\x{202f}]\d|\.\d+\.|^[(\x{2212}\x{2013}]|-$"
_DIGITS_ONLY = r"^[^\pL\p{Sc}%]+$"


@dataclass(frozen=True)
class ColumnSample:
    name: Name
    texts: pa.Array  # the distinct values that are not missing
    counts: np.ndarray  # how often each occurs
    is_text: bool
    is_whole_column: bool
    filled_share: float = 0.0  # of the rows
    stored: np.ndarray | None = None  # `texts` as numbers, where the cells are such

    @property
    def filled(self) -> int:
        return int(self.counts.sum())

    @property
    def distinct(self) -> int:
        return len(self.texts)

    @property
    def uniqueness(self) -> float:
        return self.distinct / max(self.filled, 1)

    def share(self, pattern: str) -> float:
        return float(self.counts[matches(self.texts, pattern)].sum() / max(self.filled, 1))

    @cached_property
    def tally(self) -> dict[str, int]:
        return dict(zip(self.texts.to_pylist(), self.counts.tolist(), strict=True))

    def readable_share(self, values: np.ndarray) -> float:
        """The share that gave a value, leaving aside words such as "unknown" and infinities."""
        asked = ~among(self.texts, (*NO_AMOUNT, "inf", "-inf", "infinity", "-infinity"))
        return float(self.counts[np.isfinite(values)].sum() / max(self.counts[asked].sum(), 1))

    @cached_property
    def numbers(self) -> Numbers:
        return parse_numbers(self.texts) if self.stored is None else finite_numbers(self.stored)

    @cached_property
    def undressed(self) -> "ColumnSample":
        """With 1,234 and (12) as a program writes them, unless they have a unit."""
        if not self.is_text or not self.share(_DRESSED) or self.share(_DIGITS_ONLY) < READABLE:
            return self
        values = self.numbers.values
        plain = pc.if_else(np.isfinite(values), as_text(pa.array(values)), self.texts)
        return replace(self, texts=plain)

    @property
    def shows_mark(self) -> bool:
        """Whether its texts tell which is the decimal one."""
        return self.is_text and bool(self.numbers.lead)

    @cached_property
    def dates(self) -> Dates:
        return parse_dates(self.texts)

    @cached_property
    def amounts(self) -> np.ndarray:
        """The distinct numbers, ascending."""
        return np.unique(self.numbers.values[np.isfinite(self.numbers.values)])

    @cached_property
    def number_share(self) -> float:
        return self.readable_share(self.numbers.values)

    @cached_property
    def worded(self) -> dict[str, float]:
        """The numbers that texts such as "65+" stand for."""
        strays = np.flatnonzero(self.numbers.unreadable)[:TINY]
        texts = zip(self.texts.take(strays).to_pylist(), self.counts[strays].tolist(), strict=True)
        return worded_numbers(dict(texts), self.amounts)

    @cached_property
    def holds_lists(self) -> bool:
        has_separators = self.is_text and self.share(r"\pL.*[,;|\n，、；┋]") > 0  # noqa: RUF001
        return has_separators and holds_lists(self.tally, self.name.has("list"))

    @cached_property
    def holds_dates(self) -> bool:
        if self.number_share < READABLE:
            if not self.share(r"\d"):
                return False
            # Stand-ins such as 9999-12-31 are unreadable, but they are spelled as dates.
            return max(self.readable_share(self.dates.days), self.share(r"^\d{4}-\d\d-\d\d")) >= 0.6
        is_moment = self.name.happens_once is not None or self.name.last == "time"
        if self.name.is_date or (is_moment and not self.name.is_measure and self.amounts[0] > 1e8):
            days = np.fmax(self.dates.days, counted_days(self.texts))
            return self.readable_share(days) >= READABLE
        compact = self.distinct > TINY and self.share(r"^(19|20)\d{6}(\d{4}|\d{6})?$") == 1
        return compact and not self.name.is_measure and not self.dates.unreadable.any()


def sample_column(name: str, cells: Cells, rows: np.ndarray) -> ColumnSample:
    if not is_plain(cells):
        return ColumnSample(
            Name(name), pa.array([], pa.large_string()), np.zeros(0, int), False, True
        )
    sample = _count(name, take(cells, rows), len(rows) == len(cells))
    share = sample.filled / max(len(rows), 1)
    if sample.is_whole_column or sample.filled >= SPARSE * len(rows):
        return replace(sample, filled_share=share)
    found = distinct(cells)
    filled = np.flatnonzero(~among(found.texts, MISSING)[found.codes])
    chosen = filled[sample_rows(len(filled), SAMPLE_ROWS, seed=0)]
    return replace(
        _count(name, take(cells, chosen), len(chosen) == len(filled)), filled_share=share
    )


def _count(name: str, cells: Cells, is_whole_column: bool) -> ColumnSample:
    counted = pc.value_counts(as_text(cells))
    texts, counts = counted.field("values"), counted.field("counts").to_numpy()
    filled = ~among(texts, MISSING)
    texts = texts.filter(filled)
    stored = texts.cast(pa.float64()).to_numpy() if is_number(cells) else None
    return ColumnSample(
        Name(name), texts, counts[filled], is_text(cells), is_whole_column, stored=stored
    )
