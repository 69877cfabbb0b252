"""A stage is a plain function whose parameters are named after the stages that it needs."""

import datetime as dt
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from inspect import getdoc, signature
from typing import Any, Protocol

import pyarrow as pa

from segmentation_pipeline.customers import CustomerFile
from segmentation_pipeline.history.relatives import Relatives
from segmentation_pipeline.pipeline.compiling import compiling_announced
from segmentation_pipeline.storage.source import Source
from segmentation_pipeline.storage.store import Store


class SnapshotRun(Protocol):
    """What a stage may ask of the run that it is in, through a parameter named `run`."""

    date: dt.date
    store: Store  # the history, which stages only read
    is_draft: bool

    @property
    def source(self) -> Source: ...

    def read_file(self) -> tuple[CustomerFile, Relatives]: ...

    def table(self, name: str, columns: list[str] | None = None) -> pa.Table: ...

    def value(self, name: str) -> Any: ...


@dataclass(frozen=True)
class Stage:
    name: str
    group: str
    description: str
    function: Callable[..., Any]
    inputs: Mapping[str, str]  # from parameter to stage
    tables: Sequence[str]  # that it reads through the run, a few columns at a time

    @property
    def upstream(self) -> list[str]:
        return [*self.inputs.values(), *self.tables]

    @property
    def gives(self) -> type:
        return signature(self.function).return_annotation

    def compute(self, run: SnapshotRun) -> Any:
        given = {parameter: run.value(name) for parameter, name in self.inputs.items()}
        with compiling_announced():
            return self.function(**given, **({"run": run} if _takes_run(self.function) else {}))


class Stages(dict[str, Stage]):
    """By name, each after those that it needs."""

    def parents(self, stage: Stage) -> list[str]:
        """The tables that it reads, and those of its inputs that no other is made from."""

        @cache
        def ancestors(name: str) -> set[str]:
            return {each for near in self[name].upstream for each in (near, *ancestors(near))}

        implied = {each for name in stage.upstream for each in ancestors(name)}
        return [*(name for name in stage.inputs.values() if name not in implied), *stage.tables]

    def add(
        self,
        group: str,
        *,
        name: str | None = None,
        description: str | None = None,
        inputs: Mapping[str, str] = {},
        tables: Sequence[str] = (),
    ) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
        def register(function: Callable[..., Any]) -> Callable[..., Any]:
            named = {each: each for each in signature(function).parameters if each in self}
            key, text = name or function.__name__, description or getdoc(function) or ""
            self[key] = Stage(key, group, text, function, {**named, **inputs}, tables)
            return function

        return register


def _takes_run(function: Callable[..., Any]) -> bool:
    return "run" in signature(function).parameters
