"""The checks and the rows set aside, summed up. No customer's id is read."""

from dataclasses import dataclass

import pandas as pd

from segmentation_pipeline.history.checks import CHECKS
from segmentation_pipeline.quality.user_suite import SUITE

EXAMPLES = 5  # enough to find the fault in the file; the tables have the rest
REASONS = 10


@dataclass(frozen=True)
class CheckResult:
    expectation: str
    passed: bool
    findings: list[tuple[str, str]]  # the column, which may be empty, and what was observed
    more: int


@dataclass(frozen=True)
class SetAside:
    reason: str
    count: int
    rows: list[int]  # the first few, as the file numbers them


def check_results(quality: pd.DataFrame) -> list[CheckResult]:
    """One for each check, however many columns it looked at, with failures first."""
    described = {check.name: check.description for check in CHECKS}
    results = []
    for name, own in quality.fillna({"column": ""}).groupby("check", sort=False):
        failed = own[~own["passed"]]
        told = failed if len(failed) else own
        findings = list(zip(told["column"], told["observed"], strict=True))
        if failed.empty and len(own) > 1:
            findings = [
                ("", f"{len(own):,} {'expectations' if name == SUITE.name else 'columns'} checked")
            ]
        more = len(findings[EXAMPLES:])
        expectation = described.get(name, name.replace("_", " "))
        results.append(CheckResult(expectation, failed.empty, findings[:EXAMPLES], more))
    return sorted(results, key=lambda result: result.passed)


def rows_set_aside(rejected: pd.DataFrame) -> list[SetAside]:
    codes, written = pd.factorize(rejected["reason"])  # an order list's guests may be millions
    kinds = pd.Categorical(written.str.replace(r"\brow [\d,]+", "an earlier row", regex=True))
    reasons = pd.Series(kinds[codes])
    return [
        SetAside(reason, count, rejected.loc[reasons == reason, "row"].head(EXAMPLES).tolist())
        for reason, count in reasons.value_counts().head(REASONS).items()
    ]
