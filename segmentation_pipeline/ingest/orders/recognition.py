"""Whether a table is an order list, a stacked panel, or customers of whom a few repeat."""

import datetime as dt
import shlex
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.headers.name import Name
from segmentation_pipeline.ingest.explaining import what_it_holds
from segmentation_pipeline.ingest.formats.raw_table import RawTable
from segmentation_pipeline.ingest.orders.cells import LineReader
from segmentation_pipeline.ingest.orders.layout import Head, Layout, with_details
from segmentation_pipeline.ingest.orders.lines import Lines
from segmentation_pipeline.ingest.values.dates import read_dates

REPEATERS, FEWEST = 0.1, 5  # customers seen on several days; slips in a customer table are fewer
MORE_LINES = 1.01  # than customers, which is enough where orders have numbers
REGULAR = 0.85  # of the dates between a customer's first and last, in a panel
OTHER_CURRENCY = 0.005  # of the lines

Pieces = Callable[[], Iterator[RawTable]]


def order_lines(head: Head, layout: Layout, pieces: Pieces, settled: bool) -> Lines | None:
    """None where it is a customer table. `settled`: the settings or the history say it is not."""
    name, is_named = head.table.name, _names_orders(layout)
    if not layout.customer:
        if settled or is_named:
            raise InputError(
                f'{name} looks like an order list, dated by "{layout.date}", but no column is '
                "named as the customer's id. Name it with --id. To segment the orders themselves, "
                "give --id with their own number."
            )
        return None
    if layout.doubt:
        tried = Lines(name, LineReader.of(head, layout), [head.table])
        if settled or is_named or (_recur(tried) and not _is_panel(tried)):
            raise InputError(_ask_for_id(head, layout))
        return None
    layout = with_details(head, layout)
    reader = _with_date_order(LineReader.of(head, layout), head, pieces)
    lines = Lines(name, reader, pieces())
    if not settled and not _recur(lines):
        return None
    if not settled and not layout.order and _is_panel(lines):
        if head.settings.input.condition:  # which may pick one date
            return None
        raise InputError(
            f'{name} looks like a stacked panel: it has a row for each "{layout.customer}" and '
            f'"{layout.date}". Save each date as a file of its own, such as '
            "customers_2026-01-31.csv, and run their folder. If these are orders, set date = "
            f'"{layout.date}" under [orders] in the settings.'
        )
    if not layout.has_money:
        raise InputError(
            f'{name} looks like an order list, since "{layout.customer}" recurs on different days, '
            "but no column is named as an amount, or as a quantity and a price. Name them under "
            '[orders] in the settings, as in amount = "Total". Else export one row per customer.'
        )
    _require_usable(lines)
    return lines


def _names_orders(layout: Layout) -> bool:
    return bool(layout.order) or (layout.has_money and Name(layout.date).has("order"))


def _ask_for_id(head: Head, layout: Layout) -> str:
    column = str(layout.customer)
    start, option = f"{head.table.name} looks like an order list", f"--id {shlex.quote(column)}"
    if reason := head.personal(column):
        return (
            f'{start}, but it knows its customers only by "{column}", which holds '
            f"{what_it_holds(reason)}, and ids are published. To store them, give {option}. Else "
            "add a column with a customer number."
        )
    return (
        f'{start}. If "{column}" is the customer\'s id, give {option}. Else name the one that is.'
    )


def _with_date_order(reader: LineReader, head: Head, pieces: Pieces) -> LineReader:
    """A list in order of date may begin with days that could all be months."""
    stated, name, year = head.settings.input, reader.layout.date, dt.date.today().year

    def orders(tables: Iterable[RawTable]) -> Iterator[str | None]:
        found = (read_dates(table.columns[name], None, year, False) for table in tables)
        return (dates.order for dates in found if dates.doubt != "ambiguous")

    if stated.date_order or not head.sample(name).dates.doubt:
        return reader
    stated = stated.model_copy(update={"date_order": next(filter(None, orders(pieces())), None)})
    return replace(reader, conventions=replace(reader.conventions, given=stated))


def _recur(lines: Lines) -> bool:
    customers, rows, repeaters = lines.row(
        f"""SELECT count(*), coalesce(sum(n), 0)::BIGINT, count(*) FILTER (returns) FROM (
            SELECT count(*) AS n, min(day) < max(day) AS returns
            FROM {lines.some()} GROUP BY customer
        )"""
    )
    if lines.layout.order:
        return bool(rows >= MORE_LINES * customers)
    return bool(repeaters >= max(REPEATERS * customers, FEWEST))


def _is_panel(lines: Lines) -> bool:
    """Customers have a row at nearly every date while they stay, and never two."""
    rows, dates, spanned = lines.row(
        f"""SELECT sum(n)::BIGINT, sum(dates)::BIGINT, sum(spanned)::BIGINT FROM (
            SELECT count(*) AS n, count(DISTINCT nth) AS dates, max(nth) - min(nth) + 1 AS spanned
            FROM (SELECT customer, dense_rank() OVER (ORDER BY day) AS nth FROM {lines.some()})
            GROUP BY customer HAVING dates > 1
        )"""
    )
    return bool(rows and dates >= REGULAR * spanned and rows <= MORE_LINES * dates)


def _require_usable(lines: Lines) -> None:
    layout = lines.layout
    if not lines.row("SELECT count(*) FROM lines WHERE amount > 0")[0]:
        raise InputError(
            f'{lines.name} has no purchase: no line has an id in "{layout.customer}", a date in '
            f'"{layout.date}" and an amount above 0 in {layout.money}. Check those columns.'
        )
    if layout.currency:
        counts = lines.table("SELECT count(currency) FROM lines GROUP BY currency")[0].to_numpy()
        if counts.sum() - counts.max() > OTHER_CURRENCY * counts.sum():
            raise InputError(
                f"{lines.name} has amounts in several currencies, which cannot be added up. "
                f"Convert them to one. If they are, give --ignore {shlex.quote(layout.currency)}."
            )
