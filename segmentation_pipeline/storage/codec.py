"""Frozen dataclasses as JSON, with their frames and large arrays as Parquet beside it.

Annotate a field as `Array`, `Frame` or `Series` to make it storable. Nothing is ever pickled.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import PlainSerializer, PlainValidator, SerializationInfo, TypeAdapter, ValidationInfo
from upath import UPath

from segmentation_pipeline.errors import DamagedFile
from segmentation_pipeline.storage.files import (
    read_parquet,
    require_known_version,
    write_bytes,
    write_parquet,
)

Value = TypeVar("Value")

INLINE_CELLS = 20_000  # beyond this a Parquet file is quicker than JSON text


@dataclass
class _Parts:
    """The Parquet files that belong to one JSON file."""

    owner: UPath
    count: int = 0

    def write(self, table: pa.Table) -> str:
        self.count += 1
        name = f"{self.owner.stem}.{self.count}.parquet"
        write_parquet(self.owner.with_name(name), table)
        return name

    def read(self, name: str) -> pa.Table:
        return read_parquet(self.owner.with_name(name))


def _dump_array(array: np.ndarray, info: SerializationInfo) -> dict[str, Any]:
    layout = {"dtype": array.dtype.name, "shape": array.shape}
    if info.context and array.size > INLINE_CELLS:
        return layout | {"file": info.context.write(pa.table({"cell": array.ravel()}))}
    return layout | {"cells": array.ravel().tolist()}


def _load_array(stored: dict[str, Any], info: ValidationInfo[Any]) -> np.ndarray:
    cells = info.context.read(stored["file"])["cell"] if "file" in stored else stored["cells"]
    return np.array(cells, dtype=stored["dtype"]).reshape(stored["shape"])


def _dump_frame(frame: pd.DataFrame | pd.Series, info: SerializationInfo[Any]) -> str:
    return info.context.write(pa.Table.from_pandas(pd.DataFrame(frame), preserve_index=None))


def _load_frame(name: str, info: ValidationInfo[Any]) -> pd.DataFrame:
    return info.context.read(name).to_pandas()


def _load_series(name: str, info: ValidationInfo[Any]) -> pd.Series:
    return _load_frame(name, info).iloc[:, 0]


Array = Annotated[np.ndarray, PlainValidator(_load_array), PlainSerializer(_dump_array)]
Frame = Annotated[pd.DataFrame, PlainValidator(_load_frame), PlainSerializer(_dump_frame)]
Series = Annotated[pd.Series, PlainValidator(_load_series), PlainSerializer(_dump_frame)]


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def save(path: UPath, value: Any, *, one_file: bool = False) -> None:
    """Store `value` as the JSON file `path`; with `one_file`, its arrays stay inside it."""
    context = None if one_file else _Parts(path)
    kind: Any = type(value)
    write_bytes(path, _adapter(kind).dump_json(value, context=context))


def is_same(first: Any, second: Any) -> bool:
    """Whether they would be stored alike, which `==` cannot tell of arrays."""
    kind: Any = type(first)
    return _adapter(kind).dump_json(first) == _adapter(kind).dump_json(second)


def load(path: UPath, kind: type[Value]) -> Value:
    adapter = _adapter(kind)  # type: ignore[arg-type]
    return adapter.validate_json(path.read_bytes(), context=_Parts(path))


def read_record(path: UPath, remedy: str) -> dict[str, Any]:
    """A published JSON file as it was written, unless it is damaged or of a newer format."""
    try:
        record = {"format_version": 1} | json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError, TypeError) as error:
        raise DamagedFile.at(path, not isinstance(error, FileNotFoundError), remedy) from error
    require_known_version(record["format_version"], path)
    return record


def load_record(
    path: UPath,
    kind: type[Value],
    remedy: str,
    from_version_1: Callable[[dict[str, Any]], dict[str, Any]] = dict,
) -> Value:
    record = read_record(path, remedy)
    try:
        record = from_version_1(record) if record["format_version"] == 1 else record
        return _adapter(kind).validate_python(record)  # type: ignore[arg-type]
    except (KeyError, TypeError, ValueError) as error:
        raise DamagedFile.at(path, True, remedy) from error
