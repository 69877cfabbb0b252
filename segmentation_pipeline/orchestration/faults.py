"""Why a run failed, as metadata on Dagster's failure events."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import dagster as dg

from segmentation_pipeline.errors import DamagedFile, InputError

_KEY = "at fault"
_KINDS: dict[str, type[Exception]] = {
    "damage": DamagedFile,
    "input": InputError,
    "machine": OSError,
}


@contextmanager
def as_failure() -> Iterator[None]:
    """Shows the message and its remedy in the UI, in place of a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        kind = next(name for name, kind in _KINDS.items() if isinstance(error, kind))
        raise dg.Failure(str(error), metadata={_KEY: kind}) from None


def fault_of(metadata: Mapping[str, Any], message: str | None) -> Exception | None:
    """The `InputError` or `OSError` that a failure stands for."""
    if _KEY not in metadata:
        return None
    return _KINDS[metadata[_KEY].value](message)


def fault_in(events: Iterable[dg.DagsterEvent]) -> Exception | None:
    failures = (
        event.step_failure_data.user_failure_data for event in events if event.is_step_failure
    )
    return next((fault_of(each.metadata, each.description) for each in failures if each), None)
