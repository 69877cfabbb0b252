"""Open connections to Dagster's SQLite files for as long as a run lasts.

Dagster opens, syncs and closes a file for each query, which on a slow disk takes longer than
segmenting a small table. SQLAlchemy's `do_connect` event lets us hand it an open connection.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import get_ident
from typing import Any

import dagster as dg
from sqlalchemy import Engine, event

BUSY_SECONDS = 30  # how long to wait while the UI or another run writes


class _Kept(sqlite3.Connection):
    def close(self) -> None:
        """SQLAlchemy calls this after every query."""


@contextmanager
def kept_connections(instance: dg.DagsterInstance, but_for: str | None = None) -> Iterator[None]:
    """`but_for` is a run whose log the UI follows, which it does by watching that file close."""
    kept: dict[str, _Kept] = {}
    home, thread = Path(instance.root_directory), get_ident()

    def connect(dialect: Any, _: Any, arguments: list[Any], __: Any) -> _Kept | None:
        if dialect.name != "sqlite" or get_ident() != thread:
            return None
        if not (file := Path(arguments[0])).is_relative_to(home) or file.stem == but_for:
            return None
        if str(file) not in kept:
            kept[str(file)] = connection = sqlite3.connect(file, BUSY_SECONDS, factory=_Kept)
            stack.callback(sqlite3.Connection.close, connection)
            # With a write-ahead log this loses nothing in a kill, and stays whole in a power cut.
            connection.execute("PRAGMA synchronous=1")
        return kept[str(file)]

    with ExitStack() as stack:
        event.listen(Engine, "do_connect", connect)
        stack.callback(event.remove, Engine, "do_connect", connect)
        yield
