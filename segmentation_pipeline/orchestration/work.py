"""One run's work area, which BI tools do not read.

Each reading of a file gets a folder of its own, and fixes the settings for all that follows from
it. So two runs never mix their files, and a later run of some assets alone builds on the latest
reading or, if that was blocked, on nothing.
"""

import datetime as dt
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cached_property

import dagster as dg
import pandas as pd
from upath import UPath

from segmentation_pipeline.columns import Unwanted
from segmentation_pipeline.errors import DamagedFile, InputError
from segmentation_pipeline.history.options import source_for
from segmentation_pipeline.history.relatives import Relatives
from segmentation_pipeline.orchestration.connections import kept_connections
from segmentation_pipeline.orchestration.handover import Handover
from segmentation_pipeline.orchestration.records import STAMP_TAG, attempt_stamp, ignored_tag
from segmentation_pipeline.orchestration.run_options import RunOptions
from segmentation_pipeline.orchestration.turns import PARTITION_TAG, Turns
from segmentation_pipeline.parallel import one_native_thread
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.files import conform, remove_folder, write_bytes, write_parquet
from segmentation_pipeline.storage.ledger import Ledger
from segmentation_pipeline.storage.publishing import finish_interrupted
from segmentation_pipeline.storage.schemas import TABLES
from segmentation_pipeline.storage.source import Request, Source, source_of
from segmentation_pipeline.storage.stamps import Stamped
from segmentation_pipeline.storage.store import Store, locate

_AHEAD = "-ahead"  # ends the name of a provisional reading, which never becomes the latest


class Work:
    def __init__(
        self, settings: Settings, date: dt.date, reading: str, instance: dg.DagsterInstance
    ) -> None:
        """`reading` names the folder that `begin` makes: the run's id."""
        self.store, self.date = Store(locate(settings.output.path)), date
        self._today, self._reading, self.instance = settings, reading, instance
        self._readings = self.store.work / str(date)

    @property
    def head_start(self) -> "Work":
        """The area for what this run makes on workers before its turn."""
        return Work(self._today, self.date, self._reading + _AHEAD, self.instance)

    def begin(self, options: RunOptions) -> tuple[Request, Relatives]:
        """Start a new reading of this snapshot's file."""
        request = options.request(self.date, self._today, self.store)
        if not self._reading.endswith(_AHEAD):
            stamp = attempt_stamp(Stamped.of(request.file), self._today)
            self.instance.add_run_tags(self._reading, {STAMP_TAG: stamp})
            finish_interrupted(self.store, has_turn=True)
            write_bytes(self._readings / "latest", self._reading.encode())
            self.discard_other_readings()
        kin = Relatives.of(self.store, self.date, request.refit)
        source = source_for(request, self._today, kin, Ledger.load(self.store), self._reading)
        codec.save(self._readings / self._reading / "source.json", source)
        return request, kin

    def note_unwanted(self, unwanted: Unwanted) -> None:
        self.instance.add_run_tags(self._reading.removesuffix(_AHEAD), ignored_tag(unwanted))

    @cached_property
    def folder(self) -> UPath:
        own = self._readings / self._reading
        if own.exists() or self._reading.endswith(_AHEAD):
            return own
        latest = self._readings / "latest"
        return self._readings / latest.read_text() if latest.exists() else own

    @cached_property
    def source(self) -> Source:
        return Source.load(self.stored(self.folder / "source.json", "raw_customers"), self.date)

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
        with suppress(DamagedFile):
            published = source_of(self.store, self.date)
            return bool(published and published.run == self.source.run)
        return False

    def stage_model(self, segmentation: Segmentation) -> None:
        """With the state of the history that its ids were decided in."""
        segmentation.save(self.staged)
        write_bytes(self.folder / "revision", b"%d" % Ledger.load(self.store).revision)

    @property
    def decided_at(self) -> int:
        return int(self.stored(self.folder / "revision", "segmentation").read_bytes())

    def stage(self, name: str, frame: pd.DataFrame, date: dt.date | None = None) -> None:
        write_parquet(self.staged.table(name, date or self.date), conform(frame, TABLES[name]))

    def table(self, name: str) -> UPath:
        """The file of one of this reading's tables, before or after publishing moved it."""
        staged = self.staged.table(name, self.date)
        if not staged.exists() and self.is_published:
            return self.store.table(name, self.date)
        return self.stored(staged, name)

    def stored(self, path: UPath, asset: str, since: str | None = None) -> UPath:
        if since and self.is_published and not path.exists():
            raise InputError(
                f"{asset} has not run for {self.date} since {since} did. Materialize {since} with "
                "all the assets after it."
            )
        if not path.exists():
            raise InputError(
                f"{asset} is not there for {self.date}: it has not run since the file was last "
                "read, or a check blocked it. Materialize all assets of this snapshot."
            )
        return path

    def discard_other_readings(self) -> None:
        """Runs that wait for their turn have only head starts here, and those are spared."""
        folders = list(self._readings.iterdir())  # first, or a run could start unseen
        if len(folders) == 1:
            return
        runs = Turns(self.instance, self.store).unfinished()
        waiting = {run.run_id + _AHEAD for run in runs if run.run_id != self._reading}
        spared = {(self._readings / "latest").read_text(), *waiting}
        for folder in folders:
            if folder.is_dir() and folder.name not in spared:
                remove_folder(folder)


def date_of(run: dg.DagsterRun) -> dt.date:
    name = run.tags.get(PARTITION_TAG, "")
    try:
        date = dt.date.fromisoformat(name)
    except ValueError:
        date = None
    if not date or str(date) != name:  # 20260131 parses too, but would not sort as a date
        raise InputError("a run needs one partition, named like 2026-01-31.")
    return date


@dg.resource(required_resource_keys={"project"}, description="The run's work area.")
def work_resource(context: dg.InitResourceContext) -> Iterator[Work]:
    run, instance = context.run, context.instance
    assert run is not None and instance is not None
    handover = Handover.receive(instance, run.run_id)
    settings = handover.settings if handover else context.resources.project.settings()
    work = Work(settings, date_of(run), run.run_id, instance)
    turns = Turns(instance, work.store)
    with ExitStack() as held:
        if not handover:
            held.enter_context(turns.running(run.run_id))
            turns.await_turn(held, str(work.date))
            held.enter_context(kept_connections(but_for=run.run_id))
            finish_interrupted(work.store, has_turn=True)
        elif run.is_finished or not turns.is_running(run.run_id):
            raise RuntimeError("The run that sent this step has stopped, and its turn is over.")
        held.enter_context(one_native_thread())
        yield work.head_start if handover and handover.head_start else work
