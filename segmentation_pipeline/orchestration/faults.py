"""Why a run failed, as metadata on Dagster's failure events."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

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


def fault_in(events: Iterable[dg.DagsterEvent]) -> Exception | None:
    """The `InputError` or `OSError` that stopped a run, if one did."""
    for kind, message in _faults(events):
        return OSError(message) if kind == "machine" else InputError(message)
    return None


def kind_of_fault(events: Iterable[dg.DagsterEvent]) -> str | None:
    return next((kind for kind, _ in _faults(events)), None)


def _faults(events: Iterable[dg.DagsterEvent]) -> Iterator[tuple[str, str | None]]:
    for event in events:
        failure = event.step_failure_data.user_failure_data if event.is_step_failure else None
        if failure and _KEY in failure.metadata:
            yield str(failure.metadata[_KEY].value), failure.description
