"""A run whose stages hand their results on through files, which BI tools do not read.

Each reading of a file gets a folder of its own, and fixes the settings for all that follows from
it. So two runs never mix their files, and a later run of some assets alone builds on the latest
reading or, if that was blocked, on nothing.
"""

import datetime as dt
from functools import cached_property
from typing import Any

import pyarrow as pa
from upath import UPath

from segmentation_pipeline.customers import CustomerFile, Customers
from segmentation_pipeline.errors import InputError
from segmentation_pipeline.history.relatives import Relatives
from segmentation_pipeline.history.request import Request
from segmentation_pipeline.pipeline.fingerprint import fingerprint
from segmentation_pipeline.pipeline.opening import read_request, settle
from segmentation_pipeline.pipeline.stages import STAGES
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.report.page import Report
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.files import (
    read_parquet,
    remove_folder,
    write_bytes,
    write_frame,
)
from segmentation_pipeline.storage.ledger import Ledger
from segmentation_pipeline.storage.schemas import TABLES
from segmentation_pipeline.storage.source import Source, undamaged_source
from segmentation_pipeline.storage.store import Store, locate


class WorkArea:
    is_draft = False

    def __init__(self, today: Settings, date: dt.date, run_id: str) -> None:
        self.store, self.date, self.today = Store(locate(today.output.path)), date, today
        self._run_id, self._readings = run_id, self.store.work / str(date)
        self._values: dict[str, Any] = {}  # steps in one process need not read them back

    def begin(self, request: Request) -> None:
        """Start a new reading of this snapshot's file, in place of all earlier ones."""
        write_bytes(self._readings / "latest", self._run_id.encode())
        for folder in list(self._readings.iterdir()):
            if folder.name != "latest":
                remove_folder(folder)
        source, kin = settle(request, self.today, self.store, self._run_id)
        codec.save(self._readings / self._run_id / "source.json", source)
        self._request, self._kin = request, kin

    def read_file(self) -> tuple[CustomerFile, Relatives]:
        file, self.source = read_request(self._request, self.source, self._kin, self.store)
        if file.orders:
            codec.save(self.folder / "source.json", self.source)
        return file, self._kin

    @cached_property
    def folder(self) -> UPath:
        own, latest = self._readings / self._run_id, self._readings / "latest"
        return self._readings / latest.read_text() if not own.exists() and latest.exists() else own

    @cached_property
    def source(self) -> Source:
        return Source.load(self.stored(self.folder / "source.json", "raw_customers"), self.date)

    @property
    def staged(self) -> Store:
        """Finished files wait here, laid out as they will be published."""
        return Store(self.folder / "staged")

    @property
    def is_published(self) -> bool:
        """Whether the published snapshot came from this reading."""
        published = undamaged_source(self.store, self.date)
        return bool(published and published.run == self.source.run)

    @property
    def decided_at(self) -> int:
        """The ledger's revision when the staged model's ids were decided."""
        return int(self.stored(self.folder / "revision", "segmentation").read_bytes())

    def is_of(self, customers: Customers, source: Source) -> bool:
        """Whether its encoder and its sweeps are the ones that these would give."""
        file = self.folder / "fingerprint"
        return file.exists() and file.read_bytes() == fingerprint(customers, source)

    def run(self, name: str) -> Any:
        """Compute a stage, and store its result."""
        if name == "segmentation":
            write_bytes(self.folder / "revision", b"%d" % Ledger.load(self.store).revision)
        value = STAGES[name].compute(self)
        if name in TABLES:
            self.stage(name, value)
        elif isinstance(value, Report):
            value.save(self.staged.report(self.date))
        elif isinstance(value, Customers):  # nearly a copy of the file, and quicker made than read
            write_bytes(self.folder / "fingerprint", fingerprint(value, self.source))
            self._values[name] = value
        else:
            codec.save(self.folder / f"{name}.json", value)
            self._values[name] = value
        if isinstance(value, Segmentation):
            value.save(self.staged)
        pa.default_memory_pool().release_unused()  # most stages' memory is not Arrow's
        return value

    def stage(self, name: str, frame: Any, date: dt.date | None = None) -> None:
        write_frame(self.staged.table(name, date or self.date), frame, TABLES[name])

    def value(self, name: str) -> Any:
        if name not in self._values and STAGES[name].gives is Customers:
            self.stored(self.folder / "fingerprint", name)
            self._values[name] = STAGES[name].compute(self)
        elif name not in self._values:
            path = self.stored(self.folder / f"{name}.json", name)
            self._values[name] = codec.load(path, STAGES[name].gives)
        return self._values[name]

    def table(self, name: str, columns: list[str] | None = None) -> pa.Table:
        return read_parquet(self.table_file(name), columns)

    def table_file(self, name: str) -> UPath:
        """Before or after publishing moved it."""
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
