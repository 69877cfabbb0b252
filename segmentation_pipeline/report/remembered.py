"""What earlier options still do, in words. It imports little, since an idle run says it too."""

import datetime as dt
from collections.abc import Iterator

from segmentation_pipeline.settings import AUTO, Settings
from segmentation_pipeline.storage.ledger import Ledger
from segmentation_pipeline.storage.purging import holders
from segmentation_pipeline.storage.source import source_of
from segmentation_pipeline.storage.store import Store


def pin_lines(store: Store, date: dt.date) -> Iterator[str]:
    source = source_of(store, date)
    for option in source.options if source else ():
        given = f"--{option.key} {option.value}, given for {option.given_for}"
        if option.section != "select" or option.value is None:
            continue
        if option.value != AUTO:
            yield f"Pinned by {given}. The pin passes on until --{option.key} auto lifts it."
        elif option.overruled:
            yield f"The pin in the settings is lifted by {given}, until that key is edited."


def still_stored_lines(store: Store, settings: Settings) -> Iterator[str]:
    ignored = [*settings.columns.ignore, *(option.key for option in Ledger.load(store).ignored)]
    for name, dates in holders(store, ignored).items():
        which = f"{len(dates)} snapshots, {dates[0]} to {dates[-1]}, hold"
        which = which if dates[1:] else f"the snapshot of {dates[0]} holds"
        yield f'"{name}" is ignored, but {which} it until you run the folder with --restate.'
