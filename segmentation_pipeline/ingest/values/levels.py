"""A column as a category: one level for all the spellings of an answer."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from segmentation_pipeline.ingest.cells import MISSING, Cells, distinct
from segmentation_pipeline.spelling import level_key, level_keys

EMAIL = r"[^@\s]@[^@\s]+\.[^@\s\d]{2}"
PHONE = (
    r"^'?(?:\+\d{1,3}[ .(-]+\d[\d ().-]{6,}|(?:1[ .-])?\(?\d{3}(?:\) ?|[.-])\d{3}[.-]\d{4}\b.*)$"
)
MOST_SPELLINGS = 200
_CODE = re.compile(r"[A-Z]{2,5}")
_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")
_CONTACT = re.compile(f"{EMAIL}|{PHONE}")
_INFINITE = ("inf", "-inf", "+inf", "infinity", "-infinity")


@dataclass(frozen=True)
class Levels:
    values: pd.Categorical
    unreadable: int
    na_is_level: bool
    spellings: dict[str, str]


def read_levels(cells: Cells, na_is_level: bool | None = None) -> Levels:
    """Infinities and stray contact details are unreadable, so they never become a level."""
    found = distinct(cells)
    written = found.texts.to_pylist()
    texts = list(map(_spelling, written))
    keys = [level_key(unicodedata.normalize("NFKC", text)) for text in texts]
    answers = [key for key, n in zip(keys, found.counts, strict=True) if n and key not in MISSING]
    merged = dict(zip(answers, level_keys(answers), strict=True))
    keys = [merged.get(key, key) for key in keys]
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    unreadable = 0
    for text, key, count in zip(texts, keys, found.counts.tolist(), strict=True):
        if key in _INFINITE or _CONTACT.search(text):
            unreadable += count
        elif count:
            spellings[key][text] += count
    names = {
        key: min(counts, key=lambda text: (-counts[text], text))
        for key, counts in spellings.items()
    }
    levels = {key: name for key, name in names.items() if key not in MISSING}
    if na_is_level is None:
        na_is_level = names.get("na", "NA") == "NA" and _are_codes(levels)
    if na_is_level and "na" in names:
        levels["na"] = "NA"
    order = sorted(levels, key=levels.__getitem__)
    position = {key: at for at, key in enumerate(order)}
    codes = np.array([position.get(key, -1) for key in keys], np.min_scalar_type(-len(order) - 1))
    categories = pd.Index([levels[key] for key in order], dtype="str")
    values = pd.Categorical.from_codes(codes[found.codes], categories, validate=False)
    unusual = {
        raw: level
        for raw, key in zip(written, keys, strict=True)
        if raw and key in names
        if raw.encode().lower() != (level := levels.get(key, "")).encode().lower()
        or not (raw[0].isalnum() and raw[-1].isalnum())
    }
    return Levels(values, unreadable, na_is_level, dict(sorted(unusual.items())[:MOST_SPELLINGS]))


def _spelling(text: str) -> str:
    if whole := _WHOLE.fullmatch(text):
        return whole[1]
    return " ".join(unicodedata.normalize("NFC", text.replace("\0", "")).split())


def _are_codes(levels: dict[str, str]) -> bool:
    """Among codes such as EU and APAC, NA is North America or Namibia. Among YES and NO, not."""
    codes = [name for name in levels.values() if _CODE.fullmatch(name)]
    return len(codes) > len(levels) / 2 and not {"0", "1"} <= set(levels)
