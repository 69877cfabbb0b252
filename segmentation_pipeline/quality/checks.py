"""What is expected of a snapshot, as Great Expectations suites over measurements of it.

The suites see measurements and never rows, so their cost does not grow with the table and no
customer's values can end up in a result.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from segmentation_pipeline.errors import InputError


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    blocking: bool
    at_least: float | None = None
    at_most: float | None = None


@dataclass(frozen=True)
class Measurement:
    check: Check
    value: float
    observed: str
    message: str = ""  # the cause and the remedy, should it fail
    column: str | None = None
    only_if_failed: bool = False  # true of what only a rerun measures, so its tables stay equal


@dataclass(frozen=True)
class Finding:
    check: str
    column: str | None
    passed: bool
    blocking: bool
    observed: str
    message: str

    @property
    def sentence(self) -> str:
        """For a failure: the cause and, where there is one, the remedy."""
        return self.message or f"{self.column or self.check.replace('_', ' ')}: {self.observed}."


def validate(measurements: Sequence[Measurement]) -> tuple[Finding, ...]:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    asset = context.data_sources.add_pandas("snapshot").add_dataframe_asset("measurements")
    # A row for each measurement and a column for each check; the other cells are null and skipped.
    frame = pd.DataFrame([{each.check.name: float(each.value)} for each in measurements])
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
    suite = gx.ExpectationSuite(
        "snapshot",
        expectations=[
            gx.expectations.ExpectColumnValuesToBeBetween(
                column=check.name, min_value=check.at_least, max_value=check.at_most
            )
            for check in dict.fromkeys(each.check for each in measurements)
        ],
    )
    results = batch.validate(suite, result_format="COMPLETE").results
    failed = {row for result in results for row in result.result["unexpected_index_list"]}
    return tuple(
        Finding(m.check.name, m.column, row not in failed, m.check.blocking, m.observed, m.message)
        for row, m in enumerate(measurements)
        if row in failed or not m.only_if_failed
    )


class Blocked(InputError):
    """A blocking check failed."""

    def __init__(self, message: str, findings: Sequence[Finding]) -> None:
        super().__init__(message)
        self.findings = findings


def require_passed(findings: Sequence[Finding]) -> None:
    for finding in findings:
        if finding.blocking and not finding.passed:
            raise Blocked(finding.message, findings)
