"""Two scales with their ticks and names, at far less cost than matplotlib's `Axes`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from segmentation_pipeline.report.charts.canvas import FAINT, MARGIN, MUTED, WIDTH, Canvas

HEIGHT = 2.4  # with the ticks and names below it
LEFT, RIGHT, BELOW = 0.7, WIDTH - 2 * MARGIN, 0.48
TICK, HAIRLINE = 0.05, 0.01


@dataclass(frozen=True)
class Scale:
    name: str
    low: float
    high: float
    ticks: Mapping[float, str]

    @classmethod
    def of(
        cls, name: str, values: ArrayLike, steps: int = 4, whole: bool = False, zero: bool = False
    ) -> "Scale":
        """With room around the `values`, and round ticks at most `steps` apart from end to end."""
        from matplotlib.ticker import EngFormatter, MaxNLocator

        low, high = 0.0 if zero else float(np.min(values)), float(np.max(values))
        room = 0.06 * (high - low) or 0.5 * (abs(high) or 1)
        low, high = low if zero else low - room, high + room
        locator = MaxNLocator(steps, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=2 - whole)
        ticks = [float(at) + 0 for at in locator.tick_values(low, high) if low <= at <= high]
        # Written out, large figures would run into the scale's name.
        show = EngFormatter(sep="").format_data if high >= 10_000 else "{:g}".format
        return cls(name, low, high, {at: show(at) for at in ticks})

    def share(self, values: ArrayLike) -> np.ndarray:
        return (np.asarray(values, float) - self.low) / (self.high - self.low)


class Plot:
    """Takes up `HEIGHT` of the canvas, and turns values into places on it."""

    def __init__(self, canvas: Canvas, across: Scale, up: Scale) -> None:
        self._across, self._up = across, up
        self.top, self.bottom = top, bottom = canvas.top, canvas.top + HEIGHT - BELOW
        canvas.top += HEIGHT

        levels = self.y(list(up.ticks))
        canvas.boxes([(LEFT, y, RIGHT - LEFT, HAIRLINE) for y in levels], [FAINT])
        lines = [(LEFT, top, HAIRLINE, bottom - top), (LEFT, bottom, RIGHT - LEFT, HAIRLINE)]
        for y, label in zip(levels, up.ticks.values(), strict=True):
            lines.append((LEFT - TICK, y, TICK, HAIRLINE))
            canvas.text(LEFT - 2 * TICK, y, label, MUTED, "right")
        for x, label in zip(self.x(list(across.ticks)), across.ticks.values(), strict=True):
            lines.append((x, bottom, HAIRLINE, TICK))
            canvas.text(x, bottom + 3 * TICK, label, MUTED, "centre")
        canvas.boxes(lines, [MUTED])
        canvas.text((LEFT + RIGHT) / 2, canvas.top - MARGIN, across.name, MUTED, "centre")
        canvas.text(1.5 * MARGIN, (top + bottom) / 2, up.name, MUTED, "upright")

    def x(self, values: ArrayLike) -> np.ndarray:
        return LEFT + (RIGHT - LEFT) * self._across.share(values)

    def y(self, values: ArrayLike) -> np.ndarray:
        return self.bottom - (self.bottom - self.top) * self._up.share(values)
