"""Finding customers again in another file, which may write their ids another way."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from segmentation_pipeline.ingest.ids import plain_ids

FEW = 5  # so few ids in another form are slips, or other people
REWRITTEN = 0.5  # of those who seem to have joined or left; then the form of the ids has changed


@dataclass(frozen=True)
class Pairing:
    earlier: np.ndarray  # for each id, its position among the earlier ones; -1 where it is new
    ambiguous: tuple[str, str] | None = None  # two ids that the change of form cannot tell apart


def pair_ids(before: pd.Series, now: pd.Series) -> Pairing:
    """As written, and else without letter case, leading zeros and `.0`, where that is unique."""
    old, new = pa.array(before), pa.array(now)
    earlier = _positions(new, old)
    joined = np.flatnonzero(earlier < 0)
    stayed = np.zeros(len(old), bool)
    stayed[earlier[earlier >= 0]] = True
    left = np.flatnonzero(~stayed)
    if not len(joined) or not len(left):
        return Pairing(earlier)
    again = _positions(plain_ids(new.take(joined)), plain_ids(old.take(left)))
    if not (found := again >= 0).any():
        return Pairing(earlier)

    plain = [pd.Series(pd.array(plain_ids(ids), dtype="str")) for ids in (old, new)]
    twins = [forms[forms.duplicated(keep=False) & forms.notna()] for forms in plain]
    rewritten = found.sum() >= max(FEW, REWRITTEN * min(len(joined), len(left)))
    if not rewritten and any(map(len, twins)):  # in these files the form tells customers apart
        return Pairing(earlier)
    unique = ~plain[1].iloc[joined].isin(pd.concat(twins)).to_numpy()
    earlier[joined[found & unique]] = left[again[found & unique]]
    for ids, alike, other in zip((before, now), twins, plain[::-1], strict=True):
        if len(alike := alike[alike.isin(other)]):
            first, second = ids.iloc[alike.index[alike == alike.iloc[0]][:2]]
            return Pairing(earlier, (first, second))
    return Pairing(earlier)


def _positions(ids: pa.Array, among: pa.Array) -> np.ndarray:
    """Hashes `ids`, which may be a small sample, and not `among`."""
    found = pc.index_in(among, ids, skip_nulls=True).fill_null(len(ids)).to_numpy()
    positions = np.full(len(ids) + 1, -1, np.int32)
    positions[found] = np.arange(len(among), dtype=np.int32)
    return positions[:-1]
