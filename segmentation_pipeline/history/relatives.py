"""The published snapshots that a run starts from."""

import datetime as dt
from dataclasses import dataclass

from segmentation_pipeline.errors import DamagedFile
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.storage.source import Source, source_of
from segmentation_pipeline.storage.store import Store


@dataclass(frozen=True)
class Published:
    segmentation: Segmentation
    source: Source | None

    @classmethod
    def load(cls, store: Store, date: dt.date) -> "Published":
        return cls(Segmentation.load(store, date), source_of(store, date))


@dataclass(frozen=True)
class Relatives:
    own: Published | None  # the version that this run would replace
    parent: Published | None  # the nearest snapshot before, else the one after
    following: dt.date | None
    own_source: Source | None  # also where the model is lost
    own_model_is_lost: bool

    @classmethod
    def of(cls, store: Store, date: dt.date, refit: bool) -> "Relatives":
        """A snapshot that began the history does not, when run again, inherit from its heirs."""
        before, after = store.neighbours(date)
        own, source, lost = None, None, False
        if store.model(date).exists() or store.has_snapshot(date):
            try:
                source = source_of(store, date)
                own = Published(Segmentation.load(store, date), source)
            except DamagedFile:
                if not refit:
                    raise
                lost = True
        began = lost or (own and not own.segmentation.inherits_from)
        parent = before or (None if began else after)
        return cls(own, Published.load(store, parent) if parent else None, after, source, lost)

    @property
    def nearest_first(self) -> list[Published]:
        return [each for each in (self.own, self.parent) if each]
