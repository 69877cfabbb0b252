"""What Dagster's UI shows of each asset: counts, segments and charts, and never customers' rows."""

from collections.abc import Iterable, Iterator
from typing import Any

import dagster as dg
import pandas as pd

from segmentation_pipeline.history.checks import CHECKS
from segmentation_pipeline.ingest.explaining import explain
from segmentation_pipeline.pipeline.work_area import WorkArea
from segmentation_pipeline.report.charts.canvas import Chart

DRIFT_CHECK = "no_column_drifted"
TOLD = 5  # failures of one check; `quality` has them all


def describe(stage: str, value: Any, work: WorkArea) -> dict[str, Any]:
    counted = {"dagster/row_count": len(value)} if hasattr(value, "__len__") else {}
    return counted | _particulars(stage, value, work)


def _particulars(stage: str, value: Any, work: WorkArea) -> dict[str, Any]:
    match stage:
        case "raw_customers":
            columns = value.file.customers.columns
            roles = pd.DataFrame(
                {"name": c.name, "role": c.role, "reason": explain(c)} for c in columns
            )
            return {
                "file": work.source.name,
                "dagster/row_count": value.file.rows_in,
                "roles": _table(roles),
            }
        case "encoder":
            return {"columns used": len(value.used), "notes": value.notes}
        case "selected_models":
            return {"champion": value.champion.reason, "verdict": value.champion.verdict.sentence}
        case "candidates":
            best = value.loc[value["selected"], ["algorithm", "k", "common_silhouette", "reason"]]
            return {"selected": _table(best)}
        case "segmentation":
            advice = {"refit advised": value.refit_advice} if value.refit_advice else {}
            return {"decision": value.decision, "because": value.decision_reason} | advice
        case "assignments":
            return {"outliers": int(value["is_outlier"].sum())}
        case "migrations":
            return {cause: int(n) for cause, n in value.groupby("cause")["customers"].sum().items()}
        case "lineage":
            return {"links": _table(value)}
        case "segments":
            shown = ["segment_id", "segment_name", "customers", "share", "stability", "description"]
            return {"segments": _table(value[shown])}
        case "alternatives":
            return {"ladder": _table(value)}
        case "importances":
            top = value[value["segment_id"].isna() & (value["rank"] <= 5)]
            return {"top columns": _table(top.drop(columns="segment_id"))}
        case "report":
            path = dg.MetadataValue.path(str(work.store.report(work.date)))
            return {"published as": path} | _pictures(value.charts)
        case "summary":
            shown = ["rows_segmented", "algorithm", "k", "structure", "decision", "refit_advised"]
            return {"folder": str(work.store.root), "summary": _table(value[shown])}
    if stage.startswith("sweep_"):
        fitted = sum(candidate.model is not None for candidate in value.candidates)
        return {"tried": len(value.candidates), "fitted": fitted}
    return {}


def check_specs(stage: str, key: dg.AssetKey, partitions: Any) -> list[dg.AssetCheckSpec]:
    checks = {
        "raw_customers": [(check.name, check.description, check.blocking) for check in CHECKS],
        "drift": [(DRIFT_CHECK, "No column has shifted since the nearest snapshot.", False)],
    }
    return [
        dg.AssetCheckSpec(
            name, asset=key, description=text, blocking=blocks, partitions_def=partitions
        )
        for name, text, blocks in checks.get(stage, ())
    ]


def check_results(stage: str, value: Any) -> Iterator[dg.AssetCheckResult]:
    if stage == "drift":
        drifted = value.loc[value["drifted"].astype(bool), "column"].tolist()
        yield _result(DRIFT_CHECK, f"Drifted: {', '.join(drifted)}." if drifted else "", False, {})
    for check in CHECKS if stage == "raw_customers" else ():
        own = [finding for finding in value.findings if finding.check == check.name]
        failed = [finding for finding in own if not finding.passed]
        observed = pd.DataFrame({"column": each.column, "observed": each.observed} for each in own)
        yield _result(
            check.name,
            " ".join(finding.sentence for finding in failed[:TOLD]),
            any(finding.blocking for finding in failed),
            {"observed": _table(observed) if own else "Does not apply."},
        )


def _result(name: str, failure: str, blocks: bool, passing: dict[str, Any]) -> dg.AssetCheckResult:
    """The UI shows a table as its count of rows, so a failure has only words."""
    return dg.AssetCheckResult(
        check_name=name,
        passed=not failure,
        severity=dg.AssetCheckSeverity.ERROR if blocks else dg.AssetCheckSeverity.WARN,
        description=failure or None,
        metadata={"message": failure} if failure else passing,
    )


def _table(frame: pd.DataFrame) -> dg.MetadataValue:
    """The UI shows its cells as plain text."""
    cells = frame.round(3).astype(object).where(frame.notna(), None)
    return dg.MetadataValue.table([dg.TableRecord(row) for row in cells.to_dict("records")])


def _pictures(charts: Iterable[Chart]) -> dict[str, dg.MetadataValue]:
    """A chart's name holds none of the users' text."""
    return {each.name: dg.MetadataValue.md(f"![{each.name}]({each.data_uri})") for each in charts}
