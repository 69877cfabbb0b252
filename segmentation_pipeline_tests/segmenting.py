"""`segment`, with what its stages found on the way."""

import datetime as dt
from types import SimpleNamespace

import segmentation_pipeline
from segmentation_pipeline.ingest.reading import read_customers
from segmentation_pipeline.settings import Settings

DATE = dt.date(2026, 1, 31)


def customers_of(table):
    return read_customers(table, DATE, Settings()).customers


def segment(table, settings=None):
    result = segmentation_pipeline.segment(table, settings=settings, date=DATE)
    assigned, summary = result.assignments, result.summary.iloc[0]
    return SimpleNamespace(
        result=result,
        customers=result.stage("clean_customers"),
        encoder=result.stage("encoder"),
        selection=result.stage("selected_models"),
        labels=assigned.segment_id.to_numpy() - 1,
        outlier=assigned.is_outlier.to_numpy(),
        confidence=assigned.confidence.to_numpy(),
        k=summary.k,
        structure=summary.structure,
    )
