"""Which column is the customer's id, and the ids themselves."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from segmentation_pipeline.ingest.cells import Cells, as_text, is_plain, take
from segmentation_pipeline.ingest.formats.raw_table import RawTable
from segmentation_pipeline.ingest.roles.kinds import FEW_LEVELS, distinct_share, is_coded
from segmentation_pipeline.ingest.roles.personal import personal_reason
from segmentation_pipeline.ingest.roles.sample import TINY, Sample

UNIQUE = 0.9  # an id may have some duplicates and blanks, which the checks then report
FEWEST_CODES = 5  # fewer different codes under a name that says nothing may well be a category


def choose_id(
    candidates: Sequence[Sample], table: Mapping[str, Cells], rows: np.ndarray, wary: bool
) -> tuple[str, str] | None:
    """The id's name and the reason. When `wary`, a tiny file's values alone make no id."""

    @cache
    def different_rows() -> float:
        """The share of sampled rows that remain when exact repeats count once."""
        texts = {name: as_text(take(c, rows)) for name, c in table.items() if is_plain(c)}
        return pa.table(texts).group_by(list(texts)).aggregate([]).num_rows / len(rows)

    def is_unique(sample: Sample) -> bool:
        if sample.filled < len(rows) / 2 or sample.distinct < 2:
            return False
        share = distinct_share(sample, table[sample.name.text])
        repeats = sample.distinct > FEW_LEVELS and len(table) > 2
        return share >= UNIQUE or (repeats and share >= UNIQUE * different_rows())

    ranked = []
    for sample in candidates:
        name = sample.name
        if name.id_rank > 1:
            if name.last == "code" and sample.distinct <= min(FEW_LEVELS, sample.filled / 2):
                continue
            rank, reason = float(name.id_rank), "named as the id"
        elif wary and len(rows) < TINY:
            continue
        elif name.is_party and _holds_keys(sample):
            if sample.distinct <= FEW_LEVELS and not is_unique(sample):
                continue
            rank, reason = 2.5 if is_unique(sample) else 1.5, "named as the customer"
        elif name.id_rank and not sample.share(r"^-?\d+\.\d*[1-9]$") and is_unique(sample):
            rank, reason = 1, "named as an id, and different in each row"
        elif sample.distinct >= FEWEST_CODES and is_coded(sample) and is_unique(sample):
            rank, reason = 0, "a code that is different in each row"
        else:
            continue
        if is_plain(table[name.text]) and not personal_reason(sample):
            # The name breaks ties, so that the order of the columns does not.
            ranked.append((not sample.filled, -rank, -sample.distinct, name.text, reason))
    return min(ranked)[3:] if ranked else None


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
    shapes = {_shape(text) for text in ids.iloc[:1000].dropna()} if table.bad_rows else set()

    def id_of(fields: Sequence[str]) -> str | None:
        text = fields[at].strip() if at is not None and at + 1 < len(fields) else ""
        return text if _shape(text) in shapes and (at == 0 or not text.isdigit()) else None

    bad = sorted(table.bad_rows, key=lambda bad: bad.row)
    return pd.DataFrame(
        {
            "row": pd.Series([row.row for row in bad], dtype="int64"),
            "customer_id": pd.Series([id_of(row.fields) for row in bad], dtype="str"),
            "reason": pd.Series([row.reason for row in bad], dtype="str"),
        }
    )


def _holds_keys(sample: Sample) -> bool:
    return is_coded(sample) or (sample.share(r"^\d+$") == 1 and sample.distinct > 2)


def _shape(text: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", text))
