"""What the input's path holds: dated snapshots, or one input from which periods are cut."""

import datetime as dt
from dataclasses import dataclass

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.changes import Changes
from segmentation_pipeline.ingest.snapshots import Folder, scan_folder, single_origin, stated_date
from segmentation_pipeline.ingest.sources.database import takes_date
from segmentation_pipeline.ingest.sources.origin import Origin
from segmentation_pipeline.pipeline.planning import only_origin, published_source, still_there
from segmentation_pipeline.settings import Every, Settings
from segmentation_pipeline.storage.source import Source, undamaged_source
from segmentation_pipeline.storage.store import Store, locate


@dataclass(frozen=True)
class Watched:
    single: Origin | None  # unless the path is a folder of snapshots or of exports
    folder: Folder
    every: Every | None

    @property
    def exports(self) -> tuple[Origin, ...]:
        """Of the list that periods are cut from, the latest last."""
        dated = tuple(each for on_day in self.folder.dated.values() for each in on_day)
        if (self.folder.undated and dated) or self.folder.undated[1:]:
            names = " and ".join(each.name for each in (*self.folder.undated, *dated)[:2])
            raise InputError(
                f"periods are cut from one order list, and the folder has {names}. Name the one, "
                "or put each export's date in its name."
            )
        return dated or self.folder.undated


def watch(location: str, every: Every | None, store: Store) -> Watched:
    """Without `every`, a folder goes on with the --every that its list was last run with."""
    if single := single_origin(location):
        date = stated_date(single, None)
        folder = Folder({date: (single,)}, ()) if date else Folder({}, (single,))
    else:
        folder = scan_folder(locate(location))
    origins = [*folder.undated, *(each for on_day in folder.dated.values() for each in on_day)]
    places = {*map(str, origins), str(single or locate(location))}
    if not every and (latest := _latest_source(store)) and latest.location in places:
        every = latest.settings.orders.every
    return Watched(single, folder, every if origins else None)


def origin_for(date: dt.date, settings: Settings, store: Store, refit: bool) -> Origin:
    """For a partition launched from Dagster's UI, which gives only a date."""
    source = published_source(store, date, refit)
    origin = still_there(source) if source else None
    if not origin:
        watched = watch(settings.input.path, settings.orders.every, store)
        if origins := watched.folder.dated.get(date):
            return only_origin(date, origins, source, store, Changes(store))
        near = source or _latest_source(store)
        if watched.every and near and near.orders:
            origin = still_there(near)
        origin = origin or watched.single or (watched.exports[-1] if watched.every else None)
        if (
            origin
            and origin.stamp
            and not (watched.every or Changes(store).calendar(origin, settings, None))
        ):
            origin = None
    if not origin:
        gone = f", and {source.location} is gone" if source else ""
        raise InputError(
            f"{settings.input.path} has no file dated {date}{gone}. Put the file there."
        )
    if not origin.stamp and date != dt.date.today():
        _require_past(origin, date, source.settings if source else settings, store)
    return origin


def _require_past(database: Origin, date: dt.date, settings: Settings, store: Store) -> None:
    if not takes_date(settings.input) and not Changes(store).calendar(database, settings, None):
        raise InputError(
            f"{database.name} gives today's customers, which would be published as those of "
            f"{date}. To backfill, read it with a query that uses :snapshot_date."
        )


def _latest_source(store: Store) -> Source | None:
    return next((undamaged_source(store, date) for date in store.snapshots()[-1:]), None)
