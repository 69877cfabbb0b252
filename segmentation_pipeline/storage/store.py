"""Where everything lives in an output folder."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from upath import UPath

from segmentation_pipeline.storage.buckets import in_bucket
from segmentation_pipeline.storage.files import is_local, read_parquet, require_known_version
from segmentation_pipeline.storage.schemas import SUMMARY, TABLES

_DATE = "[0-9]" * 4 + "-[0-9][0-9]" * 2


def locate(path: str | Path | UPath) -> UPath:
    """A URL as it is, and a local path made absolute so that other processes agree on it."""
    text = str(path)
    if text.startswith("s3://"):
        return in_bucket(text)
    return UPath(text) if "://" in text else UPath(Path(text).expanduser().absolute())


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

    @property
    def work(self) -> UPath:
        return self.root / ".work"

    def holds(self, path: UPath) -> bool:
        """Whether `path` lies in one of the folders that only publishing may write to."""
        folders = (
            self.root.resolve() / name for name in (*TABLES, "models", "reports", "replaced")
        )
        return any(
            str(path.resolve()).startswith(f"{folder}{path.parser.sep}") for folder in folders
        )

    def read(self, name: str, date: dt.date, columns: list[str] | None = None) -> pa.Table:
        return read_parquet(self.table(name, date), columns)

    def is_complete(self, date: dt.date) -> bool:
        return self.table(SUMMARY.name, date).exists()

    def published(self) -> list[dt.date]:
        """The complete snapshots, oldest first."""
        return self._dates(SUMMARY.name, f"snapshot_date={_DATE}/data.parquet")

    def modelled(self) -> list[dt.date]:
        """The snapshots that have handed out ids: the complete ones and any left half-published."""
        return self._dates("models", f"{_DATE}/model.json")

    def neighbours(self, date: dt.date) -> tuple[dt.date | None, dt.date | None]:
        """The nearest complete snapshots before and after `date`."""
        dates = self.published()
        before = max((other for other in dates if other < date), default=None)
        return before, min((other for other in dates if other > date), default=None)

    def require_readable(self) -> None:
        """Refuse, before anything is changed, a folder that a newer release has written to."""
        for date in self.published():
            version = self.read(SUMMARY.name, date, ["format_version"])[0][0].as_py()
            require_known_version(version, self.table(SUMMARY.name, date))

    def _dates(self, folder: str, pattern: str) -> list[dt.date]:
        self.root.fs.invalidate_cache()
        found = (self.root / folder).glob(pattern)
        return sorted(dt.date.fromisoformat(path.parent.name[-10:]) for path in found)
