"""What the asset modules share."""

from collections.abc import Callable, Iterator
from functools import wraps
from inspect import isgeneratorfunction
from typing import Any

import dagster as dg
import pandas as pd

from segmentation_pipeline.orchestration.faults import as_failure
from segmentation_pipeline.orchestration.project import snapshots
from segmentation_pipeline.orchestration.work import Work
from segmentation_pipeline.storage.schemas import TABLES

POOL = "segmentation"  # limited to one run in dagster.yaml

WorkArea = dg.ResourceParam[Work]
SEGMENT_IDS = {"assignments": dg.AssetIn(metadata={"columns": ["segment_id"]})}


def snapshot_asset(group: str, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """An asset partitioned by snapshot date. One named like a table shows that table's schema."""

    def declare(body: Callable[..., Any]) -> dg.AssetsDefinition:
        table, metadata = TABLES.get(options.get("name", body.__name__)), {}
        if table:
            columns = [dg.TableColumn(f.name, str(f.type), f.meaning) for f in table.fields]
            metadata["dagster/column_schema"] = dg.TableSchema(columns)
        return dg.asset(
            group_name=group, partitions_def=snapshots, pool=POOL, metadata=metadata, **options
        )(_reporting_faults(body))

    return declare


def _reporting_faults(body: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(body)
    def yielding(*arguments: Any, **inputs: Any) -> Iterator[Any]:
        with as_failure():
            yield from body(*arguments, **inputs)

    return yielding if isgeneratorfunction(body) else as_failure()(body)


def as_table(frame: pd.DataFrame) -> dg.MetadataValue:
    """A small frame for the UI, which shows its cells as plain text. Never customers' rows."""
    cells = frame.round(3).astype(object).where(frame.notna(), None)
    return dg.MetadataValue.table([dg.TableRecord(row) for row in cells.to_dict("records")])
