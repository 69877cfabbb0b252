"""A list of customers as a file for people and their CRM."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from upath import UPath

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.storage.files import replacing, write_parquet
from segmentation_pipeline.storage.store import Store, locate

ENDINGS = (".csv", ".xlsx", ".parquet")
SHEET_ROWS = 1_048_575
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"  # a spreadsheet would run a cell that starts like this
_HARMLESS = r"^(\+\d[\d ().-]{6,}|-\d+(\.\d+)?)$"  # a CRM needs a phone number as it is


def list_target(to: str, store: Store, source: str) -> UPath:
    target = locate(to)
    if target.suffix.lower() not in ENDINGS:
        raise InputError(f"--to is {to}: it must end in {', '.join(ENDINGS)}.")
    if ("://" not in source and target.resolve() == locate(source).resolve()) or str(
        target
    ) == source:
        raise InputError(f"--to would overwrite {source}. Give another path.")
    if store.holds(target):
        raise InputError(f"--to {to} lies among the published results. Give another path.")
    return target


def write_list(table: pa.Table, path: UPath) -> None:
    match path.suffix.lower():
        case ".csv":
            names = _as_text(pa.chunked_array([table.column_names], pa.string())).to_pylist()
            with replacing(path) as file:
                pyarrow.csv.write_csv(pa.table(list(map(_as_text, table.columns)), names), file)
        case ".xlsx":
            _write_sheet(table, path)
        case _:
            write_parquet(path, table)


def _as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if cells.type not in (pa.string(), pa.large_string()):
        return cells
    guarded = pc.replace_substring_regex(cells, _FORMULA, r"'\1")
    return pc.if_else(pc.match_substring_regex(cells, _HARMLESS), cells, guarded)


def _write_sheet(table: pa.Table, path: UPath) -> None:
    from xlsxwriter import Workbook

    if len(table) > SHEET_ROWS:
        raise InputError(
            f"a sheet holds {SHEET_ROWS:,} rows, and the list has {len(table):,}. Write a .csv."
        )
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    with replacing(path) as file, Workbook(file, options | {"nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet("Customers")
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.set_column(0, table.num_columns - 1, 22)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, table.column_names, book.add_format({"bold": True}))
        rows = (
            row
            for batch in table.to_batches(10_000)
            for row in zip(*batch.to_pydict().values(), strict=True)
        )
        for at, row in enumerate(rows, 1):
            sheet.write_row(at, 0, row)
