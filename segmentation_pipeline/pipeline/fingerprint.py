"""Telling whether two runs would search the same customers in the same way."""

import hashlib
from pathlib import Path

from segmentation_pipeline.clustering.algorithms import enabled_algorithms
from segmentation_pipeline.clustering.sweeping import ks_to_try
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.storage.source import Source


def fingerprint(customers: Customers, source: Source) -> bytes:
    """Of all that the encoder and the sweeps depend on, this package's own files included."""
    settings, package = source.settings, Path(__file__).parents[1]
    parts = (
        source.digest if source.stamp else source.run,  # a database may have changed
        settings.model_dump_json(include={"input", "orders", "columns", "features", "sweep"}),
        ks_to_try(settings),
        sorted(enabled_algorithms(settings)),
        customers.columns,
        len(customers),
        [file.stat().st_mtime for file in sorted(package.rglob("*.py"))],
    )
    return hashlib.sha256(repr(parts).encode()).digest()
