"""Which rows are customers, and why the others are set aside."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from segmentation_pipeline.customers import CustomerFile, Customers
from segmentation_pipeline.storage.codec import Array
from segmentation_pipeline.storage.schemas import REJECTED_ROWS


@dataclass(frozen=True)
class Triage:
    """Positions among a file's readable rows."""

    blank_ids: Array
    repeats: Array  # (2, rows): rows equal to an earlier one, id included, and that earlier one
    conflicts: Array  # (2, rows): the same for rows that share only the id


def triage(customers: Customers) -> Triage:
    none = np.empty((2, 0), np.int64)
    if not customers.has_ids:  # equal rows are then different customers
        return Triage(none[0], none, none)
    blank = customers.ids.isna().to_numpy()
    ids = pa.array(customers.ids)
    if _ascending(ids):  # as most exports are, and it spares hashing every id
        return Triage(none[0], none, none)
    codes, _ = pd.factorize(customers.ids)
    first = np.zeros(len(codes) + 1, np.int64)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    later = np.flatnonzero((first[codes] != np.arange(len(codes))) & ~blank)
    pairs = np.array([later, first[codes[later]]])
    again, original = (customers.take(rows).values for rows in pairs)
    equal = (again.eq(original) | again.isna() & original.isna()).all(axis=1).to_numpy()
    return Triage(np.flatnonzero(blank), pairs[:, equal], pairs[:, ~equal])


def _ascending(ids: pa.Array) -> bool:
    return not ids.null_count and len(ids) > 1 and pc.all(pc.less(ids[:-1], ids[1:])).as_py()


def clean(customers: Customers, rows: Triage) -> Customers:
    """The customers that get a segment. Gaps stay: the encoder fills them."""
    if not len(rows.blank_ids) and not rows.repeats.size:
        return customers
    kept = np.ones(len(customers), bool)
    kept[rows.blank_ids] = kept[rows.repeats[0]] = False
    return customers.take(np.flatnonzero(kept))


def rejected_rows_table(file: CustomerFile, rows: Triage) -> pd.DataFrame:
    later, earlier = rows.repeats
    parts = [
        file.malformed,
        pd.DataFrame({"row": file.rows[rows.blank_ids], "reason": "its id is blank"}),
        pd.DataFrame(
            {
                "row": file.rows[later],
                "customer_id": file.customers.ids.array[later],
                "reason": "it is a duplicate of row " + pd.Series(file.rows[earlier]).astype(str),
            }
        ),
    ]
    table = pd.concat([part for part in parts if len(part)] or parts[1:])
    table = table.reindex(columns=REJECTED_ROWS.names).astype({"customer_id": "str"})
    return table.sort_values("row", ignore_index=True)
