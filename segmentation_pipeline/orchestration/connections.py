"""Open connections to Dagster's SQLite files for as long as a run lasts.

Dagster builds an engine, opens the file, syncs it and closes it for each of a run's thousand or so
queries, which takes longer than segmenting a small table. It has no setting for this, so its two
storage modules are lent another `create_engine`. Dagster's version is pinned exactly.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import sqlalchemy
from dagster._core.storage.event_log.sqlite import sqlite_event_log
from dagster._core.storage.runs.sqlite import sqlite_run_storage

BUSY_SECONDS = 30  # how long to wait while the UI or another run writes


class _KeptEngine(sqlalchemy.Engine):
    def dispose(self, close: bool = True) -> None:
        """Dagster calls this after every query."""


@contextmanager
def kept_connections(but_for: str | None = None) -> Iterator[None]:
    """`but_for` is a run whose log the UI follows, which it does by watching that file close."""
    engines: dict[str, sqlalchemy.Engine] = {}
    modules: list[Any] = [sqlite_event_log, sqlite_run_storage]
    original = modules[0].create_engine
    if getattr(original, "__module__", None) == __name__:  # an outer call already keeps them
        yield
        return

    def create_engine(url: str, **options: Any) -> sqlalchemy.Engine:
        if but_for and but_for in url:
            return original(url, **options)
        if url not in engines:
            engines[url] = engine = original(url, connect_args={"timeout": BUSY_SECONDS})
            # With a write-ahead log this loses nothing in a kill, and stays whole in a power cut.
            sqlalchemy.event.listen(
                engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous=1")
            )
            engine.__class__ = _KeptEngine
            restore.callback(engine.pool.dispose)
        return engines[url]

    with ExitStack() as restore:
        for module in modules:
            restore.callback(setattr, module, "create_engine", module.create_engine)
            module.create_engine = create_engine
        yield
