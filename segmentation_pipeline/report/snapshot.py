"""What a report is made from."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from segmentation_pipeline.clustering.model import Sweep
from segmentation_pipeline.columns import Unwanted
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.history.comparison import Comparison
from segmentation_pipeline.interpretation.groups import SegmentSample, draw_sample
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.selection.selecting import Selection
from segmentation_pipeline.storage.store import Store

SHOWN_ROWS = 8_000  # more dots than this only cover one another


@dataclass(frozen=True)
class Tables:
    """One snapshot's tables, whether they are in memory, staged or published."""

    arrow: Callable[[str, list[str] | None], pa.Table]

    def read(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        return self.arrow(name, columns).to_pandas()

    @property
    def segment_ids(self) -> np.ndarray:
        return self.arrow("assignments", ["segment_id"])[0].to_numpy()

    def sample(self, seed: int) -> SegmentSample:
        """The customers that the charts show. Small segments get more than their share."""
        return draw_sample(self.segment_ids, SHOWN_ROWS, seed)

    def places(self, prefix: str, axes: str, rows: np.ndarray) -> np.ndarray:
        """(rows, axes) from `embeddings`, holding one whole column at a time."""
        columns = (self.arrow("embeddings", [f"{prefix}_{axis}"])[0] for axis in axes)
        return np.column_stack([column.take(rows).to_numpy() for column in columns])


@dataclass(frozen=True)
class Snapshot:
    tables: Tables
    store: Store  # where the earlier snapshots are published
    customers: Customers
    segmentation: Segmentation  # the published model, which may be another snapshot's
    selection: Selection  # this snapshot's sweep
    encoder: Encoder  # the sweep's
    dbscan: Sweep
    optics: Sweep
    seed: int
    summary: pd.DataFrame
    unwanted: Unwanted = field(default_factory=Unwanted)
    is_draft: bool = False
    comparison: Comparison | None = None  # of a draft with what is published

    @property
    def date(self) -> dt.date:
        return self.segmentation.date

    @property
    def is_kept(self) -> bool:
        """Whether the published model was fitted on other rows than the sweep was."""
        own = self.segmentation
        return own.decision == "kept" or (own.keeps_own and own.histograms != own.fit.histograms)
