"""What happened between two snapshots: `migrations` of customers and `lineage` of segments."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
import pandas as pd

from segmentation_pipeline.associations import crosstab
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.history.matching import Membership, overlap_with
from segmentation_pipeline.prediction.ageing import aged
from segmentation_pipeline.prediction.assigning import place
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.storage.schemas import LINEAGE, MIGRATIONS
from segmentation_pipeline.storage.store import Store

MOST = 0.6  # a segment split from, or merged into, the one that shares this much of its members


@dataclass(frozen=True)
class Transition:
    before: Membership | None
    after: Membership
    customers: Customers  # of the later snapshot

    @classmethod
    def into(cls, store: Store, after: Membership, customers: Customers) -> "Transition":
        date = store.neighbours(customers.date)[0]
        before = Membership.load(store, Segmentation.load(store, date)) if date else None
        return cls(before, after, customers)

    @classmethod
    def onward(cls, store: Store, before: Membership, date: dt.date) -> "Transition":
        """From a snapshot that is about to be published to the published one on `date`."""
        later = Segmentation.load(store, date)
        table = store.read("customers", date).to_pandas()
        customers = Customers.from_table(table, date, later.columns)
        return cls(before, Membership.load(store, later), customers)

    def migrations(self) -> pd.DataFrame:
        old, new = self.before, self.after
        if not old or old.ids is None or new.ids is None:
            return pd.DataFrame(columns=MIGRATIONS.names)
        old_ids, new_ids = old.segmentation.ids.tolist(), new.segmentation.ids.tolist()
        origins = old.clusters_of(new.ids)
        moved = (origins >= 0) & (
            old.segmentation.ids[origins] != new.segmentation.ids[new.clusters]
        )
        by_model = np.zeros(len(origins), bool)
        if len(movers := np.flatnonzero(moved)):
            again = place(
                aged(old.segmentation, self.customers.date),
                self.customers.take(movers).as_inherited(),
            ).cluster
            by_model[movers] = again == origins[movers]

        rows: list[tuple[int | None, int | None, str, int]] = []
        left = np.bincount(old.clusters, minlength=len(old_ids))
        causes = {
            "stayed": (origins >= 0) & ~moved,
            "customer_changed": moved & ~by_model,
            "model_changed": by_model,
        }
        for cause, who in causes.items():
            counts = crosstab(origins[who], new.clusters[who], len(old_ids), len(new_ids))
            rows += [(old_ids[a], new_ids[b], cause, counts[a, b]) for a, b in np.argwhere(counts)]
            left -= counts.sum(axis=1)
        joined = np.bincount(new.clusters[origins < 0], minlength=len(new_ids))
        rows += [(None, to, "joined", n) for to, n in zip(new_ids, joined, strict=True) if n]
        rows += [(start, None, "left", n) for start, n in zip(old_ids, left, strict=True) if n]
        return _sorted(rows, MIGRATIONS.names)

    def lineage(self) -> pd.DataFrame:
        new_ids = self.after.segmentation.ids.tolist()
        if not self.before:
            return _sorted([(segment, None, "new", np.nan) for segment in new_ids], LINEAGE.names)
        old_ids = self.before.segmentation.ids.tolist()
        found = overlap_with(self.before, self.customers, self.after.clusters, len(new_ids))
        counts, overlaps = found.counts, found.overlaps

        links = {(old_ids.index(i), new_ids.index(i)): "continued" for i in {*old_ids} & {*new_ids}}
        for new, segment in enumerate(new_ids):
            if segment not in old_ids and counts[:, new].max() > MOST * counts[:, new].sum():
                links[int(counts[:, new].argmax()), new] = "split"
        for old, segment in enumerate(old_ids):
            if segment not in new_ids and counts[old].max() > MOST * counts[old].sum():
                links[old, int(counts[old].argmax())] = "merged"
        rows: list[tuple[int | None, int | None, str, float]] = [
            (new_ids[new], old_ids[old], event, overlaps[old, new])
            for (old, new), event in links.items()
        ]
        heirs, parents = {row[0] for row in rows}, {row[1] for row in rows}
        rows += [(segment, None, "new", np.nan) for segment in new_ids if segment not in heirs]
        rows += [
            (None, segment, "retired", np.nan) for segment in old_ids if segment not in parents
        ]
        return _sorted(rows, LINEAGE.names)


def _sorted(rows: list, names: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=names).astype(dict.fromkeys(names[:2], "Int32"))
    return table.sort_values(names[:3], ignore_index=True)
