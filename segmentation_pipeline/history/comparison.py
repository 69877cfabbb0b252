"""A draft beside what is published: who would move where, and which ids would go on."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
import pandas as pd

from segmentation_pipeline.associations import crosstab
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.history.matching import Membership, overlap_by_model
from segmentation_pipeline.prediction.ageing import aged
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.storage.source import source_of
from segmentation_pipeline.storage.store import Store


@dataclass(frozen=True)
class Comparison:
    date: dt.date  # of the published snapshot
    before: dict[int, str]  # names by id
    after: dict[int, str]
    moves: pd.DataFrame  # customers, from the id in the index to that in the columns; 0 is "none"

    @property
    def shared(self) -> int:
        return int(self.moves.loc[list(self.before), list(self.after)].to_numpy().sum())

    @property
    def moving(self) -> int:
        return self.shared - sum(int(self.moves.at[s, s]) for s in self.before if s in self.after)


def compare(
    store: Store, draft: Membership, customers: Customers, digest: str
) -> Comparison | None:
    """With the snapshot that the draft would replace, else the nearest. `digest` is its file's."""
    new = draft.segmentation
    nearest = [new.date] if store.has_snapshot(new.date) else store.neighbours(new.date)
    if not (date := next(filter(None, nearest), None)):
        return None
    old, source = Segmentation.load(store, date), source_of(store, date)
    published, k = Membership.load(store, old), len(new.ids)
    if source and source.digest == digest and published.ids is None:  # the same numbered rows
        numbers = store.read("assignments", date, ["customer_id"]).to_pandas()["customer_id"]
        published = Membership(old, numbers, published.clusters)
    elif published.ids is None or draft.ids is None:
        published = Membership(old, None, published.clusters)
    counts = np.zeros((len(old.ids) + 1, k + 1), int)
    if published.ids is None:  # they cannot be followed, so the published model places them
        placed = overlap_by_model(aged(old, new.date), customers, draft.clusters, k).counts
        counts[1:, 1:] = np.rint(placed * len(customers) / max(placed.sum(), 1))
    else:
        found = crosstab(published.clusters_of(customers.ids) + 1, draft.clusters + 1)
        counts[: found.shape[0], : found.shape[1]] = found
        counts[1:, 0] = np.bincount(published.clusters, minlength=len(old.ids)) - counts[1:].sum(1)
    moves = pd.DataFrame(counts, [0, *old.ids.tolist()], [0, *new.ids.tolist()])
    before, after = (dict(sorted(zip(s.ids.tolist(), s.names, strict=True))) for s in (old, new))
    return Comparison(date, before, after, moves)
