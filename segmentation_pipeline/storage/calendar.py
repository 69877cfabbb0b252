"""An order list day by day: enough to tell which periods have changed, and no customer."""

import datetime as dt
import hashlib
from bisect import bisect_right
from dataclasses import dataclass

LOST_SHARE = 0.02  # corrections and erasures remove fewer of the old lines than this
STRAY_DAYS, STRAY_SHARE = 60, 0.002  # so few lines after so long a gap have a mistyped date


@dataclass(frozen=True)
class Span:
    """The part of an order list that a snapshot is made from."""

    key: str  # the column of customers' ids
    first_day: dt.date
    lines: int
    digest: str
    later: str | None  # the digest of what happened next, once the list has all of that


@dataclass(frozen=True)
class Calendar:
    key: str
    days: tuple[dt.date, ...]  # ascending
    lines: tuple[int, ...]
    marks: tuple[int, ...]  # each changes with its day's lines, and not with their order

    @property
    def last_day(self) -> dt.date:
        after, most, last = 0, STRAY_SHARE * sum(self.lines), self.days[-1]
        for at in reversed(range(1, len(self.days))):
            if (after := after + self.lines[at]) > most:
                break
            if (self.days[at] - self.days[at - 1]).days > STRAY_DAYS:
                last = self.days[at - 1]
        return last

    def span(self, date: dt.date, horizon_days: int) -> Span:
        end = date + dt.timedelta(horizon_days)
        later = self._digest(end) if end <= self.last_day else None
        return Span(self.key, self.days[0], self.lines_until(date), self._digest(date), later)

    def lines_until(self, date: dt.date) -> int:
        return sum(self.lines[: bisect_right(self.days, date)])

    def loss_since(self, published: Span, date: dt.date) -> str | None:
        """What the list no longer has of that snapshot's orders, in words."""
        if self.days[0] > published.first_day:
            return (
                f"starts on {self.days[0]}, and the snapshot of {date} was made from orders since "
                f"{published.first_day}"
            )
        if date <= self.last_day and self.lines_until(date) < (1 - LOST_SHARE) * published.lines:
            return (
                f"has {self.lines_until(date):,} lines up to {date}, and that snapshot was made "
                f"from {published.lines:,}"
            )
        return None

    def _digest(self, date: dt.date) -> str:
        end = bisect_right(self.days, date)
        each = [day.toordinal() for day in self.days[:end]], self.lines[:end], self.marks[:end]
        return hashlib.sha256(repr(each).encode()).hexdigest()[:32]


def lost_orders(name: str, loss: str) -> str:
    return (
        f"{name} {loss}. Old orders have dropped off, as in a rolling export, so spend and tenure "
        "would shrink. Export all orders since the first. Or give --accept-changes, which leaves "
        "the published periods as they are and makes new ones from the shorter list."
    )
