"""Open connections to Dagster's SQLite files for as long as a run lasts.

Dagster opens, syncs and closes a file for each query, and compiles the query anew, which takes
longer than segmenting a small table. SQLAlchemy's events let us hand it what it had before.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import get_ident
from typing import Any

import dagster as dg
from sqlalchemy import Connection, Dialect, Engine, event

BUSY_SECONDS = 30  # how long to wait while the UI or another run writes


class _Kept(sqlite3.Connection):
    idle: list["_Kept"]

    def close(self) -> None:
        """SQLAlchemy calls this after every query."""
        self.idle.append(self)


class _Compiled(dict[Any, Any]):
    """A `compiled_cache` for many engines. Each has a dialect object, and all of them are alike."""

    def get(self, key: Any, default: Any = None) -> Any:
        return super().get(self._shared(key), default)

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(self._shared(key), value)

    @staticmethod
    def _shared(key: Any) -> Any:
        return tuple(type(part) if isinstance(part, Dialect) else part for part in key)


@contextmanager
def kept_connections(instance: dg.DagsterInstance, but_for: str | None = None) -> Iterator[None]:
    """`but_for` is a run whose log the UI follows, which it does by watching that file close."""
    idle: dict[Path, list[_Kept]] = defaultdict(list)
    home, thread = Path(instance.root_directory), get_ident()

    def connect(dialect: Any, _: Any, arguments: list[Any], __: Any) -> _Kept | None:
        if dialect.name != "sqlite" or get_ident() != thread:
            return None
        if not (file := Path(arguments[0])).is_relative_to(home) or file.stem == but_for:
            return None
        if idle[file]:  # one that is busy is in another query's transaction
            return idle[file].pop()
        connection = sqlite3.connect(file, BUSY_SECONDS, factory=_Kept)
        connection.idle = idle[file]
        stack.callback(sqlite3.Connection.close, connection)
        # With a write-ahead log this loses nothing in a kill, and stays whole in a power cut.
        connection.execute("PRAGMA synchronous=1")
        return connection

    def share_statements(connection: Connection) -> None:
        if isinstance(connection.connection.dbapi_connection, _Kept):
            connection.execution_options(compiled_cache=compiled)

    compiled = _Compiled()
    with ExitStack() as stack:
        for name, listener in (("do_connect", connect), ("engine_connect", share_statements)):
            event.listen(Engine, name, listener)
            stack.callback(event.remove, Engine, name, listener)
        yield
