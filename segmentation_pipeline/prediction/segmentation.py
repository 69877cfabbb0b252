"""The record that each snapshot publishes as `model.json`."""

import datetime as dt
from dataclasses import dataclass
from typing import Literal

import numpy as np

from segmentation_pipeline.clustering.model import Model
from segmentation_pipeline.columns import Column
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.prediction.drift import Histogram
from segmentation_pipeline.prediction.version_1 import model_from_version_1
from segmentation_pipeline.selection.verdict import Verdict
from segmentation_pipeline.settings import Columns, FeatureSettings, Select, SweepSettings
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.damage import MODEL_REMEDY
from segmentation_pipeline.storage.schemas import FORMAT_VERSION
from segmentation_pipeline.storage.store import Store

Decision = Literal["first", "kept", "refit"]


@dataclass(frozen=True)
class Identity:
    """What a segment keeps for as long as it continues."""

    id: int
    name: str
    colour: str


@dataclass(frozen=True)
class Assigner:
    """All that is needed to place a customer in a cluster. Tuples are by cluster."""

    encoder: Encoder
    model: Model
    spread: float  # the mean distance to the nearest prototype, which scales `confidence`
    far: tuple[float, ...]  # beyond this distance a member is an outlier
    mostly_wild: tuple[bool, ...]  # where values beyond the fences are the norm, not outliers


@dataclass(frozen=True)
class Recipe:
    """The settings that shape a fit."""

    columns: Columns
    features: FeatureSettings
    sweep: SweepSettings
    select: Select


@dataclass(frozen=True)
class Fit:
    """A model as it was fitted. A snapshot that keeps it changes nothing but the age of dates."""

    date: dt.date
    algorithm: str
    reason: str
    verdict: Verdict
    assigner: Assigner
    stability: tuple[float, ...]
    recipe: Recipe
    histograms: tuple[Histogram, ...]  # of the customers it was fitted on
    members: tuple[int, ...]  # how many of those each cluster had, then how many were outliers
    fixed_dates: tuple[str, ...] | None = None  # the dates that age; format version 1 did not say


@dataclass(frozen=True)
class Former:
    """A version of a snapshot that a rerun replaced, whose segments may come back."""

    assigner: Assigner
    segments: tuple[Identity, ...]


@dataclass(frozen=True)
class Vanished:
    """A level that a segment's name quotes, and that no customer has any more."""

    segment_id: int
    column: str
    level: str


@dataclass(frozen=True)
class Segmentation:
    date: dt.date
    decision: Decision
    decision_reason: str
    inherits_from: dt.date | None
    fit: Fit
    segments: tuple[Identity, ...]  # by cluster
    given_names: dict[int, str]  # from `[names]`, laid over the generated ones
    ids_seen: int  # the highest id handed out in this folder when this was decided
    rows: int
    columns: tuple[Column, ...]
    histograms: tuple[Histogram, ...]  # of this snapshot
    refit_advice: str | None = None  # why `auto` would not have kept a frozen model
    keeps_own: bool = False  # a rerun that kept the model which the snapshot had
    keeps_readings: bool = False  # whether `columns` are the inherited ones
    former: tuple[Former, ...] = ()  # the latest first
    vanished: tuple[Vanished, ...] = ()
    left_out: int = 0  # rows, by a filter or an erasure
    has_alternatives: bool = False  # whether it was published with that table and `backtest`
    format_version: int = FORMAT_VERSION

    @property
    def ids(self) -> np.ndarray:
        return np.array([segment.id for segment in self.segments], np.int32)

    @property
    def names(self) -> list[str]:
        return [self.given_names.get(segment.id, segment.name) for segment in self.segments]

    @property
    def encoder(self) -> Encoder:
        return self.fit.assigner.encoder

    @property
    def has_ids(self) -> bool:
        return any(column.role == "id" for column in self.columns)

    def view(self, customers: Customers) -> Customers:
        """This snapshot's customers as its model reads them."""
        return customers.as_inherited() if self.keeps_readings else customers

    def save(self, store: Store) -> None:
        codec.save(store.model(self.date), self, one_file=True)

    @classmethod
    def load(cls, store: Store, date: dt.date) -> "Segmentation":
        return codec.load_record(store.model(date), cls, MODEL_REMEDY, model_from_version_1)
