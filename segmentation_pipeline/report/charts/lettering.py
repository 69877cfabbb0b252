"""Text as pictures. Setting it is most of a chart's cost, and charts share most of their words."""

import warnings
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image

# Tried in turn for the scripts that matplotlib's own font lacks.
FALLBACK_FONTS = (
    "Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Zen Hei", "Droid Sans Fallback",
    "Arial Unicode MS", "Hiragino Sans", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic",
    "Noto Sans Devanagari", "Noto Sans Thai",
)  # fmt: skip
WIDEST_LETTER = 2  # in ems


@dataclass(frozen=True)
class Lettering:
    mask: "Image"  # as wide as its ink, with the middle of a digit half way down
    legible: bool  # False where no font on this machine has some of its letters


@lru_cache(maxsize=1024)
def lettering(text: str, points: float, bold: bool, dpi: int) -> Lettering:
    """On one line, and never as markup: a pair of $ signs is money."""
    from matplotlib.backends.backend_agg import RendererAgg
    from matplotlib.font_manager import FontProperties
    from PIL import Image

    em = round(points * dpi / 72)
    renderer = RendererAgg(em * (WIDEST_LETTER * len(text) + 2), 2 * em, dpi)
    font = FontProperties(family=_families(), size=points, weight="bold" if bold else "normal")
    with warnings.catch_warnings(action="ignore"):  # of missing letters
        renderer.draw_text(renderer.new_gc(), em, round(1.36 * em), text, font, 0)
    ink = np.asarray(renderer.buffer_rgba())[:, :, 3]
    inked = np.flatnonzero(ink.any(axis=0))
    mask = ink[:, inked[0] : inked[-1] + 1] if len(inked) else ink[:, :1]
    return Lettering(Image.fromarray(mask.copy()), all(map(_has_glyph, text)))


@cache
def _has_glyph(letter: str) -> bool:
    from matplotlib.font_manager import FontProperties, findfont, get_font

    fonts = (get_font(findfont(FontProperties(family=name))) for name in _families())
    return letter.isascii() or any(font.get_char_index(ord(letter)) for font in fonts)


@cache
def _families() -> list[str]:
    from matplotlib.font_manager import fontManager

    installed = set(fontManager.get_font_names())
    return ["DejaVu Sans", *(font for font in FALLBACK_FONTS if font in installed)]
