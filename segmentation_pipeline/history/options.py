"""What a run remembers: the one place where settings, options and earlier runs' options meet.

Roles and pins pass from snapshot to snapshot, an ignored column holds for the whole history, and
how to open a file stays with that file. A later edit of the settings beats them all.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from segmentation_pipeline.columns import Column, Reason
from segmentation_pipeline.errors import DamagedFile
from segmentation_pipeline.history.relatives import Published, Relatives
from segmentation_pipeline.history.request import Request
from segmentation_pipeline.settings import READS, Columns, Execution, Settings
from segmentation_pipeline.spelling import name_key
from segmentation_pipeline.storage.calendar import Span
from segmentation_pipeline.storage.ledger import Ledger
from segmentation_pipeline.storage.source import WORTH, Option, Source, as_options, stated_in
from segmentation_pipeline.storage.store import Store


def source_for(
    request: Request, digest: str, today: Settings, kin: Relatives, ledger: Ledger, run: str
) -> Source:
    origin, own = request.origin, kin.own_source
    unchanged = own if own and origin.stamp and own.digest == digest else None
    published = own if request.mode == "as_published" else None
    base, refit = today, today.history.refit
    if published:
        # A freeze, an ignored column and the user's suite reach back: a correction evades none.
        base = published.settings.override({"columns": {"ignore": today.columns.ignore}})
        base = base.model_copy(update={"quality": today.quality})
        refit = "never" if refit == "never" else published.settings.history.refit

    earlier = _remembered(request, kin, refit == "never", bool(published or unchanged))
    earlier = [*(option for option in earlier if not option.ignores), *ledger.ignored]
    ignored = set(map(name_key, today.columns.ignore))
    earlier = [
        option
        if published and name_key(option.key) not in ignored
        else _after_edits(option, today, request)
        for option in earlier
    ]
    options = _latest([*earlier, *as_options(request.options, request.date, today)])
    settings = _laid_over(base, options)
    purpose: Any = "refit" if request.refit else "run"
    if published and unchanged and not (request.options or request.refit):
        settings, options, purpose = published.settings, published.options, "rebuild"

    accepted = today.history.accept_changes or request.accepted_digest == digest
    if unchanged:  # what is published already has been accepted
        accepted |= unchanged.settings.input.sheet == settings.input.sheet
    settings = settings.override({"history": {"refit": refit, "accept_changes": accepted}})
    settings = settings.model_copy(update={"execution": Execution()})  # it may hold a password
    return Source(
        str(origin), origin.stamp, digest, settings, options, run, purpose, ledger.revision
    )


def with_orders(source: Source, span: Span, request: Request, own: Source | None) -> Source:
    """A list that has only grown gives its snapshot back as it was, with what happened next."""
    is_plain = request.mode == "as_published" and not (request.options or request.refit)
    if own and own.orders and is_plain and own.settings.columns == source.settings.columns:
        source = replace(source, purpose="rebuild" if own.orders.digest == span.digest else "run")
    return replace(source, orders=span)


def _remembered(request: Request, kin: Relatives, frozen: bool, same_file: bool) -> list[Option]:
    own, parent = kin.own_source, kin.parent.source if kin.parent else None

    def goes_on(source: Source | None) -> bool:
        """Whether this is the order list or the database that it was made from."""
        is_lasting = source and (source.orders or not source.stamp)
        return bool(source and is_lasting and source.location == str(request.origin))

    passed_on = [
        o for o in (parent.options if parent else ()) if not o.stays_with_file or goes_on(parent)
    ]
    if not own:
        return passed_on
    same_file |= goes_on(own)
    options = [option for option in own.options if same_file or not option.stays_with_file]
    if request.mode == "restate" and parent and not frozen:
        return [*passed_on, *(option for option in options if option.given_for == request.date)]
    return options


def _after_edits(option: Option, today: Settings, request: Request) -> Option:
    stated = stated_in(today, option.section, option.key, option.value)
    edited = stated != option.overruled
    if option.section == "columns":  # to take an ignored column off a list is not to want it back
        edited = bool({*stated} - {*option.overruled})
    if edited and option.value is not None:
        option = replace(option, value=None, given_for=request.date)
    return replace(option, overruled=stated)


def _latest(options: Iterable[Option]) -> tuple[Option, ...]:
    """The last word on each matter."""
    latest: dict[tuple[str, str], Option] = {}
    for option in options:
        if (option.section, option.value) == ("columns", "id"):
            latest = {matter: other for matter, other in latest.items() if other.value != "id"}
        is_read = option.section == "input" and option.key in READS
        latest[option.section, READS[0] if is_read else name_key(option.key)] = option
    return tuple(latest.values())


def _laid_over(settings: Settings, options: Iterable[Option]) -> Settings:
    overrides: dict[str, dict[str, Any]] = {"input": {}, "orders": {}, "columns": {}, "select": {}}
    for option in (option for option in options if option.value is not None):
        if option.section != "columns":
            overrides["columns" if option.section == WORTH else option.section][option.key] = (
                option.value
            )
        elif option.value == "id":
            overrides["columns"]["id"] = option.key
        else:
            overrides["columns"].setdefault(str(option.value), []).append(option.key)
    return settings.override(overrides).without_auto()


def known_columns(request: Request, source: Source, kin: Relatives, store: Store) -> list[Column]:
    """The roles and readings that carry over.

    A name that is known may be absent from this file, where any other in the settings is an error.
    """
    listed = source.settings.columns.lists_by_name()
    given = Columns.model_validate(request.options.get("columns", {})).lists_by_name()
    names = [option.key for option in source.options if option.section == "columns"]
    names += source.settings.columns.ignore if request.mode == "as_published" else ()
    names = [name for name in names if name_key(name) not in given]
    for relative in kin.nearest_first:
        names += [column.name for column in relative.segmentation.columns]
        names += relative.source.settings.columns.ignore if relative.source else ()
    if listed.keys() - set(map(name_key, names)):
        names += _ever_held(store)
    known = {
        name_key(n): Column(n, "ignored", None, Reason.EMPTY)
        for n in names
        if name_key(n) in listed
    }
    sources = kin.nearest_first[::-1]
    if request.mode == "restate" and source.settings.history.refit != "never":
        sources.reverse()
    for relative in sources:
        is_later = relative.segmentation.date > request.date
        for column in _still_wanted(relative, listed):
            if is_later and column.reason == Reason.SHARE:  # later orders made it a column
                continue
            # What was only inferred to be of no use is looked at again in a corrected file.
            if relative is not kin.own or column.role != "ignored":
                known[name_key(column.name)] = column
    return list(known.values())


def _ever_held(store: Store) -> Iterator[str]:
    for date in store.snapshots():
        for version in (store, *store.replaced_versions(date)):
            with suppress(DamagedFile):
                yield from version.read("columns", date, ["column"])[0].to_pylist()


def _still_wanted(relative: Published, listed: dict[str, tuple[str, ...]]) -> list[Column]:
    """Without the columns whose role was given, and has since been taken out of the settings."""
    was = relative.source.settings.columns.lists_by_name() if relative.source else {}
    withdrawn = {key for key, lists in was.items() if {*lists} - {*listed.get(key, ())}}
    return [c for c in relative.segmentation.columns if name_key(c.name) not in withdrawn]
