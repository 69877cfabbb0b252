"""A history from one input: a snapshot at the end of each week, month or quarter."""

import datetime as dt
from contextlib import suppress

import pandas as pd

from segmentation_pipeline.errors import DamagedFile, InputError
from segmentation_pipeline.history.options import source_for
from segmentation_pipeline.history.relatives import Relatives
from segmentation_pipeline.history.request import Request
from segmentation_pipeline.ingest.changes import Changes
from segmentation_pipeline.ingest.snapshots import Folder, stated_date
from segmentation_pipeline.ingest.sources.database import takes_date
from segmentation_pipeline.ingest.sources.files import Files
from segmentation_pipeline.ingest.sources.origin import Origin
from segmentation_pipeline.pipeline.planning import Plan, Wanted, plan_folder
from segmentation_pipeline.settings import Every, Overrides, Settings
from segmentation_pipeline.storage.calendar import Calendar, lost_orders
from segmentation_pipeline.storage.ledger import Ledger
from segmentation_pipeline.storage.source import Source, undamaged_source
from segmentation_pipeline.storage.store import Store

PERIODS = 12  # of a new history
_FREQUENCIES: dict[Every, str] = {"week": "W-SUN", "month": "M", "quarter": "Q"}


def default_date(origin: Origin, today: Settings, options: Overrides, store: Store) -> dt.date:
    """For an input whose name has none: that of its last order, else today's."""
    now = dt.date.today()
    with suppress(DamagedFile):  # which the run will tell of
        settings, key = _settings_on(Request(now, origin, options=options), today, store)
        if not takes_date(settings.input):
            calendar = Changes(store).calendar(origin, settings, key)
            return calendar.last_day if calendar else now
    return now


def plan_periods(
    exports: tuple[Origin, ...],
    every: Every,
    today: Settings,
    store: Store,
    wanted: Wanted,
    checked: int = 0,
) -> Plan:
    """`exports` hold one list, and the latest is the last."""
    changes, published = Changes(store), _published(store)
    request = Request(dt.date.max, exports[-1], options=wanted.options)
    settings, key = _settings_on(request, today, store)
    yesterday = dt.date.today() - dt.timedelta(1)
    if not exports[-1].stamp and takes_date(settings.input):
        origin, first, last = exports[-1], dt.date(1970, 1, 1), wanted.until or yesterday
    else:
        origin, calendar = _order_list(exports, settings, key, changes)
        first, last = calendar.days[0], _reach(origin, calendar, every, wanted.until)
        last = yesterday if last == dt.date.today() and not wanted.until else last
        published = {date: source for date, source in published.items() if source.orders}
        changes.save()
        losses = {d: s.orders and calendar.loss_since(s.orders, d) for d, s in published.items()}
        if lost := [date for date in published if losses[date]]:
            if not (wanted.accept_changes or today.history.accept_changes):
                return Plan(refused=[lost_orders(origin.name, str(losses[lost[-1]]))])
            if not (wanted.restate and wanted.accept_changes):
                first = max(first, lost[-1] + dt.timedelta(1))

    periods = pd.period_range(max(first, wanted.since or first), last, freq=_FREQUENCIES[every])
    ends = [end for period in periods if (end := period.end_time.date()) <= last]
    if not wanted.since:  # no gap is left after the published ones
        latest = max(published, default=last)
        ends = [end for end in ends if end in ends[-PERIODS:] or end > latest]
    dates = sorted({*ends, *(date for date in published if first <= date <= last)})
    if not dates and not published:
        raise InputError(
            f"{origin.name} has no completed {every} from {wanted.since or first} to {last}. Run "
            "it without --every, or with a shorter period."
        )
    folder = Folder(dict.fromkeys(dates, (origin,)), ())
    return plan_folder(folder, store, wanted.restate, wanted.refit, checked, changes)


def _settings_on(request: Request, today: Settings, store: Store) -> tuple[Settings, str | None]:
    """As that run would have them, and the id column of the history's orders."""
    kin = Relatives.of(store, request.date, refit=True)
    digest = request.origin.digest() if kin.own_source else ""
    settings = source_for(request, digest, today, kin, Ledger.load(store), run="").settings
    spans = (each.source.orders for each in kin.nearest_first if each.source)
    return settings, next((span.key for span in spans if span), None)


def _published(store: Store) -> dict[dt.date, Source]:
    found = {date: undamaged_source(store, date) for date in store.snapshots()}
    return {date: source for date, source in found.items() if source}


def _order_list(
    exports: tuple[Origin, ...], settings: Settings, key: str | None, changes: Changes
) -> tuple[Origin, Calendar]:
    """The latest export or, where each holds only the orders since the one before, all of them."""
    origin = exports[-1]
    calendar = changes.calendar(origin, settings, key)
    if exports[1:] and isinstance(origin, Files):
        before = calendar and changes.calendar(exports[-2], settings, calendar.key)
        if not (calendar and before) or before.last_day <= calendar.days[0]:
            origin = Files.at(origin.path.parent)
            calendar = changes.calendar(origin, settings, key)
    if not calendar:
        raise InputError(
            f"--every needs an order list, and {origin.name} has one row per customer. Run it "
            "without --every. If these are orders, name their date column as `date` under [orders]."
        )
    return origin, calendar


def _reach(origin: Origin, calendar: Calendar, every: Every, until: dt.date | None) -> dt.date:
    """A stated date may complete the period of the last order, and adds no empty ones."""
    stated = stated_date(origin, until) or calendar.last_day
    return min(stated, pd.Period(calendar.last_day, _FREQUENCIES[every]).end_time.date())
