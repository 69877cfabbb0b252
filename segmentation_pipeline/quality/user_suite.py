"""The user's own Great Expectations suite, run on every row of the file."""

import datetime as dt
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from segmentation_pipeline.customers import CustomerFile
from segmentation_pipeline.errors import InputError, suggest
from segmentation_pipeline.quality.checks import Check, Finding
from segmentation_pipeline.quality.expectations import Evaluation, configure, evaluate
from segmentation_pipeline.spelling import tidy_name
from segmentation_pipeline.storage.store import locate

SUITE = Check("suite_is_met", "The rows meet your own suite, quality.suite.", True)

_COLUMN_KEYS = ("column", "column_A", "column_B", "column_list")


def check_suite(file: CustomerFile, path: str) -> Iterator[Finding]:
    """A finding for each expectation, which blocks if its severity is `critical`."""
    assert file.cells is not None, "the file was read without the suite in its settings"
    suite = load_suite(path)
    conditions = " ".join(str(each.kwargs.get("row_condition") or "") for each in suite)
    named = {name for each in suite for name in _columns(each.kwargs)}
    # The others are there for expectations about the header alone.
    unread = pd.Series(np.zeros(len(file.rows), bool))
    series = {
        name: read() if name in named or _is_in(conditions, name) else unread
        for name, read in file.cells.items()
    }
    frame = pd.DataFrame(series, copy=False).set_axis(file.rows)
    for number, each in enumerate(suite, 1):
        columns = _columns(each.kwargs)
        if absent := [name for name in columns if name not in frame]:
            passed, told = False, f'there is no column "{absent[0]}"'
            remedy = suggest(absent[0], frame.columns)
        else:
            found = evaluate(_with_moments(each, frame), frame)
            passed, told = found.passed, _told(found)
            remedy = "Correct the file, or the expectation or its severity."
        column, observed = ", ".join(columns) or None, f"{each.type}: {told}"
        about = f' on "{column}"' if column else ""
        message = f"{file.name} fails expectation {number} of {path}{about}, {observed}. {remedy}"
        blocking = each.severity == "critical"
        yield Finding(SUITE.name, column, passed, blocking, observed, "" if passed else message)


def load_suite(path: str) -> list[Any]:
    """Not through `ExpectationSuite`, which logs an unknown expectation and goes on."""
    try:
        suite = json.loads(locate(path).read_bytes())
    except OSError as error:
        cause = error.strerror or "it cannot be opened"
        raise InputError(f"cannot read the suite {path}: {cause}. Check quality.suite.") from None
    except ValueError as error:
        raise InputError(f"the suite {path} is not valid JSON: {error}.") from None
    stated = suite.get("expectations") if isinstance(suite, dict) else None
    if not stated or not isinstance(stated, list):
        raise InputError(
            f'the suite {path} has no list of "expectations". Save it as Great Expectations 1.x '
            "does, or take quality.suite out of the settings."
        )
    configurations = []
    for number, each in enumerate(stated, 1):
        try:
            configuration = configure(each, suite.get("suite_parameters"))
        except Exception as error:  # the library has no common type for these
            raise InputError(
                f"expectation {number} of {path} is not valid in Great Expectations 1.x: "
                f"{' '.join(str(error).split()).rstrip('.')}. Correct it or take it out."
            ) from None
        _tidy_names(configuration.kwargs)
        configurations.append(configuration)
    return configurations


def _tidy_names(kwargs: dict[str, Any]) -> None:
    """A header loses its padding as it is read, so the suite's names must too."""
    for key in kwargs.keys() & {*_COLUMN_KEYS, "column_set"}:
        if names := kwargs[key]:
            kwargs[key] = tidy_name(names) if isinstance(names, str) else [*map(tidy_name, names)]


def _columns(kwargs: Mapping[str, Any]) -> list[str]:
    given = (kwargs.get(key) or () for key in _COLUMN_KEYS)
    return [name for each in given for name in ([each] if isinstance(each, str) else each)]


def _is_in(conditions: str, name: str) -> bool:
    """However the name's quotes and backslashes were escaped."""
    return all(word in conditions for word in re.findall(r"\w+", name))


def _with_moments(configuration: Any, frame: pd.DataFrame) -> Any:
    """JSON has no dates, and the library compares neither text nor a bare date with a moment."""
    kwargs = configuration.kwargs
    if "column" in kwargs and frame[kwargs["column"]].dtype.kind == "M":
        for key in kwargs.keys() & {"min_value", "max_value", "value_set"}:
            given = kwargs[key]
            kwargs[key] = [*map(_moment, given)] if isinstance(given, list) else _moment(given)
    return configuration


def _moment(value: Any) -> Any:
    with suppress(ValueError):
        return dt.datetime.fromisoformat(str(value)).replace(tzinfo=None)
    return value


def _told(found: Evaluation) -> str:
    if found.raised:
        return "it cannot be evaluated: check that it suits the column's type, and needs no SQL"
    if found.unexpected is None:
        return "met" if found.passed else "not met"
    return found.counted("are unexpected")
