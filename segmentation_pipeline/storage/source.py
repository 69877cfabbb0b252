"""The file and the settings that a snapshot was made from."""

import datetime as dt
import hashlib
from dataclasses import dataclass
from typing import Any

from upath import UPath

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.settings import Execution, Settings
from segmentation_pipeline.storage import codec
from segmentation_pipeline.storage.store import Store


@dataclass(frozen=True)
class Source:
    location: str
    stamp: str  # changes whenever the file is touched, and costs nothing to check
    digest: str
    settings: Settings  # with the options laid over them
    options: dict[str, dict[str, Any]]  # from the command line, for a rerun from Dagster's UI
    run: str  # the run that read the file

    @classmethod
    def of(
        cls, file: UPath, settings: Settings, options: dict[str, dict[str, Any]], run: str
    ) -> "Source":
        try:
            stamp, digest = stamp_of(file), digest_of(file)
        except OSError as error:
            cause = error.strerror or "no such file"
            raise InputError(f"cannot read {file}: {cause}. Check the path.") from error
        settings = settings.model_copy(update={"execution": Execution()})  # it may hold a password
        return cls(str(file), stamp, digest, settings, options, run)

    @property
    def name(self) -> str:
        return UPath(self.location).name

    def matches(self, file: UPath) -> bool:
        """Whether `file` holds the same bytes."""
        return self.stamp == stamp_of(file) or self.digest == digest_of(file)


def stamp_of(file: UPath) -> str:
    file.fs.invalidate_cache()
    return str(file.fs.ukey(file.path))


def digest_of(file: UPath) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]


def source_of(store: Store, date: dt.date) -> Source | None:
    return codec.load(store.source(date), Source) if store.source(date).exists() else None
