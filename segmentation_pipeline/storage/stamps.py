"""Whether a file has changed: by its stamp, which a listing gives, and else by its content."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from upath import UPath

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.storage.files import write_bytes
from segmentation_pipeline.storage.source import Source
from segmentation_pipeline.storage.store import Store


@dataclass(frozen=True)
class Stamped:
    path: UPath
    stamp: str  # changes with the content, but not with permissions, owner or storage class
    modified: float

    @classmethod
    def listed(cls, path: UPath, entry: Mapping[str, Any]) -> "Stamped":
        """From an entry of a listing."""
        if "ETag" in entry:
            tag = entry["ETag"].strip('"')
            return cls(path, f"{entry['size']}-{tag}", entry["LastModified"].timestamp())
        if entry.get("islink"):
            target = Path(path.path).stat()
            entry = {"size": target.st_size, "mtime": target.st_mtime}
        return cls(path, f"{entry['size']}-{entry['mtime']}", entry["mtime"])

    @classmethod
    def of(cls, path: UPath) -> "Stamped":
        path.fs.invalidate_cache()
        try:
            return cls.listed(path, path.fs.info(path.path))
        except OSError as error:
            raise _unreadable(path, error) from error


def digest_of(file: UPath) -> str:
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
    except OSError as error:
        raise _unreadable(file, error) from error


def _unreadable(file: UPath, error: OSError) -> InputError:
    cause = "no such file" if isinstance(error, FileNotFoundError) else error.strerror or error
    return InputError(f"cannot read {file}: {cause}. Check the path and its permissions.")


class Digests:
    """Remembered by stamp in the work area, so that a touched or copied file is read only once."""

    def __init__(self, store: Store) -> None:
        self._file, self._learnt = store.work / "digests.json", False

    @cached_property
    def _known(self) -> dict[str, list[str]]:
        with suppress(OSError, ValueError):
            return json.loads(self._file.read_bytes())
        return {}

    def is_source(self, file: Stamped, source: Source) -> bool:
        """Whether `file` holds the bytes that the snapshot was made from."""
        if file.stamp == source.stamp:
            return True
        stamp, digest = self._known.get(str(file.path), ("", ""))
        if stamp != file.stamp:
            digest, self._learnt = digest_of(file.path), True
            self._known[str(file.path)] = [file.stamp, digest]
        return digest == source.digest

    def save(self) -> None:
        if self._learnt:
            with suppress(OSError):  # a folder that cannot be written to can still be up to date
                write_bytes(self._file, json.dumps(self._known).encode())
