"""The customers who have been erased, known only by salted hashes of their ids."""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from segmentation_pipeline.customers import CustomerFile
from segmentation_pipeline.ingest.ids import lots, plain_ids
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.schemas import FORMAT_VERSION
from segmentation_pipeline.storage.store import Store

GROUPS = 4096  # only the ids in a forgotten one's group are hashed, which is slow
_REMEDY = "Restore it from a backup. Without it, erased customers would come back."


@dataclass(frozen=True)
class Forgotten:
    salt: str = field(default_factory=lambda: secrets.token_hex(16))
    groups: tuple[int, ...] = ()
    in_any_form: tuple[str, ...] = ()
    exactly: tuple[str, ...] = ()  # where another customer's id differs only in its form
    format_version: int = FORMAT_VERSION

    @classmethod
    def load(cls, store: Store) -> "Forgotten":
        exists = store.forgotten.exists()
        return codec.load_record(store.forgotten, cls, _REMEDY) if exists else cls()

    def adding(self, in_any_form: Iterable[str], exactly: Iterable[str]) -> "Forgotten":
        loose, exact = (pa.array(list(ids), pa.string()) for ids in (in_any_form, exactly))
        groups = lots(plain_form(pa.concat_arrays([loose, exact]))) % GROUPS
        return replace(
            self,
            groups=tuple(sorted({*self.groups, *groups.tolist()})),
            in_any_form=tuple(sorted({*self.in_any_form, *self._hashes(plain_form(loose))})),
            exactly=tuple(sorted({*self.exactly, *self._hashes(exact)})),
        )

    def covers(self, ids: pd.Series | pa.ChunkedArray) -> np.ndarray:
        found = np.zeros(len(ids), bool)
        if self.groups and len(ids):
            written = pa.chunked_array(pa.array(ids) if isinstance(ids, pd.Series) else ids)
            texts = written.cast(pa.large_string()).fill_null("").combine_chunks()
            plain = plain_form(texts)
            near = np.flatnonzero(np.isin(lots(plain) % GROUPS, self.groups))
            for forms, known in ((plain, self.in_any_form), (texts, self.exactly)):
                found[near] |= pd.Index(self._hashes(forms.take(near))).isin(known)
        return found

    def _hashes(self, ids: pa.Array) -> list[str]:
        key = bytes.fromhex(self.salt)
        return [
            hashlib.blake2b(text.encode(), key=key, digest_size=16).hexdigest() if text else ""
            for text in ids.to_pylist()
        ]


def plain_form(ids: pa.Array) -> pa.Array:
    """An id of nothing but zeros is still one."""
    plain = plain_ids(ids, anywhere=True)
    return pa.compute.if_else(pa.compute.equal(plain, ""), ids, plain)


def without_forgotten(file: CustomerFile, store: Store) -> CustomerFile:
    forgotten = Forgotten.load(store)
    if not forgotten.groups or not file.customers.has_ids:
        return file
    if (orders := file.orders) and (earlier := orders.earlier):
        earlier = earlier.take(np.flatnonzero(~forgotten.covers(earlier.ids)))
        file = replace(file, orders=replace(orders, earlier=earlier))
    if not orders:
        theirs = forgotten.covers(file.malformed["customer_id"])
        customers = replace(file.customers, left_out=file.customers.left_out + int(theirs.sum()))
        file = replace(file, customers=customers, malformed=file.malformed[~theirs])
    return file.only(~forgotten.covers(file.customers.ids))
