"""Named locks on an output folder, released by the system when their holder is killed.

They are PostgreSQL's where Dagster's storage is, and so hold across machines. Else they are files.
"""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import dagster as dg
from filelock import FileLock, Timeout

from segmentation_pipeline.orchestration.instance import database_of
from segmentation_pipeline.storage.store import Store

# A machine that vanishes closes no connection. With these the server notices within a minute.
_KEEPALIVE = (
    "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3"
)


class Locks(Protocol):
    def attempt(self, name: str) -> AbstractContextManager[bool]:
        """Hold the lock if it is free, without waiting. Gives whether it was."""

    def is_held(self, name: str) -> bool: ...

    def retire(self, name: str) -> None:
        """Remove what is left of a lock that will not be taken again."""


@dataclass(frozen=True)
class FileLocks:
    folder: Path

    @contextmanager
    def attempt(self, name: str) -> Iterator[bool]:
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / name)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            taken = False
        else:
            taken = True
        try:
            yield taken
        finally:
            lock.release()

    def is_held(self, name: str) -> bool:
        if not (self.folder / name).exists():
            return False
        with self.attempt(name) as taken:
            return not taken

    def retire(self, name: str) -> None:
        (self.folder / name).unlink(missing_ok=True)


@dataclass(frozen=True)
class DatabaseLocks:
    url: str
    scope: str = ""

    def attempt(self, name: str) -> AbstractContextManager[bool]:
        return self._session("pg_try_advisory_lock", name)

    def is_held(self, name: str) -> bool:
        # Shared, so that two who look at once do not take each other for the holder.
        with self._session("pg_try_advisory_lock_shared", name) as taken:
            return not taken

    def retire(self, name: str) -> None:
        """An advisory lock leaves nothing behind."""

    @contextmanager
    def _session(self, function: str, name: str) -> Iterator[bool]:
        import psycopg2

        key = int.from_bytes(hashlib.sha256(f"{self.scope} {name}".encode()).digest()[:7])
        with closing(psycopg2.connect(self.url)) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(f"{_KEEPALIVE}; SELECT {function}(%s)", [key])
            yield cursor.fetchone()[0]


def locks_for(instance: dg.DagsterInstance, store: Store) -> Locks:
    if url := database_of(instance):
        return DatabaseLocks(url, str(store.root))
    return FileLocks(store.local_folder / ".locks")
