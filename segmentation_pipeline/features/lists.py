"""The flags of a list of tags, which together count as one column."""

from dataclasses import replace

import numpy as np

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.features.categories import CategoryCoding
from segmentation_pipeline.features.encoder import MISMATCH


def _flags(names: list[str], sample: Customers) -> list[tuple[list[int], np.ndarray]]:
    """For each list, its flags' positions among `names`, and who has each: (flags, rows)."""
    owners = {column.name: column.tag_of for column in sample.columns}
    found = []
    for owner in sorted({owner for name in names if (owner := owners[name])}):
        own = [at for at, name in enumerate(names) if owners[name] == owner]
        found.append((own, np.array([sample.values[names[at]] == "yes" for at in own], float)))
    return found


def siblings(names: list[str], sample: Customers) -> np.ndarray:
    """[a, b]: 1 for two tags of a list that come together, -1 for other such tags, and else 0."""
    signs = np.zeros((len(names), len(names)))
    for own, has in _flags(names, sample):
        signs[np.ix_(own, own)] = np.where(np.cov(has) > 0, 1, -1)
    return signs


def counted_as_one(categories: list[CategoryCoding], sample: Customers) -> list[CategoryCoding]:
    """In no direction does a list vary more than one standardised number does.

    This is the weighting of multiple factor analysis (Escofier and Pagès).
    """
    weighted = list(categories)
    for own, has in _flags([category.name for category in categories], sample):
        scales = np.sqrt([MISMATCH * categories[at].weight for at in own])
        widest = np.linalg.eigvalsh(np.atleast_2d(np.cov(has * scales[:, None])))[-1]
        for at in own:
            weighted[at] = replace(weighted[at], weight=weighted[at].weight / max(float(widest), 1))
    return weighted
