"""What the settings say of a file's columns."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TypeVar

from segmentation_pipeline.columns import Kind, Role
from segmentation_pipeline.errors import InputError, suggest
from segmentation_pipeline.ingest.values.meaning import Stated
from segmentation_pipeline.settings import Columns
from segmentation_pipeline.spelling import name_key

Value = TypeVar("Value")

ROLE_LISTS: dict[Role, str] = {
    "outcome": "outcomes",
    "descriptor": "descriptors",
    "ignored": "ignore",
}
KIND_LISTS: dict[Kind, str] = {"number": "numeric", "category": "categorical", "date": "dates"}


@dataclass(frozen=True)
class Given:
    roles: dict[str, Role]
    kinds: dict[str, Kind]
    wanted: dict[str, Stated]

    def __contains__(self, name: str) -> bool:
        return name in self.roles or name in self.kinds


def resolve(
    file: str,
    columns: Columns,
    names: Collection[str],
    aliases: Mapping[str, str],
    known: Collection[str],
) -> Given:
    """Under the file's own spelling of each name. One that is `known` may be absent."""
    spelling = {name_key(alias): name for name, alias in aliases.items() if name in names}
    spelling |= {name_key(name): name for name in names}
    absent = {name_key(name) for name in known} - set(spelling)

    def entries(key: str) -> dict[str, str]:
        """From the file's spelling to that of the settings."""
        listed, found = getattr(columns, key), {}
        for entry in [listed] if isinstance(listed, str) else listed or ():
            if name_key(entry) in spelling:
                found[spelling[name_key(entry)]] = entry
            elif name_key(entry) not in absent:
                raise InputError(
                    f'{file} has no column "{entry}", which is given under `{key}`. '
                    f"{suggest(entry, names)}"
                )
        return found

    def assign(lists: Mapping[str, Value]) -> dict[str, Value]:
        keys: dict[str, str] = {}
        for key in lists:
            for name in entries(key):
                if lists[keys.setdefault(name, key)] != lists[key]:
                    raise InputError(
                        f'column "{name}" is given under both `{keys[name]}` and `{key}`. Keep it '
                        "in one of them."
                    )
        return {name: lists[key] for name, key in keys.items()}

    roles: dict[str, Role] = {"id": "id", **{key: role for role, key in ROLE_LISTS.items()}}
    kinds = assign({key: kind for kind, key in KIND_LISTS.items()})
    unordered = {name for name, kind in kinds.items() if kind == "category"}
    missing, ordinal, lists = entries("missing"), entries("ordinal"), entries("lists")
    wanted = {
        name: Stated(
            codes=columns.missing[missing[name]] if name in missing else None,
            order=columns.ordinal[ordinal[name]]
            if name in ordinal
            else ()
            if name in unordered
            else None,
            is_list=name in lists,
        )
        for name in names
    }
    return Given(assign(roles), kinds | dict.fromkeys([*ordinal, *lists], "category"), wanted)
