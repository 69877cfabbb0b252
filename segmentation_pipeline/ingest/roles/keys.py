"""Which column is the customer's id, and the ids themselves."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from segmentation_pipeline.columns import FOR_NOW, Column, Reason
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.headers.name import WORDS, Key
from segmentation_pipeline.ingest.cells import Cells, as_text, is_plain, take
from segmentation_pipeline.ingest.explaining import what_it_holds
from segmentation_pipeline.ingest.formats.raw_table import RawTable
from segmentation_pipeline.ingest.roles.given import Given
from segmentation_pipeline.ingest.roles.kinds import FEW_LEVELS, distinct_share, is_coded
from segmentation_pipeline.ingest.roles.sample import TINY, ColumnSample
from segmentation_pipeline.spelling import shape_of

UNIQUE = 0.9  # an id may have some duplicates and blanks, which the checks then report
FEWEST_CODES = 5  # fewer different codes under a name that says nothing may well be a category
DENSE = 0.2  # of a serial's range that is in use; national ids and cards fill far less of theirs
_CONTACT = (Reason.NAMES, Reason.EMAILS, Reason.PHONES)


def find_id(
    table: RawTable,
    samples: Mapping[str, ColumnSample],
    rows: np.ndarray,
    given: Given,
    known: Mapping[str, Column],
    personal: Mapping[str, Reason],
) -> Column | None:
    """The one in the settings, else the history's, else one that is plainly a customer key."""
    free = [name for name in samples if name not in given]
    safe = [
        name
        for name in free
        if name not in personal
        or (name in known and known[name].role == "id" and known[name].reason == Reason.GIVEN)
    ]
    stated = [(name, Reason.GIVEN) for name, role in given.roles.items() if role == "id"]
    stated += [(n, known[n].reason) for n in safe if n in known and known[n].role == "id"]
    new = [samples[name] for name in safe if name not in known]
    chosen = stated[0] if stated else _choose(new, table.columns, rows, wary=bool(known))
    if chosen and not is_plain(table.columns[chosen[0]]):
        raise InputError(
            f'column "{chosen[0]}" of {table.name} holds lists, records or bytes, so it cannot be '
            "the id. Export it as text, or name another column with --id."
        )
    for name in () if chosen else free:
        key, reason = samples[name].name.key, personal.get(name)
        settled = (
            name in known and known[name].role == "ignored" and known[name].reason not in FOR_NOW
        )
        if reason and not settled and key >= (Key.PLAIN if reason in _CONTACT else Key.CUSTOMER):
            raise InputError(
                f'column "{name}" of {table.name} is named as the id, but it holds '
                f"{what_it_holds(reason)}, and ids are published. To store them, give --id "
                f'"{name}". To number the rows instead, give --ignore "{name}".'
            )
    return Column(chosen[0], "id", None, chosen[1]) if chosen else None


def _choose(
    candidates: Sequence[ColumnSample], table: Mapping[str, Cells], rows: np.ndarray, wary: bool
) -> tuple[str, Reason] | None:
    """When `wary`, a tiny file's values alone make no id."""

    @cache
    def different_rows() -> float:
        """The share of sampled rows that remain when exact repeats count once."""
        texts = {name: as_text(take(c, rows)) for name, c in table.items() if is_plain(c)}
        return pa.table(texts).group_by(list(texts)).aggregate([]).num_rows / len(rows)

    def is_unique(sample: ColumnSample) -> bool:
        if sample.filled < len(rows) / 2 or sample.distinct < 2:
            return False
        share = distinct_share(sample, table[sample.name.text])
        repeats = sample.distinct > FEW_LEVELS and len(table) > 2
        return share >= UNIQUE or (repeats and share >= UNIQUE * different_rows())

    ranked = []
    for sample in candidates:
        name, reason = sample.name, Reason.NAMED_ID
        if name.key >= Key.PLAIN:
            may_be_levels = name.last == "code" or name.counts
            if may_be_levels and sample.distinct <= min(FEW_LEVELS, sample.filled / 2):
                continue
            rank = float(name.key)
        elif wary and len(rows) < TINY:
            continue
        elif name.is_party and _holds_keys(sample) and not name.has("phone"):
            if sample.distinct <= FEW_LEVELS and not is_unique(sample):
                continue
            rank = 2.5 if is_unique(sample) else 1.5
        elif (
            name.key
            and name.has("customer")
            and not name.has("record", "order")
            and is_unique(sample)
        ):
            rank = 1
        elif _is_serial(sample, len(table[name.text])) and is_unique(sample):
            rank, reason = 0, Reason.SERIAL_ID
        else:
            continue
        if is_plain(table[name.text]):
            # The name breaks ties, so that the order of the columns does not.
            ranked.append((not sample.filled, -rank, -sample.distinct, name.text, reason))
    return min(ranked)[3:] if ranked else None


def _is_serial(sample: ColumnSample, rows: int) -> bool:
    """Whether it counts up, as C-0017 does, and is not said to count orders or the like."""
    name = sample.name
    if sample.distinct < FEWEST_CODES or re.search(WORDS.pattern("record", "order"), name.joined):
        return False
    if sample.share(r"^\D{0,12}\d{1,12}$") < 1 or not (name.key or is_coded(sample)):
        return False
    texts = sample.texts.to_pylist()
    numbers = [int(re.sub(r"\D", "", text)) for text in texts]
    prefixes = {text.rstrip("0123456789") for text in texts}
    return len(prefixes) == 1 and rows >= DENSE * (max(numbers) - min(numbers))


def read_ids(cells: Cells | None, rows: int) -> pd.Series:
    """Ids as text, with NaN for a blank one, or 1 to n without an id column."""
    texts = as_text(pa.array(np.arange(1, rows + 1)) if cells is None else cells)
    blank = pc.equal(texts, "")
    if pc.any(blank).as_py():
        texts = pc.if_else(blank, None, texts)
    return pd.Series(pd.array(texts, dtype="str"))


def malformed_rows(table: RawTable, id_name: str | None, ids: pd.Series) -> pd.DataFrame:
    """The rows set aside. Their fields may have shifted, so an id must look like the others."""
    at = table.header.index(id_name) if id_name else None
    shapes = {shape_of(text) for text in ids.iloc[:1000].dropna()} if table.bad_rows else set()

    def id_of(fields: Sequence[str]) -> str | None:
        text = fields[at].strip() if at is not None and at + 1 < len(fields) else ""
        return text if shape_of(text) in shapes and (at == 0 or not text.isdigit()) else None

    bad = sorted(table.bad_rows, key=lambda bad: bad.row)
    return pd.DataFrame(
        {
            "row": pd.Series([row.row for row in bad], dtype="int64"),
            "customer_id": pd.Series([id_of(row.fields) for row in bad], dtype="str"),
            "reason": pd.Series([row.reason for row in bad], dtype="str"),
        }
    )


def _holds_keys(sample: ColumnSample) -> bool:
    return is_coded(sample) or (sample.share(r"^\d+$") == 1 and sample.distinct > 2)
