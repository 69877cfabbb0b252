"""From the file to clean customers."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import dagster as dg
import pandas as pd

from segmentation_pipeline.columns import Unwanted
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.history.checks import CHECKS, check_file
from segmentation_pipeline.history.decision import require_keepable
from segmentation_pipeline.history.options import known_columns
from segmentation_pipeline.ingest.explaining import explain
from segmentation_pipeline.ingest.reading import read_customers
from segmentation_pipeline.orchestration.assets.declaring import WorkArea, as_table, snapshot_asset
from segmentation_pipeline.orchestration.project import snapshots
from segmentation_pipeline.orchestration.run_options import RunOptions
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.quality.checks import Finding, require_passed
from segmentation_pipeline.quality.cleaning import clean, rejected_rows_table, triage
from segmentation_pipeline.quality.file_checks import CheckedFile

TOLD = 5  # failures of one check; `quality` has them all


@snapshot_asset(
    "ingest",
    dagster_type=dg.PythonObjectDagsterType(CheckedFile),
    check_specs=[
        dg.AssetCheckSpec(
            check.name,
            asset="raw_customers",
            description=check.description,
            blocking=check.blocking,
            partitions_def=snapshots,
        )
        for check in CHECKS
    ],
)
def raw_customers(config: RunOptions, work: WorkArea) -> Iterator[dg.Output | dg.AssetCheckResult]:
    """The file, typed and checked. One that fails a blocking check is not stored."""
    (request, kin), source = work.begin(config), work.source
    known = known_columns(request, source, kin, work.store)
    file = read_customers(
        request.file, work.date, source.settings, known, source.purpose != "rebuild"
    )
    work.note_unwanted(Unwanted.of(source.settings.columns.ignore, file.customers.columns))
    rows = triage(file.customers)
    findings = check_file(file, rows, kin, work.store, source.settings)
    if any(finding.blocking and not finding.passed for finding in findings):
        work.stage("quality", _quality_table(findings))
        yield from _check_results(findings)
        require_passed(findings)
    require_keepable(kin, file.customers, source)
    checked = CheckedFile(file, rows, findings)
    roles = pd.DataFrame(
        {"name": c.name, "role": c.role, "reason": explain(c)} for c in file.customers.columns
    )
    yield dg.Output(
        checked,
        metadata={
            "file": source.name,
            "dagster/row_count": checked.rows_in,
            "roles": as_table(roles),
        },
    )
    yield from _check_results(findings)


def _check_results(findings: Sequence[Finding]) -> Iterator[dg.AssetCheckResult]:
    for check in CHECKS:
        own = [finding for finding in findings if finding.check == check.name]
        failed = [finding for finding in own if not finding.passed]
        blocks = any(finding.blocking for finding in failed)
        observed = _quality_table(own)[["column", "observed"]] if own else None
        metadata = {"observed": "Does not apply." if observed is None else as_table(observed)}
        # The UI shows a table as its count of rows, so a failure leads with words.
        told = " ".join(each.sentence for each in failed[:TOLD])
        yield dg.AssetCheckResult(
            check_name=check.name,
            passed=not failed,
            severity=dg.AssetCheckSeverity.ERROR if blocks else dg.AssetCheckSeverity.WARN,
            description=told or None,
            metadata={"message": told} if failed else metadata,
        )


def _quality_table(findings: Sequence[Finding]) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, findings))


@snapshot_asset("ingest")
def clean_customers(raw_customers: CheckedFile) -> dg.Output[Customers]:
    """One row per customer: repeated rows counted once, and rows without an id set aside."""
    kept = clean(raw_customers.file.customers, raw_customers.triage)
    return dg.Output(kept, metadata={"dagster/row_count": len(kept)})


@snapshot_asset("ingest")
def quality(raw_customers: CheckedFile) -> pd.DataFrame:
    """The result of every check."""
    return _quality_table(raw_customers.findings)


@snapshot_asset("ingest")
def rejected_rows(raw_customers: CheckedFile) -> pd.DataFrame:
    """The rows that were set aside, and why."""
    return rejected_rows_table(raw_customers.file, raw_customers.triage)


@snapshot_asset("ingest")
def customers(clean_customers: Customers, segmentation: Segmentation) -> pd.DataFrame:
    """The cleaned, typed columns that are used or profiled."""
    return segmentation.view(clean_customers).to_table()
