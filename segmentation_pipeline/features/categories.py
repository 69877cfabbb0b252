"""Codes for one column of categories."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from segmentation_pipeline.spelling import find_level, level_keys

UNKNOWN = 255  # a gap, until the encoder fills it
RARE_SHARE = 0.005  # rarer levels cannot define even the smallest segment
MOST_LEVELS = 30  # bounds the width of the one-hot matrix
TELLING_GAPS = 0.25  # when this many cells are blank, the blank is an answer in itself


@dataclass(frozen=True)
class CategoryCoding:
    """Codes count from 0 by falling frequency, so they do not depend on spelling."""

    name: str
    codes: dict[str, int]  # by `level_keys`
    size: int
    other: int = UNKNOWN  # the code of rare and unseen levels
    blank: int = UNKNOWN
    weight: float = 1.0  # multiplies the cost of a mismatch

    def lookup(self, levels: pd.Index) -> np.ndarray:
        """Our code for each of a Categorical's own codes; the last entry serves its -1."""
        known = [find_level(self.codes, level, self.other) for level in levels.tolist()]
        return np.array([*known, self.blank], np.uint8)

    def merged(self, values: pd.Series) -> pd.Series:
        """`values` with named levels that share a code under the commonest of them."""
        if len(set(self.codes.values())) == len(self.codes):
            return values
        first = {code: key for key, code in reversed(self.codes.items())}
        levels = values.cat.categories.tolist()
        spelling = dict(zip(level_keys(levels), levels, strict=True))
        renamed = {
            level: spelling.get(first[self.codes[key]], level) if key in self.codes else level
            for key, level in spelling.items()
        }
        return values.map(renamed).astype("category")


def fit_category(name: str, values: pd.Series) -> CategoryCoding:
    seen, levels = pd.factorize(values)  # in order of first appearance, which breaks ties
    counts = np.bincount(seen[seen >= 0])
    ranked = np.argsort(-counts, kind="stable")
    common = ranked[counts[ranked] >= RARE_SHARE * len(values)][:MOST_LEVELS]
    keys = level_keys(levels.tolist())
    codes = {keys[level]: code for code, level in enumerate(common)}
    size, other, blank = len(common), UNKNOWN, UNKNOWN
    if len(common) < len(ranked):
        other, size = size, size + 1
    gaps = np.mean(seen < 0)
    if gaps >= TELLING_GAPS or (gaps and len(ranked) == 1):  # a lone level is a tick box
        blank, size = size, size + 1
    return CategoryCoding(name, codes, size, other, blank)
