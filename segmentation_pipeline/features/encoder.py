"""The fitted encoder: from customers to points, in each of the three spaces."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from segmentation_pipeline.customers import Customers, sample_rows
from segmentation_pipeline.features.categories import UNKNOWN, CategoryCoding
from segmentation_pipeline.features.imputation import Imputer
from segmentation_pipeline.features.numbers import NumberCoding
from segmentation_pipeline.features.points import Features, Points, Space
from segmentation_pipeline.parallel import chunks, thread_map

Result = TypeVar("Result")

SEARCH_ROWS = 10_000  # the sweeps see 100 members of a 1% segment; the rest only polish
# Plain one-hot columns. A balanced yes/no then has half a standardised number's variance, and a
# split on either gains about the same, since a cut removes only 64% of a normal's variance.
MISMATCH = 2.0


@dataclass(frozen=True)
class Encoded:
    """Some customers, encoded."""

    compact: Points  # numbers and codes, weighted to give Euclidean distances
    wild: np.ndarray  # whether each has a value that was pulled in to a fence
    known: np.ndarray  # the share of the columns' weight that did not have to be imputed


@dataclass(frozen=True)
class Encoder:
    numbers: tuple[NumberCoding, ...]
    categories: tuple[CategoryCoding, ...]
    imputer: Imputer | None  # without one, gaps stay
    notes: dict[str, str]  # by column: what is done with it, or why it is left out
    given: dict[str, float] = field(default_factory=dict)  # the weights that it was told to use

    @property
    def used(self) -> list[str]:
        return [number.name for number in self.numbers] + [c.name for c in self.categories]

    @property
    def sizes(self) -> list[int]:
        return [category.size for category in self.categories]

    def map_chunks(self, customers: Customers, work: Callable[[Encoded], Result]) -> list[Result]:
        """Encode all customers a chunk at a time, on all cores, and apply `work` to each."""
        encode = self._chunk_encoder(customers)
        return thread_map(lambda rows: work(encode(rows)), chunks(len(customers)))

    def encode(self, customers: Customers) -> Encoded:
        return self._chunk_encoder(customers)(slice(0, len(customers)))

    def project(self, compact: Points, space: Space) -> Points:
        if space == "mixed":
            return compact.weighted(1 / MISMATCH)
        matrix = compact.one_hot(self.sizes)
        if space == "cosine":
            matrix /= np.maximum(np.sqrt(np.square(matrix).sum(axis=0)), np.float32(1e-12))
        return Points.of_numbers(matrix)

    def features(self, customers: Customers, space: Space, seed: int) -> Features:
        """The customers to search on: all of a small table, or a seeded sample of a large one."""
        rows = sample_rows(len(customers), SEARCH_ROWS, seed)
        return self.lay_out(self.encode(customers.take(rows)).compact, space, rows, len(customers))

    def lay_out(self, compact: Points, space: Space, rows: np.ndarray, population: int) -> Features:
        points = self.project(compact, space)
        return Features(space, population, rows, points, compact, points.principal())

    def counted_once(self, customers: Customers) -> Customers:
        """With each level that repeats another column's fact merged as it is for clustering."""
        values = customers.values.copy(deep=False)
        for category in self.categories:
            values[category.name] = category.merged(values[category.name])
        return replace(customers, values=values)

    def _chunk_encoder(self, customers: Customers) -> Callable[[slice], Encoded]:
        values = customers.values
        measured = [customers.amounts(number.name) for number in self.numbers]
        labelled = [values[category.name].array for category in self.categories]
        lookups = [c.lookup(v.categories) for c, v in zip(self.categories, labelled, strict=True)]
        weights = np.array([MISMATCH * c.weight for c in self.categories], np.float32)
        shares = np.array([n.weight for n in self.numbers] + [*weights / MISMATCH], np.float32)
        shares /= shares.sum()

        def encode(rows: slice) -> Encoded:
            count = rows.stop - rows.start
            numbers = np.empty((len(measured), count), np.float32)
            codes = np.empty((len(labelled), count), np.uint8)
            wild = np.zeros(count, bool)
            for column, number in enumerate(self.numbers):
                numbers[column], beyond = number.encode(measured[column][rows])
                wild |= beyond
            for column, lookup in enumerate(lookups):
                codes[column] = lookup[labelled[column].codes[rows]]
            points = Points(numbers, codes, weights)
            guessed = np.zeros(count, np.float32)
            for share, gaps in zip(shares, [*np.isnan(numbers), *(codes == UNKNOWN)], strict=True):
                guessed += share * gaps
            if self.imputer:
                self.imputer.fill(points)
            return Encoded(points, wild, np.maximum(1 - guessed, 0))

        return encode
