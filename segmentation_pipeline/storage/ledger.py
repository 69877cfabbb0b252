"""What holds for a whole history, and outlives any one snapshot in it."""

from contextlib import suppress
from dataclasses import dataclass

from segmentation_pipeline.errors import DamagedFile
from segmentation_pipeline.spelling import name_key
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.schemas import FORMAT_VERSION
from segmentation_pipeline.storage.source import Option, source_of
from segmentation_pipeline.storage.store import Store

_REMEDY = (
    "Restore it from a backup, or delete it. It is then rebuilt from the snapshots, which do not "
    "show the ids of any that you have deleted."
)


@dataclass(frozen=True)
class Ledger:
    highest_id: int  # ever handed out, also by snapshots that have since been replaced or deleted
    ignored: tuple[Option, ...]  # given with --ignore, for every snapshot that is run from then on
    revision: int  # how often anything has been published
    run: str = ""  # that read the file which was published last
    format_version: int = FORMAT_VERSION

    @classmethod
    def load(cls, store: Store) -> "Ledger":
        if not store.ledger.exists():
            return _from_snapshots(store)
        return codec.load_record(store.ledger, cls, _REMEDY)

    def save(self, store: Store) -> None:
        codec.save(store.ledger, self, one_file=True)


def _from_snapshots(store: Store) -> Ledger:
    """For a folder that is new, has lost its ledger, or is of format version 1, which had none."""
    highest, sources = 0, []
    ignored: dict[str, Option] = {}
    for date in sorted({*store.modelled(), *store.snapshots()}):
        with suppress(DamagedFile):
            highest = max(highest, *store.read("segments", date, ["segment_id"])[0].to_pylist())
        with suppress(DamagedFile):
            model = codec.read_record(store.model(date), remedy="")
            highest = max(highest, model["ids_seen"], *(each["id"] for each in model["segments"]))
            source = source_of(store, date)
            sources += (
                [source]
                if source and source.purpose != "rebuild" and source.revision is not None
                else []
            )
            ignored |= {name_key(o.key): o for o in (source.options if source else ()) if o.ignores}
            for column in model["columns"]:
                if column["role"] != "ignored":
                    ignored.pop(name_key(column["name"]), None)
    if last := max(sources, key=lambda source: source.revision or 0, default=None):
        options = tuple(option for option in last.options if option.ignores)
        return Ledger(highest, options, (last.revision or 0) + 1, format_version=1)
    return Ledger(highest, tuple(ignored.values()), revision=0, format_version=1)
