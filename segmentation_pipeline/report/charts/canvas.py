"""A sheet that a chart is drawn on from the top down.

Everything is placed in inches, so no layout pass has to measure it, and bars and legends are
drawn straight on the figure, since axes and their ticks are most of what a chart costs.
"""

import warnings
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np

from segmentation_pipeline.interpretation.groups import NOISE
from segmentation_pipeline.interpretation.phrases import shorten
from segmentation_pipeline.interpretation.rounding import percent
from segmentation_pipeline.report.colouring import Colouring

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from PIL.Image import Image

WIDTH, MARGIN = 4.0, 0.08  # across a phone of 390 px, the text is then 12 px
INNER = WIDTH - 2 * MARGIN
TITLE_HEIGHT, LINE = 0.42, 0.2
DPI, FONT_SIZE = 160, 9.5
INK, MUTED, FAINT = "#1c2430", "#5b6675", "#e3e6ea"
WIDEST_LETTER = 1.25 * FONT_SIZE / 72  # a label that would fit in these needs no measuring
LONGEST_LABEL = 90  # characters; even the narrowest fill the sheet by then
# Tried in turn for the scripts that matplotlib's own font lacks.
FALLBACK_FONTS = (
    "Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Zen Hei", "Droid Sans Fallback",
    "Arial Unicode MS", "Hiragino Sans", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic",
    "Noto Sans Devanagari", "Noto Sans Thai",
)  # fmt: skip


@dataclass(frozen=True)
class Chart:
    name: str  # of its file
    title: str
    png: bytes
    labels: tuple[str, ...]  # the users' text in it, from the top down
    legible: bool  # False where no font on this machine has some of its letters

    @property
    def data_uri(self) -> str:
        return f"data:image/png;base64,{b64encode(self.png).decode()}"


class Canvas:
    def __init__(self, title: str, height: float, dpi: int, warned: Sequence[object]) -> None:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure
        from matplotlib.transforms import Affine2D

        self._height = TITLE_HEIGHT + height + MARGIN
        self._figure = Figure((WIDTH, self._height), dpi)
        self._agg = FigureCanvasAgg(self._figure)
        self._inches = Affine2D().scale(dpi, -dpi).translate(0, self._height * dpi)
        self._title, self._warned = title, warned
        self._labels: list[str] = []
        self.top = TITLE_HEIGHT  # where the next part goes
        self.text(MARGIN, TITLE_HEIGHT / 2, title, size=FONT_SIZE + 0.5, weight="bold")

    def text(self, x: float, middle: float, text: str, **style: Any) -> None:
        self._figure.text(x, middle + 0.045, text, transform=self._inches, **style)

    def label(self, x: float, middle: float, text: str, width: float, suffix: str = "") -> None:
        """Users' text, cut short where it and the suffix would be over `width` inches."""
        from matplotlib.font_manager import FontProperties

        text, renderer = shorten(text, LONGEST_LABEL), self._agg.get_renderer()
        self._labels.append(text + suffix)
        while len(text) > 2 and len(text + suffix) * WIDEST_LETTER > width:
            pixels = renderer.get_text_width_height_descent(text + suffix, FontProperties(), False)
            if (room := width * self._figure.dpi / pixels[0]) >= 1:
                break
            text = shorten(text, max(int(len(text) * room), 2))
        self.text(x, middle, text + suffix)

    def marker(self, x: float, middle: float, **style: Any) -> None:
        from matplotlib.lines import Line2D

        self._figure.add_artist(Line2D([x], [middle], transform=self._inches, **style))

    def shapes(self, outlines: Sequence[Any], colours: Sequence[Any], **style: Any) -> None:
        from matplotlib.collections import PolyCollection

        shapes = PolyCollection(outlines, facecolors=colours, linewidths=0, **style)
        shapes.set_transform(self._inches)
        self._figure.add_artist(shapes)

    def boxes(self, boxes: Sequence[Sequence[float]], colours: Sequence[Any]) -> None:
        """Rectangles, each given as left, top, width and height."""
        corners = [[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in boxes]
        self.shapes(corners, colours, antialiaseds=False)

    def legend(self, colouring: Colouring, with_noise: bool = False, shares: bool = True) -> None:
        """Takes up at most `legend_height`."""
        groups = colouring.listed
        groups += [group for group in colouring.groups if with_noise and group.label == NOISE]
        tops = self.top + LINE * np.arange(len(groups))
        self.boxes([(MARGIN, top + 0.03, 0.13, 0.13) for top in tops], [g.colour for g in groups])
        for top, group in zip(tops, groups, strict=True):
            suffix = f" ({percent(group.share)})" if shares else ""
            self.label(MARGIN + 0.2, top + LINE / 2, group.name, INNER - 0.2, suffix)
        if colouring.unlisted:
            note = f"and {colouring.unlisted} smaller ones"
            self.text(MARGIN + 0.2, self.top + LINE * (len(groups) + 0.5), note, color=MUTED)
        self.top += legend_height(colouring, with_noise)

    def axes(self, height: float, across: str, up: str) -> "Axes":
        """Axes whose ticks and names also fit within `height`."""
        from matplotlib.ticker import MaxNLocator

        axes = self._axes(0.7, height - 0.48, WIDTH - 0.7 - 2 * MARGIN)
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
        self.text(
            0.7 + (WIDTH - 0.9) / 2, self.top + height - 0.08, across, ha="center", color=MUTED
        )
        upright = {"rotation": 90, "ha": "center", "va": "center", "color": MUTED}
        self.text(MARGIN + 0.04, self.top + (height - 0.48) / 2, up, **upright)
        self.top += height
        return axes

    def bare_axes(self, height: float) -> "Axes":
        axes = self._axes(MARGIN, height, INNER)
        axes.set_axis_off()
        self.top += height
        return axes

    def image(self) -> "Image":
        from PIL import Image

        self._agg.draw()
        return Image.fromarray(np.asarray(self._agg.buffer_rgba())).convert("RGB")

    def chart(self, name: str) -> Chart:
        png = BytesIO()
        self.image().save(png, "PNG", compress_level=3)
        legible = not any("missing from font" in str(each) for each in self._warned)
        return Chart(name, self._title, png.getvalue(), tuple(self._labels), legible)

    def _axes(self, left: float, height: float, width: float) -> "Axes":
        bottom = 1 - (self.top + height) / self._height
        return self._figure.add_axes((left / WIDTH, bottom, width / WIDTH, height / self._height))


def legend_height(colouring: Colouring, with_noise: bool = False) -> float:
    noise = with_noise and any(group.label == NOISE for group in colouring.groups)
    return LINE * (len(colouring.listed) + noise + bool(colouring.unlisted)) + 0.1


@contextmanager
def drawing(title: str, height: float, dpi: int = DPI) -> Iterator[Canvas]:
    """A sheet with `height` inches under its title, whatever the user's matplotlibrc says."""
    from matplotlib import rc_context

    with rc_context(_style()), warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        yield Canvas(title, height, dpi, warned)


@cache
def _style() -> dict[Any, Any]:
    from matplotlib import rcParams, rcParamsDefault
    from matplotlib.font_manager import fontManager

    installed = set(fontManager.get_font_names())
    customised = {
        key: rcParamsDefault[key]
        for key in rcParamsDefault
        if key != "backend" and rcParams[key] != rcParamsDefault[key]
    }
    return customised | {
        "font.family": ["DejaVu Sans", *(font for font in FALLBACK_FONTS if font in installed)],
        "font.size": FONT_SIZE,
        "text.parse_math": False,  # a pair of $ signs is money
        "text.hinting": "none",  # half the cost of text, and unseen at this resolution
        "text.color": INK,
        "axes.edgecolor": MUTED,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.grid.axis": "y",
        "axes.axisbelow": True,
        "axes.titley": 1.0,  # left open, it is worked out by measuring every tick
        "axes.formatter.useoffset": False,
        "grid.color": FAINT,
        "xtick.color": MUTED,
        "ytick.color": MUTED,
    }
