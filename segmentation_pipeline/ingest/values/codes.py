"""Numbers that are not amounts: 99 for "no answer", and a scale's worded ends."""

import re
from collections.abc import Mapping

import numpy as np

from segmentation_pipeline.ingest.values.scales import is_open_ended
from segmentation_pipeline.spelling import level_key

_NINES = [10**digits - 1 for digits in range(2, 11)]
HIGH_CODES = np.array(
    [9, 77, 88, 777, 888, *(nines - less for nines in _NINES for less in (0, 1, 2))]
)
LOW_CODES = -np.array([1, 2, 7, 8, 9, 66, *HIGH_CODES[1:]])
SCALE_STEPS = 11  # from 0 to 10
MANY_VALUES = 20  # with fewer, and gaps between them, 99 is one more price on a list
HEAP = 5  # rows; fewer may be customers who really have that value
SAMPLE_ROWS = 100_000
_ONE_NUMBER = re.compile(r"\D*?([-+]?\d+)\D*")


def missing_codes(values: np.ndarray) -> tuple[float, ...]:
    """Codes that lie far from all else. A cap has values that approach it, so it is none."""
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if low not in LOW_CODES and high not in HIGH_CODES:
        return ()
    coded = np.isin(values, [*LOW_CODES, *HIGH_CODES])
    rest = values[~coded & ~np.isnan(values)]
    if not len(rest):
        return ()
    codes, counts = np.unique(values[coded], return_counts=True)
    # A code that continues the other values is one of them, as 9 is after 8.
    low, high = rest.min(), rest.max()
    for code in codes:
        high = code if high < code <= high + 1 else high
    for code in codes[::-1]:
        low = (
            code
            if low - 1 <= code < low
            and ((code > -2 and high > SCALE_STEPS) or -2 in codes or high <= 1)
            else low
        )
    steps = np.unique(
        [*rest[:: -(-len(rest) // SAMPLE_ROWS)], *codes[(low <= codes) & (codes <= high)]]
    )
    is_scale = 1 < len(steps) <= SCALE_STEPS and bool((np.diff(steps) == 1).all())
    is_far = (np.abs(codes) > 10 * np.abs(steps).max()).any()
    are_prices = len(steps) > 1 and codes[0] > 0 and (steps[steps > 0] % 10 == 9).all()
    if not is_scale and len(steps) < MANY_VALUES and (are_prices or not is_far):
        return ()

    def is_code(code: float, count: int) -> bool:
        gap, span = max(low - code, code - high), high - low
        if gap <= 0:
            return False
        if abs(code) < 10:  # only among ratings, and not in a count that starts at 0
            return is_scale and count >= HEAP and (low >= 1 or code < -2) and gap >= 2
        if code < 0 and low >= 0:
            return True
        return gap >= span or (abs(code) > 100 and count >= HEAP and gap >= span / 2)

    return tuple(float(c) for c, n in zip(codes, counts, strict=True) if is_code(c, n))


def worded_numbers(strays: Mapping[str, int], amounts: np.ndarray) -> dict[str, float]:
    """What recurring texts such as "Superb +5" or "65+" stand for among the distinct `amounts`."""
    if len(amounts) < 2:
        return {}
    is_scale = len(amounts) <= 2 * SCALE_STEPS and not (amounts % 1).any()
    reach, found = max((amounts[-1] - amounts[0]) / 4, 2), {}
    for text, count in strays.items():
        if count < 2 or not (match := _ONE_NUMBER.fullmatch(text.replace("\u2212", "-"))):
            continue
        number = float(match[1])
        at_an_end = not amounts[0] < number < amounts[-1]
        near = amounts[0] - reach <= number <= amounts[-1] + reach
        # Among few numbers "3+" is a level of an ordered scale, and is shown as it is written.
        labels = number not in amounts and not is_open_ended(text)
        if near and (
            labels
            if is_scale
            else (at_an_end and is_open_ended(text)) or (at_an_end and labels and count >= HEAP)
        ):
            found[level_key(text)] = number
    return found if len(set(found.values())) == len(found) else {}
