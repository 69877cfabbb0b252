"""How large a customer file may be. Each limit is checked before the memory is spent."""

from segmentation_pipeline.errors import InputError

MAX_COLUMNS = 2_000  # ten times a wide customer table; more is usually one lying on its side
MAX_ROWS = 50_000_000  # five times the largest table that one machine is measured on
MAX_LINES = 1_000_000_000  # of an order list, which is never held; ten times what is measured
MAX_CELLS = 1_000_000_000  # 8 GB as numbers; ten million rows of 30 columns are under a third
MAX_CELL_BYTES = 1_000_000  # thirty times what a spreadsheet's cell holds
MAX_ROW_BYTES = 4_000_000  # the widest table, with 2 kB in every cell
MAX_BYTES = 16_000_000_000  # expanded; ten million rows of 30 columns are about 3 GB of text
MAX_WORKBOOK_BYTES = 2_000_000_000  # expanded; a full sheet of 30 columns is about 1.2 GB
MAX_EXPANSION = 200  # customer tables compress 3 to 30 times, and filler up to 1,000 times
HARMLESS_BYTES = 64_000_000  # below this the ratio says nothing and costs nothing


def check_shape(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Export one row per customer, with only the columns that describe them."
        )
    if rows > MAX_ROWS:
        raise InputError(f"{name} is over the limit of {MAX_ROWS:,} rows. Export fewer customers.")
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{name} is over the limit of {MAX_CELLS:,} cells. Export fewer columns or customers."
        )


def check_lines(name: str, lines: int) -> None:
    if lines > MAX_LINES:
        raise InputError(f"{name} is over the limit of {MAX_LINES:,} rows. Export fewer of them.")


def check_size(name: str, expanded: int, limit: int = MAX_BYTES) -> None:
    if expanded > limit:
        raise InputError(
            f"{name} expands to more than the limit of {limit / 1e9:.0f} GB. "
            "Export fewer columns or customers."
        )


def check_expansion(name: str, stored: int, expanded: int) -> None:
    if expanded > max(HARMLESS_BYTES, MAX_EXPANSION * stored):
        raise InputError(
            f"{name} expands to more than the limit of {MAX_EXPANSION} times its size, "
            "which customer tables do not. Export it again, or as an uncompressed CSV."
        )


def check_cell(name: str, column: str, size: int) -> None:
    if size > MAX_CELL_BYTES:
        raise InputError(
            f'{name} has a cell in column "{column}" over the limit of {MAX_CELL_BYTES:,} bytes. '
            "Export the file without that column."
        )


def check_line(name: str, line: int, size: int) -> None:
    if size > MAX_ROW_BYTES:
        raise InputError(
            f"line {line:,} of {name} is over the limit of {MAX_ROW_BYTES:,} bytes. "
            "Export one row per customer, without columns that hold whole documents."
        )
