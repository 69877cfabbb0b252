"""Customer segmentation, from dated customer files to Parquet tables."""

from importlib import import_module
from typing import Any

from segmentation_pipeline.home import stand_in_for_home

stand_in_for_home()  # before any library looks for one

# Imported on first use, so that the command line starts without numba or scikit-learn.
_PUBLIC = {
    "InputError": "errors",
    "KModes": "clustering.estimators",
    "KPrototypes": "clustering.estimators",
    "segment": "pipeline.in_memory",
    "score": "prediction.scoring",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_PUBLIC[name]}"), name)
