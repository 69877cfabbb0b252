"""A column's role and reading, in words."""

from collections.abc import Iterator

from segmentation_pipeline.columns import PERSONAL, PLACES, Column, Reason

_WORDS = {
    Reason.GIVEN: "set in the settings",
    Reason.NAMED_ID: "named as the id",
    Reason.SERIAL_ID: "a serial code that is different in each row",
    Reason.NUMBERS: "numbers",
    Reason.FLAG: "a flag with two values",
    Reason.CODES: "codes written in digits",
    Reason.WORDS: "words that recur",
    Reason.DATES: "dates, taken as days before the snapshot",
    Reason.LIST: "lists of tags",
    Reason.TAG: 'whether "{about}" has this tag',
    Reason.OUTCOME: "named as an outcome, so it is reported by segment and not clustered on",
    Reason.SENSITIVE: "a sensitive attribute, so it is profiled and not clustered on",
    Reason.BUILT: "built from the orders up to the snapshot",
    Reason.SHARE: 'the share of the customer\'s purchases, by value, with this "{about}"',
    Reason.LATEST: "as on the customer's latest order; it hardly ever changes, so it is profiled",
    Reason.NEXT: "what the customer did in the {about} after the snapshot; never clustered on",
    Reason.ORDER_DATE: "the date of an order, which is summed up by customer",
    Reason.ORDER_KEY: "the number of an order, whose lines count as one",
    Reason.ORDER_MONEY: "gives a line's value, which is summed up by customer",
    Reason.ORDER_SHARED: "a category of lines, which is summed up as shares of spend",
    Reason.ORDER_DETAIL: "a detail of an order line, which is not used",
    Reason.WEIGHT: "a survey weight, which says nothing of the customer",
    Reason.BOOKKEEPING: "a tool's own bookkeeping, which says nothing of the customer",
    Reason.NESTED: "records, times or bytes, which cannot be clustered",
    Reason.EMPTY: "empty",
    Reason.CONSTANT: "constant",
    Reason.IDENTIFIER: "an identifier, and not the customer's id",
    Reason.ROW_NUMBER: "a running number",
    Reason.FREE_TEXT: "free text",
    Reason.HINDSIGHT: "describes an outcome, so it would give it away",
    Reason.COPIES_OUTCOME: 'a recoded copy of the outcome "{about}"',
    Reason.FILLED_BY_OUTCOME: 'is filled or blank according to the outcome "{about}"',
    Reason.TELLS_OUTCOME: 'gives the outcome "{about}" away: it alone tells it',
    Reason.EMAILS: "email addresses",
    Reason.PHONES: "phone numbers",
    Reason.NAMES: "names",
    Reason.ADDRESSES: "addresses",
    Reason.POSTAL_CODES: "postal codes",
    Reason.BIRTHDAYS: "birthdays without a year",
    Reason.COORDINATES: "coordinates",
    Reason.NETWORK_ADDRESSES: "network addresses",
    Reason.OFFICIAL_NUMBERS: "official identifiers",
    Reason.LONG_NUMBERS: "long numbers of one length, as phones and national ids have",
    Reason.PAYMENT_DETAILS: "card or bank details",
    Reason.SECRETS: "passwords, tokens or their hashes",
    Reason.NOTES: "notes",
}
SHOWN_LEVELS = 7


def what_it_holds(reason: Reason) -> str:
    return _WORDS[reason]


def explain(column: Column) -> str:
    return "; ".join([_why(column), *_how(column)])


def _why(column: Column) -> str:
    words = _WORDS[column.reason].format(about=column.about)
    if column.reason in PLACES:
        return f"{words}, which label places and measure nothing"
    if column.reason in PERSONAL:
        return f"{words}, which are never stored"
    if column.is_age and column.reason == Reason.DATES:
        return "dates of birth"
    return words


def _how(column: Column) -> Iterator[str]:
    if not (reading := column.reading):
        return
    if reading.ranks:
        order = sorted(reading.ranks, key=reading.ranks.__getitem__)
        shown = order if len(order) <= SHOWN_LEVELS else [*order[:2], "…", *order[-2:]]
        yield f"an ordered scale, taken as ranks: {' < '.join(shown)}"
    elif reading.tags:
        yield f"a flag for each of {len(reading.tags)} common tags, together counting as one column"
    elif column.kind == "category":
        yield f"{column.levels:,} level{'' if column.levels == 1 else 's'}"
    if reading.as_age:
        yield "stored as age in whole years"
    if reading.date_order:
        yield "read day first" if reading.date_order == "dmy" else "read month first"
    if reading.worded:
        yield ", ".join(f'"{text}" is read as {value:g}' for text, value in reading.worded.items())
    if reading.codes:
        codes = " and ".join(f'"{c}"' if isinstance(c, str) else f"{c:.10g}" for c in reading.codes)
        yield f"{codes} {'are codes' if reading.codes[1:] else 'is a code'}, taken as missing"
    if column.unreadable:
        were = "value was" if column.unreadable == 1 else "values were"
        yield f"{column.unreadable:,} {were} infinite or unreadable and taken as missing"
