"""What is expected of a snapshot, and what was found.

Findings reach Dagster, the `quality` table and the terminal, so their words hold counts, shares and
row numbers, and never a customer's value.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from segmentation_pipeline.errors import InputError


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    blocking: bool
    at_least: float = -math.inf
    at_most: float = math.inf


@dataclass(frozen=True)
class Measurement:
    check: Check
    value: float
    observed: str
    message: str = ""  # the cause and the remedy, should it fail
    column: str | None = None
    only_if_failed: bool = False  # true of what only a rerun measures, so its tables stay equal
    quoting: str = ""  # the message with a customer's id in it, for the terminal and never stored


@dataclass(frozen=True)
class Finding:
    check: str
    column: str | None
    passed: bool
    blocking: bool
    observed: str
    message: str
    quoting: str = ""

    @property
    def sentence(self) -> str:
        """For a failure: the cause and, where there is one, the remedy."""
        return self.message or f"{self.column or self.check.replace('_', ' ')}: {self.observed}."


def validate(measurements: Iterable[Measurement]) -> tuple[Finding, ...]:
    """Each measurement against its check's bounds, within which NaN never lies."""
    return tuple(
        Finding(m.check.name, m.column, passed, m.check.blocking, m.observed, m.message, m.quoting)
        for m in measurements
        if not (passed := bool(m.check.at_least <= m.value <= m.check.at_most))
        or not m.only_if_failed
    )


class Blocked(InputError):
    """A blocking check failed."""

    def __init__(self, failed: Finding, findings: Sequence[Finding]) -> None:
        super().__init__(failed.quoting or failed.sentence)
        self.for_the_record, self.findings = failed.sentence, findings


def require_passed(findings: Sequence[Finding]) -> None:
    for finding in findings:
        if finding.blocking and not finding.passed:
            raise Blocked(finding, findings)
