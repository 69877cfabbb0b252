"""The error that the user can fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """The input or the settings are at fault. The message names the cause and the remedy."""


class DamagedFile(InputError):
    """A file in the output folder is missing or cannot be read."""

    @classmethod
    def at(cls, path: object, exists: bool, remedy: str) -> "DamagedFile":
        return cls(f"{path} is {'damaged' if exists else 'missing'}. {remedy}")


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to `name`, or lists some when none is near."""
    folded = {option.casefold(): option for option in known}
    if near := get_close_matches(name.casefold(), folded, n=1):
        return f'Did you mean "{folded[near[0]]}"?'
    shown = list(folded.values())
    return f"Choose from: {', '.join(shown[:12])}{', ...' if len(shown) > 12 else ''}."
