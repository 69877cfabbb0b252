"""Names pass on with ids, unless they quote a column that is now ignored or held back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.history.mentions import mention
from segmentation_pipeline.prediction.assigning import place
from segmentation_pipeline.prediction.segmentation import Assigner, Identity

NameSegments = Callable[[Customers, np.ndarray, Sequence[str], Mapping[int, str]], dict[int, str]]


@dataclass(frozen=True)
class Naming:
    name_segments: NameSegments
    customers: Customers
    assigner: Assigner
    banned: set[str]  # the levels and header words of those columns

    def __call__(self, ids: np.ndarray, inherited: Mapping[int, str]) -> Mapping[int, str]:
        """A name for each of the customers' `ids`."""
        usable = {segment: name for segment, name in inherited.items() if self._allows(name)}
        return self.name_segments(self.customers, ids, self.assigner.encoder.used, usable)

    def carried(
        self, segments: tuple[Identity, ...], before: Sequence[Identity]
    ) -> tuple[Identity, ...]:
        """With the names of the snapshot `before`, so that a renaming is alike in every month."""
        names = {each.id: each.name for each in segments}
        renamed = names | {e.id: e.name for e in before if e.id in names and self._allows(e.name)}
        names = renamed if len(set(renamed.values())) == len(names) else names
        segments = tuple(replace(each, name=names[each.id]) for each in segments)
        return segments if all(map(self._allows, names.values())) else self.renewed(segments)

    def renewed(self, segments: tuple[Identity, ...]) -> tuple[Identity, ...]:
        """With a new name for each whose own may no longer be used."""
        names = {each.id: each.name for each in segments}
        ids = np.array(list(names), np.int32)[place(self.assigner, self.customers).cluster]
        given = self(ids, names)
        usable = {s: n for s, n in names.items() if self._allows(n) and n not in given.values()}
        named = usable | dict(given)
        return tuple(replace(e, name=named.get(e.id, f"Segment {e.id}")) for e in segments)

    def _allows(self, name: str) -> bool:
        return not any(mention(name, words) for words in self.banned)
