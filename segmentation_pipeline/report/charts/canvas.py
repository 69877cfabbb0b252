"""A sheet that a chart is drawn on from the top down, in inches, with no layout pass."""

from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from segmentation_pipeline.clustering.model import NOISE
from segmentation_pipeline.interpretation.phrases import shorten
from segmentation_pipeline.interpretation.rounding import percent
from segmentation_pipeline.parallel import meanwhile
from segmentation_pipeline.report.charts.lettering import lettering
from segmentation_pipeline.report.colouring import Colouring

if TYPE_CHECKING:
    from PIL.Image import Image

WIDTH, MARGIN = 4.0, 0.08  # across a phone of 390 px, the text is then 12 px
INNER = WIDTH - 2 * MARGIN
TITLE_HEIGHT, LINE = 0.42, 0.2
DPI, FONT_SIZE = 160, 9.5
INK, MUTED, FAINT = "#1c2430", "#5b6675", "#e3e6ea"
LONGEST_LABEL = 90  # characters; even the narrowest fill the sheet by then

Align = Literal["left", "centre", "right", "upright"]


@dataclass(frozen=True)
class Chart:
    name: str  # of its file
    title: str
    encoded: Callable[[], bytes]  # on another core, while the next chart is drawn
    labels: tuple[str, ...]  # the users' text in it, from the top down
    legible: bool

    @property
    def png(self) -> bytes:
        return self.encoded()

    @property
    def data_uri(self) -> str:
        return f"data:image/png;base64,{b64encode(self.png).decode()}"


class Canvas:
    def __init__(self, title: str, height: float, dpi: int) -> None:
        from matplotlib.backends.backend_agg import RendererAgg
        from matplotlib.figure import Figure
        from matplotlib.transforms import Affine2D

        pixels = round(WIDTH * dpi), round((TITLE_HEIGHT + height + MARGIN) * dpi)
        self._figure, self._agg = Figure(dpi=dpi), RendererAgg(*pixels, dpi)
        self._inches = Affine2D().scale(dpi, -dpi).translate(0, pixels[1])
        self._title, self._dpi, self._legible = title, dpi, True
        self._texts: list[tuple[str, tuple[int, int], Image]] = []
        self._labels: list[str] = []
        self.top = TITLE_HEIGHT  # where the next part goes
        self.boxes([(0, 0, WIDTH, pixels[1] / dpi)], ["white"])
        self.text(MARGIN, TITLE_HEIGHT / 2, title, bold=True)

    def text(
        self,
        x: float,
        middle: float,
        text: str,
        colour: str = INK,
        align: Align = "left",
        bold: bool = False,
    ) -> None:
        """It lies over all lines and shapes."""
        set_up = lettering(text, FONT_SIZE, bold, self._dpi)
        mask = set_up.mask.rotate(90, expand=True) if align == "upright" else set_up.mask
        left = x * self._dpi - mask.width * {"left": 0, "right": 1}.get(align, 0.5)
        left = min(left, self._agg.width - mask.width - 2)
        self._texts.append(
            (colour, (round(left), round(middle * self._dpi - mask.height / 2)), mask)
        )
        self._legible &= set_up.legible

    def label(self, x: float, middle: float, text: str, width: float, suffix: str = "") -> None:
        """Users' text, cut short where it and the suffix would be over `width` inches."""
        text = shorten(text, LONGEST_LABEL)
        self._labels.append(text + suffix)
        while len(text) > 2:
            pixels = lettering(text + suffix, FONT_SIZE, False, self._dpi).mask.width
            if (room := width * self._dpi / pixels) >= 1:
                break
            text = shorten(text, max(int(len(text) * room), 2))
        self.text(x, middle, text + suffix)

    def line(self, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
        """Through some places, or a marker at each."""
        from matplotlib.lines import Line2D

        self._draw(Line2D(*np.atleast_1d(x, y), transform=self._inches, **style))

    def dots(self, places: np.ndarray, colours: np.ndarray, area: float) -> None:
        """Each of `area` square points."""
        from matplotlib.collections import CircleCollection

        where = {"offsets": places, "offset_transform": self._inches}
        self._draw(CircleCollection([area], facecolors=colours, linewidths=0, **where))

    def shapes(self, outlines: Sequence[Any], colours: Sequence[Any], **style: Any) -> None:
        from matplotlib.collections import PolyCollection

        style |= {"linewidths": 0, "transform": self._inches}
        self._draw(PolyCollection(outlines, facecolors=colours, **style))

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
            self.text(MARGIN + 0.2, self.top + LINE * (len(groups) + 0.5), note, MUTED)
        self.top += legend_height(colouring, with_noise)

    def image(self) -> "Image":
        from PIL import Image

        image = Image.fromarray(np.asarray(self._agg.buffer_rgba())).convert("RGB")
        for colour, corner, mask in self._texts:
            image.paste(colour, corner, mask)
        return image

    def chart(self, name: str) -> Chart:
        """The canvas must not be drawn on after this."""
        return Chart(name, self._title, meanwhile(self._png), tuple(self._labels), self._legible)

    def _png(self) -> bytes:
        self.image().save(png := BytesIO(), "PNG", compress_level=3)
        return png.getvalue()

    def _draw(self, artist: Any) -> None:
        artist.set_figure(self._figure)
        artist.draw(self._agg)


def legend_height(colouring: Colouring, with_noise: bool = False) -> float:
    noise = with_noise and any(group.label == NOISE for group in colouring.groups)
    return LINE * (len(colouring.listed) + noise + bool(colouring.unlisted)) + 0.1


@contextmanager
def drawing(title: str, height: float, dpi: int = DPI) -> Iterator[Canvas]:
    """A sheet with `height` inches under its title, whatever the user's matplotlibrc says."""
    from matplotlib import rc_context

    with rc_context(_style()):
        yield Canvas(title, height, dpi)


@cache
def _style() -> dict[Any, Any]:
    from matplotlib import rcParams, rcParamsDefault

    customised = {
        key: rcParamsDefault[key]
        for key in rcParamsDefault
        if key != "backend" and rcParams[key] != rcParamsDefault[key]
    }
    return customised | {"text.hinting": "none"}  # half the cost of text, and unseen at this size
