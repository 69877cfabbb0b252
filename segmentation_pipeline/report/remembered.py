"""What earlier options still do, in words. It imports little, since an idle run says it too."""

import datetime as dt
from collections.abc import Iterator
from contextlib import suppress

from segmentation_pipeline.columns import PERSONAL, Unwanted
from segmentation_pipeline.errors import DamagedFile
from segmentation_pipeline.settings import AUTO, Settings
from segmentation_pipeline.spelling import name_key
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.ledger import Ledger
from segmentation_pipeline.storage.purging import holders
from segmentation_pipeline.storage.source import source_of, stated_in
from segmentation_pipeline.storage.store import Store


def pin_lines(store: Store, date: dt.date, today: Settings | None = None) -> Iterator[str]:
    """With `today`, not of the pins that an edit of those settings is about to lift."""
    source = source_of(store, date)
    for option in source.options if source else ():
        given = f"--{option.key} {option.value}, given for {option.given_for}"
        is_filter = (option.section, option.key) == ("input", "where")
        if not (option.section == "select" or is_filter) or option.value is None:
            continue
        if today and stated_in(today, option.section, option.key, option.value) != option.overruled:
            continue
        if is_filter:
            if source and source.settings.input.condition:
                yield f"Filtered by {given}. The filter passes on until --where true lifts it."
        elif option.value != AUTO:
            yield f"Pinned by {given}. The pin passes on until --{option.key} auto lifts it."
        elif option.overruled:
            yield f"The pin in the settings is lifted by {given}, until that key is edited."


def still_stored_lines(store: Store, settings: Settings, latest: dt.date) -> Iterator[str]:
    ignored = [*settings.columns.ignore, *(option.key for option in Ledger.load(store).ignored)]
    columns = []
    with suppress(DamagedFile):
        columns = codec.read_record(store.model(latest), remedy="")["columns"]
    ignored += [column["name"] for column in columns if column["reason"] in PERSONAL]
    births = [c["name"] for c in columns if (c.get("reading") or {}).get("as_age")]
    unwanted = Unwanted(frozenset(map(name_key, ignored)), frozenset(map(name_key, births)))
    for name, dates in holders(store, unwanted).items():
        which = f"{len(dates)} snapshots, {dates[0]} to {dates[-1]}, hold"
        which = which if dates[1:] else f"the snapshot of {dates[0]} holds"
        remedy = "until you run the folder with --restate"
        yield f'"{name}" is no longer stored, but {which} it {remedy}.'
