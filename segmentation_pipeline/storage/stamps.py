"""Whether a file has changed: by its stamp, which a listing gives, and else by its content."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from upath import UPath

from segmentation_pipeline.errors import InputError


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
        modified = entry["mtime"] if "mtime" in entry else path.fs.modified(path.path).timestamp()
        return cls(path, f"{entry['size']}-{modified}", modified)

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
    if isinstance(error, FileNotFoundError):
        return InputError(f"{file} does not exist. Check the path.")
    cause = error.strerror or error
    return InputError(f"cannot read {file}: {cause}. Check the path and its permissions.")
