"""The smallest decision tree that we can find to reproduce the segments."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from segmentation_pipeline.associations import ratio
from segmentation_pipeline.interpretation.bins import Bins
from segmentation_pipeline.interpretation.groups import Groups, SegmentSample
from segmentation_pipeline.interpretation.splits import Split, ranked_splits

AGREEMENT = 0.905  # nine customers in ten, with a margin
SAMPLING_MARGIN = 0.01  # three standard errors of an agreement measured on 10,000 customers
SHORTFALL = 0.02  # the agreement given up for shorter rules where the aim is out of reach
MAX_LEAVES = 64  # about five for each of a dozen segments
OVERGROWTH = 2  # a weak split can open the way to a strong one, so grow past the aim and prune
ROOTS = 3  # the best first split need not lead to the smallest tree
RECALL = 0.6  # agreement alone would let a small segment go without a rule
RECALL_KEPT = 0.8  # of the recall that a segment reached, where it cannot have `RECALL`
EXTRA_SPLITS = 6  # spent on each segment that is still short of `RECALL`


@dataclass(frozen=True)
class Leaf:
    group: int
    path: tuple[tuple[int, np.ndarray], ...]  # each test's column and the bins that pass it


@dataclass(eq=False)
class _Node:
    rows: np.ndarray
    group: int  # the commonest segment among its training rows
    customers: np.ndarray  # (groups,) how many of each segment it holds
    splits: list[Split]  # best first; the one that was made, once it has children
    children: tuple["_Node", ...] = ()

    def walk(self) -> Iterator["_Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def tips(self) -> list["_Node"]:
        return [node for node in self.walk() if not node.children]

    def hits_alone(self) -> np.ndarray:
        """(groups,) the customers of each segment that it would get right as a leaf."""
        return self.customers * (np.arange(len(self.customers)) == self.group)

    def hits(self) -> np.ndarray:
        return np.sum([tip.hits_alone() for tip in self.tips()], axis=0)

    def leaves(self, path: tuple[tuple[int, np.ndarray], ...] = ()) -> list[Leaf]:
        if not self.children:
            return [Leaf(self.group, path)]
        split, (first, second) = self.splits[0], self.children
        return [
            *first.leaves((*path, (split.column, split.chosen))),
            *second.leaves((*path, (split.column, ~split.chosen))),
        ]


def smallest_tree(columns: list[Bins], sample: SegmentSample, training: np.ndarray) -> list[Leaf]:
    """Leaves that cover every possible row once. Only `training` rows choose splits and labels."""
    grower = _Grower(columns, sample, training)
    everyone = np.arange(len(training))
    openings = grower.node(everyone).splits[:ROOTS]
    best = grower.tree(everyone, openings[:1], MAX_LEAVES)
    for opening in openings[1:]:
        if best.hits().sum() < grower.aim or len(best.tips()) <= len(sample.groups):
            break
        rival = grower.tree(everyone, [opening], min(OVERGROWTH * len(best.tips()), MAX_LEAVES))
        best = min(best, rival, key=grower.cost)
    return best.leaves()


class _Grower:
    def __init__(self, columns: list[Bins], sample: SegmentSample, training: np.ndarray) -> None:
        self.columns, self.training = columns, training
        self.index, self.population = sample.groups.index, sample.population
        self.training_weights = self.population / self._tally(training)
        # A segment that is here in full is counted exactly. Any other is estimated from its
        # held-out rows, on which the tree has no advantage.
        whole = sample.groups.sizes == self.population
        self.counted = whole[self.index] | ~training
        self.counted_weights = np.nan_to_num(ratio(self.population, self._tally(self.counted)))
        self.aim = (AGREEMENT + SAMPLING_MARGIN * (not whole.all())) * self.population.sum()

    def _tally(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self.index[rows], minlength=len(self.population))

    def node(self, rows: np.ndarray, splits: list[Split] | None = None) -> _Node:
        learnt = rows[self.training[rows]]
        if splits is None:
            groups = Groups.of(self.index[learnt])
            splits = ranked_splits(self.columns, learnt, groups, self.training_weights[groups.ids])
        group = int((self._tally(learnt) * self.training_weights).argmax())
        customers = self._tally(rows[self.counted[rows]]) * self.counted_weights
        return _Node(rows, group, customers, splits)

    def tree(self, rows: np.ndarray, opening: list[Split], most_leaves: int) -> _Node:
        root = self.node(rows, opening)
        while len(tips := root.tips()) < most_leaves and any(tip.splits for tip in tips):
            if root.hits().sum() >= self.aim:
                most_leaves = min(most_leaves, OVERGROWTH * len(tips))
            self._divide(max(tips, key=lambda tip: tip.splits[0].gain if tip.splits else 0))
        for group in range(len(self.population)):
            self._single_out(root, group)
        self._prune(root)
        return root

    def cost(self, root: _Node) -> tuple[bool, int, int, float]:
        hits = root.hits()
        neglected = int((hits < RECALL * self.population).sum())
        return hits.sum() < self.aim, neglected, len(root.tips()), -hits.sum()

    def _divide(self, node: _Node) -> None:
        split = node.splits[0]
        first = split.chosen[self.columns[split.column].codes[node.rows]]
        node.children = (self.node(node.rows[first]), self.node(node.rows[~first]))

    def _single_out(self, root: _Node, group: int) -> None:
        """Divides the leaves that swallow a segment, weighing it as much as all the others."""
        for _ in range(EXTRA_SPLITS):
            hosts = [tip for tip in root.tips() if tip.group != group]
            if not hosts or root.hits()[group] >= RECALL * self.population[group]:
                return
            host = max(hosts, key=lambda tip: tip.customers[group])
            learnt = host.rows[self.training[host.rows]]
            sides = Groups.of(self.index[learnt] == group)
            splits = ranked_splits(self.columns, learnt, sides, len(learnt) / sides.sizes)
            if not splits:
                return
            host.splits = splits
            self._divide(host)

    def _prune(self, root: _Node) -> None:
        """Folds up the branch that loses least for each leaf saved, while the aims still hold."""
        hits = root.hits()
        aim = self.aim
        if hits.sum() < aim:
            aim = hits.sum() - SHORTFALL * self.population.sum()
        floors = np.minimum(RECALL * self.population, RECALL_KEPT * hits)
        while True:
            options = []
            for node in root.walk():
                after = hits - node.hits() + node.hits_alone()
                if node.children and after.sum() >= aim and (after >= floors - 1e-6).all():
                    options.append(((hits - after).sum() / (len(node.tips()) - 1), node))
            if not options:
                return
            min(options, key=lambda option: option[0])[1].children = ()
            hits = root.hits()
