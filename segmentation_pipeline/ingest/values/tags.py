"""Cells that hold lists, such as "toys, school" or ["a", "b"]."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from segmentation_pipeline.spelling import level_key

COMMON_SHARE, COMMON_ROWS = 0.02, 3  # a rarer tag defines no segment, and may be a remark
MOST_TAGS = 30
SEVERAL = 0.1  # of the filled cells hold more than one tag
LONGEST_WORDS = 6  # a tag is a few words; clauses between commas are prose
SEPARATORS = ",;|\n\uff0c\u3001\uff1b\u250b"
_SEPARATOR = re.compile(f"[{SEPARATORS}]")
WRAPPING = " \t\"'[]{}"
FLAG_LEVELS = pd.Index(["no", "yes"], dtype="str")


def split_tags(cell: str) -> list[str]:
    return [tag for piece in _SEPARATOR.split(cell) if (tag := piece.strip(WRAPPING))]


def holds_lists(counts: Mapping[str, int], named_so: bool) -> bool:
    """For cells with these counts. In "Leeds, UK" each part keeps its place, and a tag does not."""
    lists = {cell: [level_key(tag) for tag in split_tags(cell)] for cell in counts}
    filled, seen = sum(counts.values()), _tag_counts(counts)
    several = sum(counts[cell] for cell, tags in lists.items() if len(tags) > 1)
    if several < (1 if named_so else SEVERAL * filled) or not several:
        return False
    common = {key for key, spellings in seen.items() if _is_common(spellings.total(), filled)}
    worded = [
        key for key in common if re.search(r"[^\W\d]", key) and len(key.split()) <= LONGEST_WORDS
    ]
    covered = sum(seen[key].total() for key in worded) / sum(each.total() for each in seen.values())
    # A tag stands last in one list and not in another, or alone as well as in company.
    last = {tags[-1] for tags in lists.values() if tags}
    moves = last & {tag for tags in lists.values() for tag in tags[:-1]}
    return (
        len(worded) > 1 and covered >= 0.5 and (named_so or len(moves & common) >= len(worded) / 3)
    )


def common_tags(counts: Mapping[str, int], rows: int) -> tuple[str, ...]:
    """Each under its commonest spelling."""
    ranked = sorted(_tag_counts(counts).values(), key=lambda each: (-each.total(), min(each)))
    common = [each for each in ranked[:MOST_TAGS] if _is_common(each.total(), rows)]
    return tuple(sorted(min(each, key=lambda text: (-each[text], text)) for each in common))


def tag_flags(values: pd.Series, tags: Sequence[str]) -> list[pd.Series]:
    """For each tag, who has it. An empty cell is an empty list."""
    place = {level_key(tag): at for at, tag in enumerate(tags)}
    has = np.zeros((len(tags) + 1, len(values.cat.categories) + 1), np.int8)
    for code, cell in enumerate(values.cat.categories.tolist()):
        has[[place.get(level_key(tag), -1) for tag in split_tags(cell)], code] = 1
    codes = values.array.codes
    return [pd.Series(pd.Categorical.from_codes(row[codes], FLAG_LEVELS)) for row in has[:-1]]


def _is_common(count: int, rows: int) -> bool:
    return count >= max(COMMON_SHARE * rows, COMMON_ROWS)


def _tag_counts(counts: Mapping[str, int]) -> dict[str, Counter[str]]:
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for cell, count in counts.items():
        for tag in dict.fromkeys(split_tags(cell)):
            found[level_key(tag)][tag] += count
    return found
