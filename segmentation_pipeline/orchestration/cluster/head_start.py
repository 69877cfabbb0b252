"""Whether what a run made ahead of its turn still holds, and taking it over if so."""

import json

from upath import UPath

from segmentation_pipeline.orchestration.work import Work
from segmentation_pipeline.storage.files import move
from segmentation_pipeline.storage.stamps import digest_of

CUSTOMERS = "clean_customers"
READING = frozenset({"raw_customers", CUSTOMERS})  # they look at the history, so they run again
LAST_AHEAD = "selected_models"  # from the reading to here, only customers and settings count


def read_alike(ahead: Work, work: Work) -> bool:
    return ahead.settings == work.settings and _customers(ahead) == _customers(work)


def adopt(ahead: Work, work: Work, assets: set[str]) -> None:
    for file in _files_of(ahead, assets):
        move(file, work.folder / file.name)


def _customers(work: Work) -> list[object]:
    """The stored customers, but for the sentences that explain their columns' roles."""
    layout = json.loads((work.folder / f"{CUSTOMERS}.json").read_bytes())
    layout["columns"] = [column | {"reason": ""} for column in layout["columns"]]
    parts = (file for file in _files_of(work, {CUSTOMERS}) if file.suffix != ".json")
    return [layout, *map(digest_of, parts)]


def _files_of(work: Work, assets: set[str]) -> list[UPath]:
    files = sorted(work.folder.iterdir(), key=str)
    return [file for file in files if file.name.partition(".")[0] in assets]
