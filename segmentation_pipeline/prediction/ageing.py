"""Dates that stay put, such as a signup, and so grow older from one snapshot to the next.

A model ages with them, or a cohort would walk out of its segment although nothing had changed.
Which they are is part of the model, so that a row is placed alike in any file.
"""

import datetime as dt
from dataclasses import replace

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.headers.name import Name
from segmentation_pipeline.prediction.drift import Histogram, shifts
from segmentation_pipeline.prediction.segmentation import Assigner, Fit, Segmentation

BUSY_DAYS = 31  # what a tenth of customers did within this time is something that they do again


def aged(segmentation: Segmentation, date: dt.date) -> Assigner:
    """The model as it applies on another day."""
    assigner, days = segmentation.fit.assigner, (date - segmentation.date).days
    fixed = segmentation.fit.fixed_dates
    fixed = _guessed(segmentation.fit.histograms) if fixed is None else fixed
    numbers = tuple(
        replace(number, pivot=number.pivot + days) if number.name in fixed else number
        for number in assigner.encoder.numbers
    )
    return replace(assigner, encoder=replace(assigner.encoder, numbers=numbers))


def with_fixed_dates(segmentation: Segmentation, customers: Customers) -> Segmentation:
    """A first fit of format version 1 does not say, so the first later rows have to show it."""
    fit = segmentation.fit
    if fit.fixed_dates is not None:
        return segmentation
    return replace(
        segmentation, fit=replace(fit, fixed_dates=fixed_dates(fit.histograms, customers, fit))
    )


def fixed_dates(
    histograms: tuple[Histogram, ...], customers: Customers, earlier: Fit | None
) -> tuple[str, ...]:
    """By how they have moved since an earlier fit, else as that fit had it, else by a guess."""
    is_fixed = dict.fromkeys(_guessed(histograms), True)
    if earlier and (dates := tuple(each for each in earlier.histograms if each.kind == "date")):
        if earlier.fixed_dates is not None:
            is_fixed |= {each.column: each.column in earlier.fixed_dates for each in dates}
        is_fixed |= {
            s.column: s.aged for s in shifts(dates, customers.as_inherited()) if s.aged is not None
        }
    return tuple(sorted(name for name, fixed in is_fixed.items() if fixed))


def _guessed(histograms: tuple[Histogram, ...]) -> tuple[str, ...]:
    def is_fixed(dates: Histogram) -> bool:
        named = Name(dates.column).happens_once
        return min(dates.edges, default=0) > BUSY_DAYS if named is None else named

    return tuple(each.column for each in histograms if each.kind == "date" and is_fixed(each))
