"""One run's work area, which BI tools do not read.

Each reading of a file gets a folder of its own, and fixes the settings for all that follows from
it. So two runs never mix their files, and a later run of some assets alone builds on the latest
reading or, if that was blocked, on nothing.
"""

import datetime as dt
import json
from collections.abc import Iterator
from functools import cached_property

import dagster as dg
import pandas as pd
from upath import UPath

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.orchestration.instance import OUT_TAG, exclusive
from segmentation_pipeline.orchestration.planning import Request, request_for
from segmentation_pipeline.orchestration.project import Project
from segmentation_pipeline.parallel import one_native_thread
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.files import conform, write_bytes, write_parquet
from segmentation_pipeline.storage.schemas import TABLES
from segmentation_pipeline.storage.source import Source, source_of
from segmentation_pipeline.storage.store import Store, locate

PARTITION_TAG = "dagster/partition"


class FileChoice(dg.Config):
    """Which file to read. Left empty, it is the snapshot's earlier file or the input folder's."""

    file: str = ""
    as_published: bool = False
    options: str = "{}"  # command-line options, as JSON


def run_config(request: Request) -> dict[str, object]:
    choice = {
        "file": str(request.file),
        "as_published": request.as_published,
        "options": json.dumps(request.options),
    }
    return {"ops": {"raw_customers": {"config": choice}}}


class Work:
    def __init__(self, project: Project, date: dt.date, run_id: str) -> None:
        self.store, self.date = project.store(), date
        self._project, self._run_id = project, run_id
        self._readings = self.store.work / str(date)

    def begin(self, choice: FileChoice) -> Source:
        """Start a new reading of this snapshot's file."""
        write_bytes(self._readings / "latest", self._run_id.encode())
        settings = self._project.settings()
        if choice.file:
            file, options = locate(choice.file), json.loads(choice.options)
        else:
            request = request_for(self.date, settings, self.store)
            file, options = request.file, request.options
        if choice.as_published and (published := source_of(self.store, self.date)):
            # How to read a file and whether to accept it are about the file, not the method.
            given = {key: options[key] for key in ("input", "history") if key in options}
            settings, options = published.settings, published.options | given
        source = Source.of(file, settings.override(options), options, self._run_id)
        codec.save(self._readings / self._run_id / "source.json", source)
        return source

    @cached_property
    def folder(self) -> UPath:
        if (own := self._readings / self._run_id).exists():
            return own
        latest = self._readings / "latest"
        return self._readings / latest.read_text() if latest.exists() else own

    @cached_property
    def source(self) -> Source:
        return codec.load(self.stored(self.folder / "source.json", "raw_customers"), Source)

    @property
    def settings(self) -> Settings:
        return self.source.settings

    @property
    def seed(self) -> int:
        return self.settings.sweep.seed

    @property
    def staged(self) -> Store:
        """Finished files wait here, laid out as they will be published."""
        return Store(self.folder / "staged")

    @property
    def is_published(self) -> bool:
        """Whether the published snapshot came from this reading."""
        published = source_of(self.store, self.date)
        return bool(published and published.run == self.source.run)

    def stage(self, name: str, frame: pd.DataFrame, date: dt.date | None = None) -> None:
        write_parquet(self.staged.table(name, date or self.date), conform(frame, TABLES[name]))

    def table(self, name: str) -> UPath:
        """The file of one of this reading's tables, before or after publishing moved it."""
        staged = self.staged.table(name, self.date)
        if not staged.exists() and self.is_published:
            return self.store.table(name, self.date)
        return self.stored(staged, name)

    def stored(self, path: UPath, asset: str) -> UPath:
        if not path.exists():
            raise InputError(
                f"{asset} is not there for {self.date}: it has not run since the file was last "
                "read, or a check blocked it. Materialize all assets of this snapshot."
            )
        return path

    def discard_other_readings(self) -> None:
        for folder in self._readings.iterdir():
            if folder.is_dir() and folder.name != self.folder.name:
                folder.fs.rm(folder.path, recursive=True)


@dg.resource(required_resource_keys={"project"}, description="The run's work area.")
def work_resource(context: dg.InitResourceContext) -> Iterator[Work]:
    project, run, instance = context.resources.project, context.run, context.instance
    assert run is not None and instance is not None
    try:
        date = dt.date.fromisoformat(run.tags.get(PARTITION_TAG, ""))
    except ValueError as error:
        raise InputError("a run needs one partition, named like 2026-01-31.") from error
    work = Work(project, date, run.run_id)
    with exclusive(work.store), one_native_thread():
        instance.add_run_tags(run.run_id, {OUT_TAG: str(work.store.root)})
        yield work
