"""Scaling for one column of numbers. With `auto`, neither its unit nor a shift has any effect."""

from dataclasses import dataclass

import numpy as np

TAIL_SHARE = 0.02  # the values beyond these quantiles have no say in where the fences stand
TAIL_ROWS = 6  # in a small table, a handful of wild values is more than that share
FENCE = 0.5  # in core ranges: four standard deviations from the mean of a normal column
WIDEST = 6.0  # standard deviations; caps a column that is constant but for a few values
# A column is left straight below the first skewness and bent in full from the second. A single
# threshold would bend it in one sample and not in the next.
SLIGHTLY_SKEWED, SKEWED = 0.6, 1.0
CLOSE_FIT = 3.0  # bends whose log-likelihoods differ by about this much are averaged
EMPTY = 0.2  # of the range; no tail has a stretch this long without a value
FEW_VALUES = 8  # a rating or a small count has no tail to tame
NO_RANGE = 1e-100  # the squares of much smaller differences round to 0
NEARLY_STRAIGHT = 2.0  # a bend, in ranges of the column
_QUANTILES, _GROUPS, _ROUNDS, _BENDS = 200, 4, 20, 12


@dataclass(frozen=True)
class NumberCoding:
    """z = (clip(asinh((x - pivot) / bend), low, high) - centre) / scale; no bend, no asinh."""

    name: str
    centre: float = 0.0
    scale: float = 1.0
    pivot: float = 0.0
    bend: float | None = None
    fences: tuple[float, float] | None = None
    weight: float = 1.0  # multiplies squared differences

    def encode(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scaled values, NaN where missing, and which of them were wild."""
        tamed = _tame(values, self.pivot, self.bend)
        low, high = self.fences or (-np.inf, np.inf)
        scaled = (np.clip(tamed, low, high) - self.centre) * (np.sqrt(self.weight) / self.scale)
        return scaled, (tamed < low) | (tamed > high)


def fit_number(name: str, values: np.ndarray, method: str) -> NumberCoding:
    """The coding for a column with at least two different values."""
    values = values[~np.isnan(values)]
    if method == "none":
        return NumberCoding(name)
    if method == "minmax":
        return NumberCoding(name, float(values.min()), float(np.ptp(values)))
    if method == "standard":
        return NumberCoding(name, float(values.mean()), float(values.std()))

    tail = max(int(TAIL_SHARE * len(values)), min(TAIL_ROWS, len(values) // 15))
    core = np.sort(values)[tail : len(values) - tail]
    pivot, bend = _choose_bend(core)
    tamed = _tame(values, pivot, bend)
    low, high = _tame(core[[0, -1]], pivot, bend)
    if high - low > NO_RANGE:
        low, high = low - FENCE * (high - low), high + FENCE * (high - low)
        # The slack keeps a whole number that lies on a fence inside it in every unit.
        low, high = low - 1e-9 * (high - low), high + 1e-9 * (high - low)
        tamed = tamed[(tamed >= low) & (tamed <= high)]
        scale = tamed.std()
    else:
        apart = np.abs(tamed - low)
        reach = np.median(apart[apart > NO_RANGE / 2])
        low, high = low - reach, high + reach
        tamed = np.clip(tamed, low, high)
        scale = max(tamed.std(), reach / WIDEST)
    fences = float(low), float(high)
    return NumberCoding(name, float(tamed.mean()), float(scale), pivot, bend, fences)


def _tame(values: np.ndarray, pivot: float, bend: float | None) -> np.ndarray:
    """Straight near the pivot and logarithmic far from it, and defined for every value."""
    return values - pivot if bend is None else np.arcsinh((values - pivot) / bend)


def _choose_bend(core: np.ndarray) -> tuple[float, float | None]:
    """The bend under which the sorted `core` looks most like a few equally wide groups.

    Aiming at zero skew instead would squash the gap beside a small, distant segment.
    """
    values = core[np.linspace(0, len(core) - 1, min(len(core), _QUANTILES)).astype(int)]
    if len(np.unique(values)) <= FEW_VALUES or np.ptp(values) <= NO_RANGE:
        return float(core[0]), None
    skew = _skew(values)
    if abs(skew) <= SLIGHTLY_SKEWED or _skewed_by_a_group(np.sort(values * np.sign(skew))):
        return float(core[0]), None

    pivot = float(core[0] if skew > 0 else core[-1])
    excess = np.abs(values - pivot) / np.ptp(values)
    # Bending harder than this would only blow up the ties at the pivot.
    sharpest = np.quantile(excess[excess > 0], 0.25) / 3.9
    bends = np.geomspace(NEARLY_STRAIGHT, np.clip(sharpest, 1e-4, 1), _BENDS)[:, None]
    slopes = -0.5 * np.log(excess**2 + bends**2).sum(axis=1)
    fits = _mixture_likelihood(np.arcsinh(excess / bends)) + slopes
    best = np.average(np.log(bends[:, 0]), weights=np.exp((fits - fits.max()) / CLOSE_FIT))
    bend = np.exp(np.interp(abs(skew), [SLIGHTLY_SKEWED, SKEWED], [np.log(NEARLY_STRAIGHT), best]))
    return pivot, float(bend * np.ptp(values)) if bend < 0.75 * NEARLY_STRAIGHT else None


def _skew(values: np.ndarray) -> float:
    unit = (values - values[0]) / (np.ptp(values) or 1)
    return float(np.mean((unit - unit.mean()) ** 3) / (unit.std() or 1) ** 3)


def _skewed_by_a_group(values: np.ndarray) -> bool:
    """Whether the sorted values' long right side is one compact group beyond an empty stretch."""
    gaps = np.diff(values)
    bulk, group = np.split(values, [np.argmax(gaps) + 1])
    compact = np.ptp(group) <= np.ptp(bulk)
    return bool(gaps.max() >= EMPTY * np.ptp(values) and compact and _skew(bulk) < SLIGHTLY_SKEWED)


def _mixture_likelihood(samples: np.ndarray) -> np.ndarray:
    """For each row of `samples`, the log-likelihood of equal-variance normals fitted by EM."""
    spread = np.ptp(samples, axis=1)
    values = ((samples - samples.min(axis=1, keepdims=True)) / spread[:, None])[:, None, :]
    means = np.linspace(0.1, 0.9, _GROUPS)[None, :, None]
    shares, variance = np.full_like(means, 1 / _GROUPS), np.full((1, 1, 1), 0.01)
    for _ in range(_ROUNDS):
        density = shares * np.exp(-0.5 * (values - means) ** 2 / variance) / np.sqrt(variance)
        total = density.sum(axis=1, keepdims=True) + 1e-300
        belongs = density / total + 1e-12
        shares = belongs.mean(axis=2, keepdims=True)
        means = (belongs * values).mean(axis=2, keepdims=True) / shares
        scatter = (belongs * (values - means) ** 2).sum(axis=1, keepdims=True)
        variance = np.maximum(scatter.mean(axis=2, keepdims=True), 1e-4)
    return np.log(total).sum(axis=(1, 2)) - samples.shape[1] * np.log(spread)
