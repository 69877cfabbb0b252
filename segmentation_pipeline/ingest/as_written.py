"""Every input column for the user's own suite: typed, and otherwise as the file has it.

Codes for missing, stray spellings and dates of birth are left alone, since they are what a suite
looks for.
"""

from collections.abc import Callable
from functools import partial

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from segmentation_pipeline.columns import PERSONAL, Column, Kind, Reason
from segmentation_pipeline.customers import Customers, dates_before, sample_rows
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.cells import MISSING, Cells, among, as_text, is_plain, is_text
from segmentation_pipeline.ingest.formats.raw_table import RawTable
from segmentation_pipeline.ingest.roles.kinds import holds_numbers
from segmentation_pipeline.ingest.roles.personal import holds_birth_dates
from segmentation_pipeline.ingest.roles.sample import SAMPLE_ROWS, ColumnSample, sample_column
from segmentation_pipeline.ingest.values.written import Conventions, agreed_mark, read_values
from segmentation_pipeline.settings import Input

_DIGIT_CODE = r"^(0\d|\+)|^\d{16}"  # as a number it would lose a zero, a sign or its last digits
_EXACT = 2.0**53  # up to here a double holds every whole number


def as_written(
    table: RawTable, customers: Customers, stated: Input
) -> dict[str, Callable[[], pd.Series]]:
    """A reader for each column, so that only those which the suite names cost any time."""
    columns = [column for column in customers.columns if not column.tag_of]
    mark = agreed_mark(column.reading.decimal for column in columns if column.reading)
    conventions = Conventions(customers.date, stated, mark, table.comma_separated, False)
    # Paired by position, since a column may have taken the name by which the history knows it.
    return {
        name: partial(_read, name, cells, column, conventions)
        for (name, cells), column in zip(table.columns.items(), columns, strict=True)
    }


def _read(name: str, cells: Cells, column: Column, conventions: Conventions) -> pd.Series:
    if not is_plain(cells):
        return cells.to_pandas()
    sample = sample_column(name, cells, sample_rows(len(cells), SAMPLE_ROWS, seed=0))
    kind, reading = _kind(column, sample, cells), column.reading
    if kind == "category":
        return _text(cells, bool(reading and reading.na_is_level))
    if kind == "number" and pa.types.is_integer(cells.type):
        return cells.to_pandas(
            types_mapper={cells.type: pd.Int64Dtype()}.get if cells.null_count else None
        )
    is_unread = kind == "date" and not reading
    births = column.is_age or (is_unread and holds_birth_dates(sample, conventions.day))
    values = read_values(
        cells, kind, conventions, reading, births, reading.worded if reading else {}
    )
    if values.unreadable and column.role != "ignored" and kind != column.written_as:
        return _text(cells, False)  # ids or levels, of which only some look like numbers
    if values.doubt:
        remedy = "--date-order" if kind == "date" else "--decimal"
        raise InputError(
            f'the suite names the column "{name}", whose {kind}s can be read in two ways. '
            f"State which with {remedy}."
        )
    numbers = values.series
    if kind == "date":
        moments = dates_before(conventions.date, numbers)
        return moments.astype("datetime64[ns]")  # the unit that the library compares
    if (numbers % 1 > 0).any() or (numbers.abs() > _EXACT).any():
        return numbers
    return numbers.astype("Int64" if numbers.hasnans else "int64")


def _kind(column: Column, sample: ColumnSample, cells: Cells) -> Kind:
    """A flag of 0 and 1 is a category to us and a number to a suite, as is many an id."""
    if column.written_as in ("number", "date"):
        return column.written_as
    if sample.filled and column.role != "id" and sample.holds_dates:
        return "date"
    if not is_text(cells):
        return "date" if pa.types.is_date(cells.type) else "number"
    is_detail = column.reason in PERSONAL - {Reason.COORDINATES}
    if not sample.filled or is_detail or not holds_numbers(sample):
        return "category"
    is_code = pc.any(pc.match_substring_regex(as_text(cells), _DIGIT_CODE)).as_py()
    return "category" if is_code else "number"


def _text(cells: Cells, na_is_level: bool) -> pd.Series:
    texts = as_text(cells)
    missing = among(texts, [word for word in MISSING if not (na_is_level and word == "na")])
    if not missing.all() and (missing | among(texts, ("true", "false"))).all():
        return pd.Series(among(texts, ["true"]), dtype="boolean").mask(missing)
    return pd.Series(pd.array(texts, dtype="str")).mask(missing)
