"""Which of a snapshot's files are missing or cut short."""

import datetime as dt
from dataclasses import dataclass

from upath import UPath

from segmentation_pipeline.errors import DamagedFile
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.files import read_parquet, require_known_version
from segmentation_pipeline.storage.schemas import ALTERNATIVES, BACKTEST, SUMMARY, TABLES
from segmentation_pipeline.storage.store import Store

MODEL_REMEDY = (
    "Restore it from a backup, or run that snapshot's file with --refit, which fits a new model "
    "and gives its segments the published ids."
)


@dataclass(frozen=True)
class Damage:
    model: str | None  # the message, since a model cannot be rebuilt
    tables: list[UPath]


def find_damage(store: Store, date: dt.date) -> Damage | None:
    """Reads only the tables' footers. What a newer release wrote is refused."""
    model, tables, record = None, [], {}
    try:
        record = codec.read_record(store.model(date), MODEL_REMEDY)
    except DamagedFile as error:
        model = str(error)
    for name in TABLES:
        file = store.table(name, date)
        is_recent = name in (ALTERNATIVES.name, BACKTEST.name)
        if is_recent and not (record.get("has_alternatives") or file.exists()):
            continue
        try:
            for column in read_parquet(file, ["format_version"] if name == SUMMARY.name else []):
                require_known_version(column[0].as_py(), file)
        except DamagedFile:
            tables.append(file)
    return Damage(model, tables) if model or tables else None
