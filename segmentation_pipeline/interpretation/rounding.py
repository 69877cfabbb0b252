"""Numbers and dates as a person would write them."""

import datetime as dt
import math

FLOAT_DIGITS = 17  # tell any two float64 values apart


def roundest_between(low: float, high: float) -> float:
    """The number with the fewest digits above `low` and at most `high`, nearest their middle."""
    if low < 0 <= high:
        return 0.0
    middle = low / 2 + high / 2
    magnitude = math.floor(math.log10(max(abs(low), abs(high))))
    for places in range(-magnitude, FLOAT_DIGITS - magnitude):
        # `high` is tried too, because a middle that lies exactly halfway may round down to `low`.
        for number in (round(middle, places), round(high, places)):
            if low < number <= high:
                return number
    return high


def roundest_date_between(low: dt.date, high: dt.date) -> dt.date:
    """The start of a year, else of a month, after `low` and at most `high`; else `high`."""
    return next(
        day for day in (high.replace(month=1, day=1), high.replace(day=1), high) if day > low
    )


def date_before(snapshot: dt.date, days: float) -> dt.date:
    return snapshot - dt.timedelta(days=int(days))


def plain_number(value: float) -> str:
    """Whole from 100 up, and otherwise to about three digits: 2,283 or 64.8 or 0.0125."""
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value + 0:.3g}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def percent(share: float) -> str:
    """A whole percentage that says 0% or 100% only when it is exact."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"
