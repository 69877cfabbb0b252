"""Which of a list's columns hold the customer, the date, the money and the order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import pyarrow as pa

from segmentation_pipeline.columns import Column, Reason
from segmentation_pipeline.customers import sample_rows
from segmentation_pipeline.errors import InputError, suggest
from segmentation_pipeline.headers.name import Key, Name
from segmentation_pipeline.ingest.cells import as_text, is_plain
from segmentation_pipeline.ingest.formats.raw_table import RawTable
from segmentation_pipeline.ingest.roles.held_back import is_sensitive, tools_own
from segmentation_pipeline.ingest.roles.kinds import (
    FEW_CODES,
    FEW_LEVELS,
    can_be,
    holds_numbers,
    infer_kind,
)
from segmentation_pipeline.ingest.roles.outcomes import is_hindsight, is_outcome
from segmentation_pipeline.ingest.roles.personal import personal_reason
from segmentation_pipeline.ingest.roles.sample import SAMPLE_ROWS, ColumnSample, sample_column
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.spelling import name_key

CONTACT = (Reason.EMAILS, Reason.PHONES, Reason.NAMES)  # from the surest key to the least
SAME_TOTAL = 0.95  # of the orders with several lines; more than chance gives to line amounts
ORDERS_COMPARED = 10


@dataclass(frozen=True)
class Layout:
    customer: str | None
    date: str
    order: str | None = None
    amount: str | None = None
    quantity: str | None = None
    price: str | None = None
    doubt: str | None = None  # why the customer column is not used unasked
    once_per_order: bool = False  # each line repeats its order's total
    lines_are_items: bool = False  # so those of one customer and moment are one order
    states: tuple[str, ...] = ()  # may say that a line was cancelled, or is a refund
    currency: str | None = None
    categories: tuple[Column, ...] = ()
    others: tuple[Column, ...] = ()  # every other column, with the reason

    @property
    def money(self) -> str:
        return f'"{self.amount}"' if self.amount else f'"{self.quantity}" times "{self.price}"'

    @property
    def has_money(self) -> bool:
        return bool(self.amount or self.price)


class Head:
    """The first rows of a table. A column is sampled only once its header calls for that."""

    def __init__(self, table: RawTable, settings: Settings) -> None:
        self.table, self.settings = table, settings
        self.listed = {
            n: settings.columns.lists_by_name().get(name_key(n), ()) for n in table.columns
        }
        self.names = [Name(n) for n, lists in self.listed.items() if "ignore" not in lists]
        self.names = [name for name in self.names if is_plain(table.columns[name.text])]
        self.samples: dict[str, ColumnSample] = {}
        self._rows = sample_rows(len(table.rows), SAMPLE_ROWS, seed=0)
        self.personal = cache(lambda name: personal_reason(self.sample(name)))

    def sample(self, name: str) -> ColumnSample:
        if name not in self.samples:
            self.samples[name] = sample_column(name, self.table.columns[name], self._rows)
        return self.samples[name]

    def given(self, key: str) -> str | None:
        entry = self.settings.columns.id if key == "id" else getattr(self.settings.orders, key)
        found = (n for n in self.table.columns if entry and name_key(n) == name_key(entry))
        if (
            (name := next(found, None))
            or not entry
            or (key == "id" and not self.settings.orders.date)
        ):
            return name
        raise InputError(
            f'{self.table.name} has no column "{entry}", which is given under `{key}`. '
            f"{suggest(entry, self.table.columns)}"
        )

    def best(
        self, rank: Callable[[Name], float], holds: Callable[[ColumnSample], bool]
    ) -> str | None:
        """Of those that rank above 0. The name breaks ties, so that their order does not."""
        ranked = sorted((-rank(name), len(name.text), name.text) for name in self.names)
        samples = (self.sample(name) for merit, _, name in ranked if merit)
        return next((each.name.text for each in samples if each.filled and holds(each)), None)

    def recurs(self, name: str) -> bool:
        return len(self.table.columns[name].unique()) < len(self.table.rows)


def find_layout(head: Head, known_id: str | None) -> Layout | None:
    """None where the headers, or a customer key that never recurs, rule an order list out."""
    settled = bool(head.settings.orders.date or known_id)
    customer = head.given("id") or _named_customer(head, known_id)
    if not settled and (customer and not head.recurs(customer)):
        return None
    date = head.given("date") or head.best(_date_rank, lambda sample: sample.holds_dates)
    if not date:
        return None
    if not can_be("date", head.sample(date)):
        raise InputError(f'"{date}" is given as orders.date, but it does not hold dates.')
    layout = _with_money(head, Layout(customer, date))
    order = head.given("order") or head.best(lambda n: n.is_order_key, _labels_orders)
    layout = replace(layout, order=order if order != customer else None)
    if not customer:
        layout = _with_likely_customer(head, layout)
    elif customer not in (head.given("id"), known_id) and head.personal(customer) in CONTACT:
        layout = replace(layout, doubt="personal")
    return layout


def _named_customer(head: Head, known_id: str | None) -> str | None:
    def rank(name: Name) -> float:
        if known_id and name_key(name.text) == name_key(known_id):
            return 10
        return (name.key >= Key.HOLDER) * (name.key + ("unique" in name.words)) or name.is_party

    return head.best(rank, lambda each: bool(each.name.key) or each.distinct > FEW_LEVELS)


def _with_likely_customer(head: Head, layout: Layout) -> Layout:
    """Failing a column that is named as the customer's key."""
    plain = head.best(lambda name: name.key == Key.PLAIN, lambda each: True)
    if plain and head.recurs(plain) and not layout.order:
        return replace(layout, customer=plain)
    is_named = bool(layout.order) or Name(layout.date).has("order", "purchase")
    if not (layout.has_money or layout.order):
        return layout
    if plain and not is_named:
        people: Sequence[Reason] = CONTACT[:1]  # in a customer table, names recur by chance
    else:
        people = CONTACT
    for reason in people:
        found = [n for n in head.names if head.personal(n.text) == reason and not n.has("person")]
        if best := max(found, key=lambda n: head.sample(n.text).distinct, default=None):
            return replace(layout, customer=best.text, doubt="personal")
    other = head.best(
        lambda name: name.key == Key.OTHER and name.text != layout.order and not name.has("item"),
        lambda each: each.distinct > FEW_CODES and head.recurs(each.name.text),
    )
    return replace(layout, customer=other, doubt="unsure") if is_named or not plain else layout


def _date_rank(name: Name) -> float:
    is_created = name.has("created")
    if name.has("again", "birth", "fulfilment") or (name.happens_once and not is_created):
        return 0
    if name.is_order_key or name.key:
        return 0
    return 1 + 4 * name.has("order", "purchase") + 2 * name.is_date - is_created / 2


def _labels_orders(sample: ColumnSample) -> bool:
    """`order_num` may also count a customer's orders."""
    is_count = holds_numbers(sample) and sample.amounts[:1].sum() <= 1 and sample.uniqueness < 0.05
    return not is_count


def _with_money(head: Head, layout: Layout) -> Layout:
    def of(concept: str) -> Callable[[Name], float]:
        def rank(name: Name) -> float:
            if name.key or name.is_order_key or name.has("not_spend") or name.text == layout.date:
                return 0
            is_price = name.has("unit") or (name.has("price") and not name.has("amount"))
            kind = "price" if is_price else "quantity" if name.has("quantity") else "amount"
            plainness = name.says_only(kind, beside=("order", "purchase", "item", "unit", "price"))
            return (kind == concept and name.has(kind, "price", "amount")) * (
                1 + plainness + 2 * name.has("item") + name.has("total") / 2
            )

        return rank

    amount, quantity, price = (head.given(key) for key in ("amount", "quantity", "price"))
    for name in filter(None, (amount, quantity, price)):
        if not can_be("number", head.sample(name)):
            raise InputError(f'"{name}" is given under [orders], but it does not hold numbers.')
    if not (amount or price):
        amount = head.best(of("amount"), holds_numbers)
    quantity = quantity or head.best(of("quantity"), holds_numbers)
    price = price or head.best(of("price"), holds_numbers)
    if price and not (amount or quantity):
        amount = price
    return replace(layout, amount=amount, quantity=quantity, price=price)


def with_details(head: Head, layout: Layout) -> Layout:
    """Once it is known to be an order list."""
    if layout.amount and layout.order and _repeats_totals(head.table, layout):
        if layout.quantity and layout.price and not head.given("amount"):
            layout = replace(layout, amount=None)
        else:
            layout = replace(layout, once_per_order=Name(str(layout.amount)).has("order", "total"))
    used = {
        layout.price if not layout.amount else None: Reason.ORDER_MONEY,
        layout.quantity: Reason.ORDER_MONEY,
        layout.amount: Reason.ORDER_MONEY,
        layout.order: Reason.ORDER_KEY,
        layout.date: Reason.ORDER_DATE,
    }
    free = [n for n in head.names if n.text not in (*used, layout.customer)]
    own = tools_own({name.text: head.sample(name.text) for name in free})
    described = {name.text: _describe(head, name, own) for name in free}
    few = [name for name in free if described[name.text].kind]
    states = [name.text for name in few if name.has("status", "line_type")]
    currency = next(
        (name.text for name in few if name.says_only("currency", beside=("key",))), None
    )
    categories = tuple(
        described[name.text]
        for name in few
        if head.listed[name.text] or not (name.has("status", "period") or name.text == currency)
    )

    def other(name: str) -> Column:
        column = described.get(name)
        reason = column.reason if column and not column.kind else Reason.ORDER_DETAIL
        reason = Reason.GIVEN if "ignore" in head.listed[name] else used.get(name, reason)
        return Column(name, "ignored", None, reason)

    taken = {layout.customer, *(column.name for column in categories)}
    return replace(
        layout,
        lines_are_items=bool(layout.price) or any(n.key and n.has("item") for n in free),
        states=tuple(states),
        currency=currency,
        categories=categories,
        others=tuple(other(name) for name in head.table.columns if name not in taken),
    )


def _describe(head: Head, name: Name, own: Mapping[str, Reason]) -> Column:
    """A category with few levels keeps its kind, and all else is ignored."""
    sample, lists = head.sample(name.text), head.listed[name.text]
    if reason := head.personal(name.text) or own.get(name.text):
        return Column(name.text, "ignored", None, reason)
    if lists:
        role = next((r for r in ("outcome", "descriptor") if f"{r}s" in lists), "categorical")
        if sample.distinct > FEW_CODES:
            raise InputError(
                f'"{name.text}" is given under `{lists[0]}`, but of an order list only categories '
                f"with up to {FEW_CODES} levels can be kept. Take it out of the settings."
            )
        return Column(name.text, role, "category", Reason.GIVEN)  # type: ignore[arg-type]
    kind, _ = infer_kind(sample, head.table.columns[name.text])
    if kind != "category" or sample.distinct > FEW_CODES:
        return Column(name.text, "ignored", None, Reason.ORDER_DETAIL)
    if is_outcome(name, sample.distinct, head.names) and not name.has("ending"):
        return Column(name.text, "outcome", "category", Reason.OUTCOME)
    if is_hindsight(name, ()):
        return Column(name.text, "ignored", None, Reason.HINDSIGHT)
    if is_sensitive(sample):
        return Column(name.text, "descriptor", "category", Reason.SENSITIVE)
    return Column(name.text, "categorical", "category", Reason.WORDS)


def _repeats_totals(table: RawTable, layout: Layout) -> bool:
    """Whether the lines of an order differ, but not in their amount."""
    top = {n: as_text(c[: 5 * SAMPLE_ROWS]) for n, c in table.columns.items() if is_plain(c)}
    rows = pa.table(top).to_pandas().drop_duplicates()
    orders = rows.groupby(layout.order)[layout.amount].agg(["size", "nunique"])
    several = orders[orders["size"] > 1]
    return len(several) >= ORDERS_COMPARED and (several["nunique"] == 1).mean() >= SAME_TOTAL
