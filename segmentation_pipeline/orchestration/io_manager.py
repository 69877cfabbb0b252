"""Assets to Parquet in the work area, and back."""

from typing import Any

import dagster as dg
from upath import UPath

from segmentation_pipeline.orchestration.faults import as_failure
from segmentation_pipeline.orchestration.work import Work
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.files import read_parquet
from segmentation_pipeline.storage.schemas import TABLES


class ParquetIOManager(dg.IOManager):
    """An asset named like a table is staged for publishing. Any other is a dataclass, stored as
    JSON with its frames and arrays in Parquet.
    """

    def __init__(self, work: Work) -> None:
        self._work = work
        self._in_memory: dict[str, Any] = {}  # steps in one process need not read them back

    @as_failure()
    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        name = context.asset_key.path[-1]
        if name in TABLES:
            context.add_output_metadata({"dagster/row_count": len(obj)})
            self._work.stage(name, obj)
        else:
            codec.save(self._path(name), obj)
            self._in_memory[name] = obj

    @as_failure()
    def load_input(self, context: dg.InputContext) -> Any:
        name = context.asset_key.path[-1]
        if name in TABLES:
            columns = (context.definition_metadata or {}).get("columns")
            return read_parquet(self._work.table(name), columns).to_pandas()
        if name not in self._in_memory:
            path = self._work.stored(self._path(name), name)
            self._in_memory[name] = codec.load(path, context.dagster_type.typing_type)
        return self._in_memory[name]

    def _path(self, name: str) -> UPath:
        return self._work.folder / f"{name}.json"


@dg.io_manager(required_resource_keys={"work"}, description="Parquet files in the work area.")
def parquet_io_manager(context: dg.InitResourceContext) -> ParquetIOManager:
    return ParquetIOManager(context.resources.work)
