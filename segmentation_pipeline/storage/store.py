"""Where everything lives in an output folder."""

import datetime as dt
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from upath import UPath

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.storage.buckets import in_bucket
from segmentation_pipeline.storage.files import is_local, read_parquet
from segmentation_pipeline.storage.schemas import ASSIGNMENTS, SUMMARY, TABLES

_DATE = "[0-9]" * 4 + "-[0-9][0-9]" * 2


def locate(path: str | Path | UPath) -> UPath:
    """A URL as it is, and a local path made absolute so that other processes agree on it."""
    text = str(path)
    if text.startswith("s3://"):
        return in_bucket(text)
    return UPath(text) if "://" in text else UPath(Path(text).expanduser().absolute())


def in_home(name: str) -> Path:
    return Path.home() / ".segmentation-pipeline" / name


@dataclass(frozen=True)
class Store:
    """An output folder, or the staging folder that mirrors one."""

    root: UPath

    @property
    def is_local(self) -> bool:
        return is_local(self.root)

    def table(self, name: str, date: dt.date) -> UPath:
        return self.root / name / f"snapshot_date={date}" / "data.parquet"

    def model(self, date: dt.date) -> UPath:
        return self.root / "models" / str(date) / "model.json"

    def source(self, date: dt.date) -> UPath:
        return self.model(date).with_name("source.json")

    def report(self, date: dt.date) -> UPath:
        return self.root / "reports" / str(date) / "report.html"

    def replaced(self, date: dt.date) -> UPath:
        return self.root / "replaced" / str(date)

    def replaced_versions(self, date: dt.date) -> list["Store"]:
        folder = self.replaced(date)
        return (
            [Store(each) for each in folder.iterdir() if each.is_dir()] if folder.exists() else []
        )

    @property
    def ledger(self) -> UPath:
        return self.root / "models" / "history.json"

    @property
    def forgotten(self) -> UPath:
        return self.root / "models" / "forgotten.json"

    @property
    def drafts(self) -> "Store":
        return Store(self.root / "drafts")

    @property
    def journal(self) -> UPath:
        return self.root / ".publishing.json"

    @property
    def local_folder(self) -> Path:
        """Where to keep what must be on this machine's disk."""
        if self.is_local:
            return Path(self.root.path)
        return in_home(hashlib.sha256(str(self.root).encode()).hexdigest()[:16])

    @property
    def work(self) -> UPath:
        return self.root / ".work"

    def holds(self, path: UPath) -> bool:
        """Whether `path` lies in one of the folders that only publishing may write to."""
        folders = (
            self.root.resolve() / name
            for name in (*TABLES, "models", "reports", "replaced", "drafts")
        )
        return any(
            str(path.resolve()).startswith(f"{folder}{path.parser.sep}") for folder in folders
        )

    def read(self, name: str, date: dt.date, columns: list[str] | None = None) -> pa.Table:
        return read_parquet(self.table(name, date), columns)

    def is_complete(self, date: dt.date) -> bool:
        return self.table(SUMMARY.name, date).exists()

    def has_snapshot(self, date: dt.date) -> bool:
        return self.is_complete(date) or self.table(ASSIGNMENTS.name, date).exists()

    def snapshots(self) -> list[dt.date]:
        """Oldest first. One that has lost a file is among them, so that it is not passed over."""
        pattern = f"snapshot_date={_DATE}/data.parquet"
        return sorted({d for t in (SUMMARY, ASSIGNMENTS) for d in self._dates(t.name, pattern)})

    def modelled(self) -> list[dt.date]:
        return self._dates("models", f"{_DATE}/model.json")

    def neighbours(self, date: dt.date) -> tuple[dt.date | None, dt.date | None]:
        """The nearest snapshots before and after `date`."""
        dates = self.snapshots()
        before = max((other for other in dates if other < date), default=None)
        return before, min((other for other in dates if other > date), default=None)

    def require_writable(self) -> None:
        """Refuse, before a run begins, a folder on a disk that it could not finish in."""
        if not self.is_local:
            return
        root = next(path for path in (self.root, *self.root.parents) if path.exists())
        ours = (*TABLES, "models", "reports", "replaced", ".work", ".dagster", ".locks")
        for folder in (root, *(self.root / name for name in ours)):
            if folder.exists() and not os.access(folder.path, os.W_OK):
                raise InputError(
                    f"{folder} is read-only. Make it writable, or choose another folder with --out."
                )

    def _dates(self, folder: str, pattern: str) -> list[dt.date]:
        self.root.fs.invalidate_cache()
        found = (self.root / folder).glob(pattern)
        return sorted(dt.date.fromisoformat(path.parent.name[-10:]) for path in found)
