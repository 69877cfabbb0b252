"""The roles and kinds that the settings give to a file's columns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

from segmentation_pipeline.customers import Column, Kind, Role
from segmentation_pipeline.errors import InputError, suggest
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
class Listed:
    roles: dict[str, Role]
    kinds: dict[str, Kind]

    def __contains__(self, name: str) -> bool:
        return name in self.roles or name in self.kinds


def resolve(file: str, given: Columns, names: Collection[str], known: Sequence[Column]) -> Listed:
    """`given` under the file's own spelling of each name."""
    spelling = {name_key(name): name for name in names}
    absent = {name_key(column.name) for column in known} - set(spelling)

    def assign(lists: dict[Value, str]) -> dict[str, Value]:
        assigned: dict[str, Value] = {}
        for value, key in lists.items():
            entries = getattr(given, key)
            for entry in [entries] if isinstance(entries, str) else entries or ():
                if name_key(entry) in absent:
                    continue
                if (name := spelling.get(name_key(entry))) is None:
                    raise InputError(
                        f'{file} has no column "{entry}", which is given under `{key}`. '
                        f"{suggest(entry, names)}"
                    )
                if assigned.setdefault(name, value) != value:
                    raise InputError(
                        f'column "{name}" is given under both `{lists[assigned[name]]}` and '
                        f"`{key}`. Keep it in one of them."
                    )
        return assigned

    role_lists: dict[Role, str] = {"id": "id", **ROLE_LISTS}
    return Listed(assign(role_lists), assign(KIND_LISTS))
