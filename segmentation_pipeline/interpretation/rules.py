"""One SQL predicate for each segment, which runs unchanged in DuckDB and SQLite."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import combinations

import numpy as np
import pandas as pd

from segmentation_pipeline.associations import ratio
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.interpretation.bins import Bins, bin_columns
from segmentation_pipeline.interpretation.groups import FOLDS, draw_sample
from segmentation_pipeline.interpretation.tree import AGREEMENT, Leaf, smallest_tree
from segmentation_pipeline.storage.files import conform
from segmentation_pipeline.storage.schemas import CUSTOMERS

RULE_ROWS = 30_000  # a third is held out, which measures agreement to about 0.3 points
SLACK = 0.03  # rules are pruned to the very limit, and chance alone takes them this far under it
RULE_COLUMNS = ["segment_id", "rule_sql", "rule_precision", "rule_recall"]
EVERYONE, NOBODY = "1 = 1", "1 = 0"

Box = dict[int, np.ndarray]  # for each column that is tested, the bins that pass


def segment_rules(
    customers: Customers,
    segment_ids: np.ndarray,
    used: Iterable[str],
    seed: int,
    inherited: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """`segment_id`, `rule_sql`, `rule_precision` and `rule_recall`.

    Any row of the `customers` table matches exactly one rule. A figure is NaN where no held-out
    customer bears on it, as for a segment of one or two. The `inherited` rules of the same model
    stay while they agree with it about as well as new ones are made to.
    """
    import duckdb

    sample = draw_sample(segment_ids, RULE_ROWS, seed)
    drawn, groups = customers.take(sample.rows), sample.groups
    held_out = groups.folds(seed) == FOLDS - 1
    judged, weights = drawn.take(np.flatnonzero(held_out)), sample.weights[held_out]
    truth = groups.ids[groups.index[held_out]]

    def measured(ids: np.ndarray, rules: list[str]) -> tuple[pd.DataFrame, float]:
        """With the share of customers whom they place rightly."""
        selected, members = _run(rules, judged), truth == ids[:, None]
        hits = (selected & members) @ weights
        figures = ratio(hits, selected @ weights), ratio(hits, members @ weights)
        table = pd.DataFrame(dict(zip(RULE_COLUMNS, (ids, rules, *figures), strict=True)))
        return table, float(ratio(hits.sum(), weights.sum()))

    old, agreement = None, 0.0
    if inherited is not None:
        with suppress(duckdb.Error):  # a column has changed its type
            old, agreement = measured(
                inherited["segment_id"].to_numpy(), inherited["rule_sql"].tolist()
            )
            if (old["rule_recall"] < inherited["rule_recall"] / 2).any():  # a small segment's
                old = None
    if old is not None and agreement >= AGREEMENT - SLACK:
        return old
    columns = bin_columns(drawn, list(used), groups, ~held_out)
    leaves = smallest_tree(columns, sample, ~held_out)
    rules = [_sql(_boxes(leaves, group, columns), columns) for group in range(len(groups))]
    new, reached = measured(groups.ids, rules)
    return old if old is not None and agreement >= reached - SLACK else new


def _boxes(leaves: list[Leaf], group: int, columns: list[Bins]) -> list[Box]:
    """A segment's leaves in as few tests as we can find, selecting exactly the same rows."""
    foreign = [_box(leaf.path) for leaf in leaves if leaf.group != group]
    boxes = [_widened(leaf, foreign) for leaf in leaves if leaf.group == group]
    while joined := _join_two(boxes, columns):
        boxes = joined
    return boxes


def _box(path: Iterable[tuple[int, np.ndarray]]) -> Box:
    box: Box = {}
    for column, chosen in path:
        box[column] = box.get(column, chosen) & chosen
    return box


def _widened(leaf: Leaf, foreign: list[Box]) -> Box:
    """The leaf without each test that keeps out nothing but its own segment's other leaves."""
    tests = dict(enumerate(leaf.path))
    for step in list(tests):
        wider = _box(test for other, test in tests.items() if other != step)
        if all(_disjoint(wider, box) for box in foreign):
            del tests[step]
    return _box(tests.values())


def _disjoint(one: Box, other: Box) -> bool:
    return any(not (one[column] & other[column]).any() for column in one.keys() & other.keys())


def _contains(outer: Box, inner: Box) -> bool:
    return all(column in inner and (outer[column] >= inner[column]).all() for column in outer)


def _join_two(boxes: list[Box], columns: list[Bins]) -> list[Box] | None:
    for (i, one), (j, other) in combinations(enumerate(boxes), 2):
        if (union := _union(one, other, columns)) is not None:
            return [*boxes[:i], union, *boxes[i + 1 : j], *boxes[j + 1 :]]
    return None


def _union(one: Box, other: Box, columns: list[Bins]) -> Box | None:
    """The box that selects what either does, where there is one."""
    for outer, inner in (one, other), (other, one):
        if _contains(outer, inner):
            return outer
    if one.keys() != other.keys():
        return None
    column, *further = [column for column in one if (one[column] != other[column]).any()]
    chosen = one[column] | other[column]
    has_gap = (np.diff(np.flatnonzero(chosen[:-1])) > 1).any()
    if further or (columns[column].ordered and has_gap):
        return None
    return {column: bins for column, bins in (one | {column: chosen}).items() if not bins.all()}


def _sql(boxes: list[Box], columns: list[Bins]) -> str:
    return _either([[columns[c].sql(chosen) for c, chosen in box.items()] for box in boxes])


def _either(clauses: list[list[str]]) -> str:
    """Any of the lists of tests, safe beside AND. A test that several share is stated once."""
    if not clauses or not all(clauses):
        return EVERYONE if clauses else NOBODY
    terms, single = [], {test for clause in clauses for test in clause}
    while clauses:
        tests = [test for clause in clauses for test in clause]
        shared = max(tests, key=tests.count)
        rest = _either(
            [[t for t in clause if t != shared] for clause in clauses if shared in clause]
        )
        terms.append(shared if rest == EVERYONE else f"{shared} AND {rest}")
        clauses = [clause for clause in clauses if shared not in clause]
    if len(terms) == 1:
        return terms[0]
    return "(" + " OR ".join(term if term in single else f"({term})" for term in terms) + ")"


def _run(rules: list[str], customers: Customers) -> np.ndarray:
    """(rules, customers): whom DuckDB selects with each rule."""
    import duckdb

    table = conform(customers.to_table(), CUSTOMERS)
    tests = ", ".join(f"coalesce({rule}, false) AS rule_{i}" for i, rule in enumerate(rules))
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("customers", table)
        selected = database.execute(f"SELECT {tests} FROM customers").fetchnumpy()
    return np.array(list(selected.values()), dtype=bool)
