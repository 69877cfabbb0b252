"""Why a run failed, as metadata on Dagster's failure events."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import dagster as dg

from segmentation_pipeline.errors import DamagedFile, InputError
from segmentation_pipeline.quality.checks import Blocked

_KEY, _ORIGINAL = "at fault", "original"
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
        told = error.for_the_record if isinstance(error, Blocked) else str(error)
        failure = dg.Failure(told, metadata={_KEY: kind})
        vars(failure)[_ORIGINAL] = error
        raise failure from None  # or Dagster would store the error, ids and all, as its cause


def original(failure: dg.Failure) -> BaseException:
    """In the process that raised it, the error as it was."""
    return vars(failure).get(_ORIGINAL, failure)


def fault_in(events: Iterable[dg.DagsterEvent]) -> Exception | None:
    """The `InputError` or `OSError` that stopped a run, if one did."""
    failures = (
        event.step_failure_data.user_failure_data for event in events if event.is_step_failure
    )
    ours = (each for each in failures if each and _KEY in each.metadata)
    return next((_KINDS[str(each.metadata[_KEY].value)](each.description) for each in ours), None)
