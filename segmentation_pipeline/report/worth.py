"""What the segments are worth, in words."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from segmentation_pipeline.interpretation.phrases import shorten
from segmentation_pipeline.interpretation.rounding import percent, plain_number

WIDTH = 40  # of the value's name


@dataclass(frozen=True)
class Worth:
    title: str  # the value's column
    lost_when: str | None  # such as "Churn is Yes"
    segments: list[Any]  # rows of `segments`

    @classmethod
    def of(cls, summary: Any, segments: pd.DataFrame) -> "Worth | None":
        if pd.isna(summary.value_column) or segments["value_share"].isna().all():
            return None
        lost_when = None if pd.isna(summary.lost_when) else shorten(summary.lost_when, 2 * WIDTH)
        return cls(shorten(summary.value_column, WIDTH), lost_when, list(segments.itertuples()))

    def shares(self, segment: Any) -> str:
        value = percent(segment.value_share) if segment.value_share >= 0 else "none"
        return f"{percent(segment.share)} of customers, {value} of {self.title}"

    @property
    def headline(self) -> str:
        """Of the segment whose share of the value most exceeds its share of customers."""
        best = max(self.segments, key=lambda each: each.value_share - each.share)
        return f"“{best.segment_name}”: {self.shares(best)}."

    @property
    def loss(self) -> str | None:
        known = [each for each in self.segments if each.value_lost > 0]
        if not self.lost_when or not known:
            return None
        most = max(known, key=lambda each: each.value_lost)
        lost = sum(each.value_lost for each in known)
        at_stake = sum(each.value_at_stake for each in known)
        return (
            f"Customers whose {self.lost_when} had {plain_number(lost)} of {self.title}, "
            f"{percent(most.value_lost / lost)} of it in “{most.segment_name}”. If the rest left "
            f"at their segments' rates, about {plain_number(at_stake)} more would be at stake."
        )
