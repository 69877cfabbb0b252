"""A trial run against the history, which leaves only files under `drafts/`."""

from contextlib import suppress
from uuid import uuid4

from segmentation_pipeline.errors import DamagedFile, InputError
from segmentation_pipeline.history.comparison import Comparison
from segmentation_pipeline.history.relatives import Relatives
from segmentation_pipeline.history.request import Request
from segmentation_pipeline.parallel import one_native_thread
from segmentation_pipeline.pipeline.in_memory import MemoryRun
from segmentation_pipeline.pipeline.opening import read_request, settle
from segmentation_pipeline.pipeline.stages import STAGES, comparison
from segmentation_pipeline.pipeline.work_area import WorkArea
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.files import write_parquet
from segmentation_pipeline.storage.publishing import discard, folder_lock
from segmentation_pipeline.storage.schemas import SUMMARY, TABLES
from segmentation_pipeline.storage.store import Store


def draft(request: Request, today: Settings, store: Store) -> Comparison | None:
    """In place of the earlier draft of that date, laid out like the output folder."""
    date, drafts = request.date, store.drafts
    with folder_lock(store), one_native_thread():
        source, kin = settle(request, today, store, uuid4().hex)
        run = MemoryRun(*read_request(request, source, kin, store), kin, store, is_draft=True)
        _take_over(run, WorkArea(today, date, source.run), kin)
        tables, report = {name: run.table(name) for name in TABLES}, run.value("report")
        discard(drafts, date)
        run.value("segmentation").save(drafts)
        codec.save(drafts.source(date), run.source)
        report.save(drafts.report(date))
        for name in sorted(tables, key=lambda name: name == SUMMARY.name):
            write_parquet(drafts.table(name, date), tables[name])
        return comparison(run.value("segmentation"), run.value("clean_customers"), run)


def _take_over(run: MemoryRun, last: WorkArea, kin: Relatives) -> None:
    """The sweeps and maps of the date's last run, where this one's would be the same."""
    if not last.is_of(run.value("clean_customers"), run.source):
        return
    with suppress(InputError, ValueError):  # what that run did not leave whole is computed
        for stage in STAGES.values():
            if stage.group == "sweeps":
                run.take_over(stage.name, last.value(stage.name))
    old, new = kin.own and kin.own.segmentation, run.value("segmentation")
    is_alike = old and old.columns == new.columns and codec.is_same(old.encoder, new.encoder)
    with suppress(DamagedFile):
        if is_alike and last.is_published:
            run.take_over("embeddings", run.store.read("embeddings", run.date))
