"""What a bounded sample of a column holds. Roles are inferred from this, never from every row."""

from dataclasses import dataclass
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
    is_plain,
    is_text,
    matches,
    take,
)
from segmentation_pipeline.ingest.values.dates import Dates, parse_dates
from segmentation_pipeline.ingest.values.numbers import Numbers, parse_numbers

SAMPLE_ROWS = 4_000  # shares are then known to within a percent or two
SPARSE = 0.05  # a column filled in fewer rows than this is sampled among its filled cells
TINY = 20  # among fewer values than this, being unique or constant is mere chance


@dataclass(frozen=True)
class Sample:
    name: Name
    texts: pa.Array  # the distinct values that are not missing
    counts: np.ndarray  # how often each occurs
    is_text: bool
    is_whole_column: bool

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

    def readable_share(self, values: np.ndarray) -> float:
        """The share that gave a value, leaving aside words such as "unknown" and infinities."""
        asked = ~among(self.texts, (*NO_AMOUNT, "inf", "-inf", "infinity", "-infinity"))
        return float(self.counts[np.isfinite(values)].sum() / max(self.counts[asked].sum(), 1))

    @cached_property
    def numbers(self) -> Numbers:
        return parse_numbers(self.texts)

    @cached_property
    def dates(self) -> Dates:
        return parse_dates(self.texts)

    @cached_property
    def amounts(self) -> np.ndarray:
        """The distinct numbers, ascending."""
        return np.unique(self.numbers.values[np.isfinite(self.numbers.values)])


def sample_column(name: str, cells: Cells, rows: np.ndarray) -> Sample:
    if not is_plain(cells):
        return Sample(Name(name), pa.array([], pa.large_string()), np.zeros(0, int), False, True)
    sample = _count(name, take(cells, rows), len(rows) == len(cells))
    if sample.is_whole_column or sample.filled >= SPARSE * len(rows):
        return sample
    found = distinct(cells)
    filled = np.flatnonzero(~among(found.texts, MISSING)[found.codes])
    chosen = filled[sample_rows(len(filled), SAMPLE_ROWS, seed=0)]
    return _count(name, take(cells, chosen), len(chosen) == len(filled))


def _count(name: str, cells: Cells, is_whole_column: bool) -> Sample:
    counted = pc.value_counts(as_text(cells))
    texts, counts = counted.field("values"), counted.field("counts").to_numpy()
    filled = ~among(texts, MISSING)
    return Sample(Name(name), texts.filter(filled), counts[filled], is_text(cells), is_whole_column)
