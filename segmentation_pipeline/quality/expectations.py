"""Running one Great Expectations expectation on rows, and keeping only counts and row numbers.

No Data Context is made. One would write a temporary folder, replace the context of a notebook or
host project, and is the only part of the library that can connect to anything.
"""

import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pandas as pd

SHOWN_ROWS = 3  # enough to find the fault in the file


@dataclass(frozen=True)
class Evaluation:
    passed: bool
    raised: bool = False
    rows: int = 0
    unexpected: int | None = None  # None where it judges a column or the table as a whole
    first_rows: tuple[int, ...] = ()

    def counted(self, what: str, among: str = "rows") -> str:
        first = ", ".join(f"row {row}" for row in self.first_rows)
        told = f"{self.unexpected:,} of {self.rows:,} {among} {what}"
        return f"{told} (first: {first})" if first else told


def configure(stated: Mapping[str, Any], parameters: Mapping[str, Any] | None = None) -> Any:
    """An `ExpectationConfiguration` from its JSON form. Raises whatever the library does."""
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    configuration = ExpectationConfiguration(**stated)
    configuration.process_suite_parameters(suite_parameters=parameters or {})
    configuration.kwargs.pop("result_format", None)  # it could ask for values in place of rows
    return configuration.to_domain_obj().configuration


def evaluate(configuration: Any, frame: pd.DataFrame) -> Evaluation:
    """`frame` is indexed by the file's row numbers."""
    from great_expectations.execution_engine import PandasExecutionEngine
    from great_expectations.validator.validator import Validator

    engine = PandasExecutionEngine()
    engine.load_batch_data("rows", frame)
    validator = Validator(engine)
    validator.metrics_calculator.show_progress_bars = False
    summary = {"result_format": "SUMMARY", "partial_unexpected_count": SHOWN_ROWS}
    try:
        with _silenced():
            (result,) = validator.graph_validate(
                [configuration], {"result_format": summary, "catch_exceptions": False}
            )
    except MemoryError:
        raise
    except Exception:  # of any type, and its text may quote a cell
        return Evaluation(passed=False, raised=True)
    found = result.result
    # Without a count of rows beside it, `unexpected_count` is one of distinct values.
    if found.get("element_count") is None or found.get("unexpected_count") is None:
        return Evaluation(passed=bool(result.success))
    return Evaluation(
        passed=bool(result.success),
        rows=int(found["element_count"]),
        unexpected=int(found["unexpected_count"]),
        first_rows=tuple(map(int, found.get("partial_unexpected_index_list") or ())),
    )


@contextmanager
def _silenced() -> Iterator[None]:
    """The library's log lines and pandas' warnings may quote cells too."""
    logger = logging.getLogger("great_expectations")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
