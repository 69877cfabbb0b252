"""Many starts of Lloyd's algorithm, one to a thread, and the polish of the best on all rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from segmentation_pipeline.clustering.distances import nearest_centre
from segmentation_pipeline.clustering.lloyd import (
    Tally,
    assign,
    iterate,
    plus_plus,
    recentre,
    total,
    weigh,
)
from segmentation_pipeline.clustering.starts import classic_start
from segmentation_pipeline.customers import sample_rows
from segmentation_pipeline.features.points import Points
from segmentation_pipeline.parallel import thread_map

MAX_ROUNDS = 300
NEARLY_SETTLED = 0.005  # share of rows still moving at which starts can already be ranked
FINALISTS, STARTS_PER_FINALIST = 2, 20  # the best starts are then run to the end
SWAPS, STARTS_PER_SWAP_ROUND = 16, 50  # only for those who ask for many starts
SCOUT_ROWS = 16_000  # on larger inputs, starts are ranked on a sample of this size
FOLD_ROWS, ROWS_PER_CENTRE = 1_500, 100  # each start finds its way on one fold of those rows
POLISH_GAIN = 2e-5  # a pass over all rows that gains less than this share of the cost is the last
POLISH_PASSES = 12


@dataclass(frozen=True)
class Run:
    centres: Points
    labels: np.ndarray
    costs: list[float]  # at the end and, if the run is traced, before each round on all rows
    rounds: int

    @property
    def cost(self) -> float:
        return self.costs[-1]


def level_offsets(*parts: Points) -> np.ndarray:
    sizes = np.max([part.sizes for part in parts], axis=0)
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def run_from(
    points: Points,
    centres: Points,
    rounds: int = MAX_ROUNDS,
    settled: int = 0,
    offsets: np.ndarray | None = None,
    row_weights: np.ndarray | None = None,
    traced: bool = False,
) -> Run:
    centres = Points(centres.numbers.copy(), centres.codes.copy(), points.weights)
    offsets = level_offsets(points) if offsets is None else offsets
    labels = np.full(len(points), -1, np.int32)
    tally = Tally.empty(len(points.numbers), offsets, len(centres), row_weights is not None)
    costs, done = iterate(
        points.arrays, centres.arrays, labels, tally, rounds, settled, row_weights, traced
    )
    return Run(centres, labels, costs, done)


def best_of_starts(
    points: Points,
    k: int,
    inits: Sequence[str],
    seed: int,
    rounds: int = MAX_ROUNDS,
    threads: int | None = None,
    row_weights: np.ndarray | None = None,
    traced: bool = False,
) -> Run:
    """The cheapest of one run for each of `inits`. Every start has its own random numbers."""
    offsets = level_offsets(points)
    run_on_all = partial(run_from, points, offsets=offsets, row_weights=row_weights, traced=traced)
    random = np.random.default_rng([seed, k])
    draws = random.random((len(inits), k, 2 + int(np.log(k))))

    def part(rows: np.ndarray) -> tuple[Points, np.ndarray | None]:
        return points.take(rows), None if row_weights is None else row_weights[rows]

    is_large = len(points) > 2 * SCOUT_ROWS and ROWS_PER_CENTRE * k < SCOUT_ROWS
    sample = sample_rows(len(points), SCOUT_ROWS if is_large else len(points), seed)
    scouted, scouted_weights = part(sample) if is_large else (points, row_weights)
    count = len(scouted) // max(FOLD_ROWS, ROWS_PER_CENTRE * k) if len(inits) > FINALISTS else 1
    folds = [(scouted, scouted_weights)]
    if count > 1:
        drawn = np.array_split(random.permutation(sample), count)[: len(inits)]
        folds = list(map(part, drawn))

    def scout(start: int) -> tuple[list[float], Points, int]:
        fold, weights = folds[start % len(folds)]
        if inits[start] == "k-means++" or not len(points.codes):
            rows = plus_plus(fold.arrays, draws[start], weights)
        else:
            rows = classic_start(fold, k, inits[start], int(draws[start, 0, 0] * 2**31))
        settled = int(NEARLY_SETTLED * len(fold))
        run = run_from(fold, fold.take(rows), rounds, settled, offsets, weights, traced)
        if fold is scouted:
            return run.costs, run.centres, run.rounds
        _, costs = nearest_centre(scouted, run.centres)  # the same rows judge every fold's start
        weigh(costs, scouted_weights)
        return [total(costs)], run.centres, 0

    def finish(start: tuple[list[float], Points, int]) -> Run:
        costs, centres, used = start
        run = run_on_all(centres, max(rounds - used, 0))
        earlier = costs[:-1] if scouted is points else []
        return replace(run, costs=earlier + run.costs, rounds=min(run.rounds + used, rounds))

    ranked = sorted(thread_map(scout, range(len(inits)), threads), key=lambda start: start[0][-1])
    finalists = ranked[: max(FINALISTS, len(inits) // STARTS_PER_FINALIST)]
    best = min(thread_map(finish, finalists, threads), key=lambda run: run.cost)
    for turn in range(len(inits) // STARTS_PER_SWAP_ROUND):
        random = np.random.default_rng([seed, k, turn])
        best = _swap_round(points, best, run_on_all, random, threads)
    return best


def _swap_round(
    points: Points,
    best: Run,
    run_on_all: Callable[[Points], Run],
    random: np.random.Generator,
    threads: int | None,
) -> Run:
    """Restart from the best run with one centre moved to a random row, and keep any gain.

    Modes stick in many shallow optima, which fresh starts alone seldom get past.
    """
    centres = [best.centres.take(np.arange(len(best.centres))) for _ in range(SWAPS)]
    for each in centres:
        centre, row = random.integers([len(each), len(points)])
        each.numbers[:, centre], each.codes[:, centre] = (
            points.numbers[:, row],
            points.codes[:, row],
        )
    runs = thread_map(run_on_all, centres, threads)
    return min([best, *runs], key=lambda run: run.cost)


def polish(centres: Points, parts: Sequence[Points], view: Callable[[Points], Points]) -> Points:
    """Lloyd's passes over rows that are held in `parts` and laid out by `view` one at a time."""
    centres = Points(centres.numbers.copy(), centres.codes.copy(), centres.weights)
    offsets = level_offsets(*parts)[: len(centres.codes) + 1]

    def count(part: Points) -> tuple[float, Tally]:
        points = view(part)
        tally = Tally.empty(len(points.numbers), offsets, len(centres))
        labels, costs = np.full(len(points), -1, np.int32), np.empty(len(points), np.float32)
        assign(points.arrays, centres.arrays, labels, costs, tally, None)
        return total(costs), tally

    before = np.inf
    for _ in range(POLISH_PASSES):
        costs, tallies = zip(*thread_map(count, parts), strict=True)
        sizes, sums, counts = (np.sum([t[field] for t in tallies], axis=0) for field in range(3))
        recentre(centres.arrays, Tally(sizes, sums, counts, offsets))
        if before - sum(costs) <= POLISH_GAIN * sum(costs):
            break
        before = sum(costs)
    return centres
