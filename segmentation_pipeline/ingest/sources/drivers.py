"""A query's rows as Arrow tables: straight from PostgreSQL and DuckDB, else through SQLAlchemy."""

import datetime as dt
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import pyarrow as pa
import sqlalchemy as sa
from sqlalchemy.engine.default import DefaultDialect

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.cells import from_objects
from segmentation_pipeline.ingest.formats.columnar import cells_of
from segmentation_pipeline.ingest.sources.database import around_dates
from segmentation_pipeline.settings import Input
from segmentation_pipeline.urls import PASSWORD_VARIABLE

BATCH_ROWS = 250_000
CONNECT_SECONDS = 20


def fetch(
    location: str, from_environment: Callable[[str], str], stated: Input, date: dt.date
) -> Iterator[pa.Table]:
    url = sa.make_url(location)
    options = {key: from_environment(v) for key, v in url.query.items() if isinstance(v, str)}
    url = url.update_query_dict(options)
    if url.username:
        password = from_environment(url.password or "") or os.getenv(PASSWORD_VARIABLE)
        url = url.set(username=from_environment(url.username), password=password)
    match url.get_backend_name():
        case "postgresql" | "postgres":
            return _from_postgres(url, _statement(stated, DefaultDialect()), date)
        case "duckdb":
            return _from_duckdb(_existing(url), _statement(stated, DefaultDialect()), date)
        case "sqlite":
            file = f"file:{quote(_existing(url))}"
            url = url.set(database=file, query={"mode": "ro", "uri": "true"})
    try:
        return _by_rows(sa.create_engine(url, poolclass=sa.NullPool), stated, date)
    except (ImportError, sa.exc.NoSuchModuleError):
        raise InputError(
            f"no SQLAlchemy driver for {url.drivername}:// is installed. Install it with pip."
        ) from None


def _existing(url: sa.URL) -> str:
    if not Path(url.database or "").is_file():
        raise InputError(f"{url.database} does not exist. Check the path in the URL.")
    return str(url.database)


def _statement(stated: Input, dialect: sa.Dialect) -> list[str]:
    """The parts between which the date is bound."""
    if stated.query:
        return around_dates(stated.query.strip().rstrip(";"))
    names = str(stated.table).split(".")
    return [f"SELECT * FROM {'.'.join(map(dialect.identifier_preparer.quote, names))}"]


def _from_postgres(url: sa.URL, parts: list[str], date: dt.date) -> Iterator[pa.Table]:
    from adbc_driver_postgresql import dbapi

    url = url.set(
        drivername="postgresql", query={"connect_timeout": str(CONNECT_SECONDS), **url.query}
    )
    # libpq takes a + for itself, and not for a space.
    address = url.set(password=None, query={})._replace(password=None).render_as_string()
    options = {**url.query, **({"password": url.password} if url.password else {})}
    address += "?" + "&".join(f"{key}={quote(str(v), safe='')}" for key, v in options.items())
    with dbapi.connect(address) as connection, connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION READ ONLY")
        cursor.execute("$1".join(parts), [date] if parts[1:] else None)
        for table in _tables(cursor.fetch_record_batch()):
            yield pa.table(list(map(_plain_postgres, table.columns)), table.column_names)


def _plain_postgres(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The driver hands over a NUMERIC as text and a UUID as bytes, each under its type's name."""
    if not isinstance(cells.type, pa.BaseExtensionType):
        return cells
    kind = getattr(cells.type, "type_name", "uuid" if cells.type == pa.uuid() else "")
    stored = pa.chunked_array([chunk.storage for chunk in cells.chunks], cells.type.storage_type)
    if kind == "uuid":
        hexes = (cell and cell.hex() for cell in stored.to_pylist())
        return from_objects(
            [h and f"{h[:8]}-{h[8:12]}-{h[12:16]}-{h[16:20]}-{h[20:]}" for h in hexes]
        )
    if kind == "numeric" and pa.compute.any(pa.compute.match_substring(stored, ".")).as_py():
        return stored.cast(pa.float64())
    return stored.cast(pa.string()) if kind == "citext" else stored


def _from_duckdb(file: str, parts: list[str], date: dt.date) -> Iterator[pa.Table]:
    import duckdb

    offline = {"autoinstall_known_extensions": False}
    with duckdb.connect(file, read_only=True, config=offline) as connection:  # type: ignore[arg-type]
        rows = connection.sql("$1".join(parts), params=[date] if parts[1:] else None)
        yield from _tables(rows.to_arrow_reader(BATCH_ROWS))


def _tables(reader: pa.RecordBatchReader) -> Iterator[pa.Table]:
    with closing(reader):
        yield from _at_least_one((pa.table(batch) for batch in reader), reader.schema.empty_table())


def _by_rows(engine: sa.Engine, stated: Input, date: dt.date) -> Iterator[pa.Table]:
    parts = [part.replace(":", r"\:") for part in _statement(stated, engine.dialect)]
    statement = sa.text(" :snapshot_date ".join(parts))
    if parts[1:]:
        statement = statement.bindparams(sa.bindparam("snapshot_date", date, sa.Date))
    with engine.connect() as connection:
        result = connection.execution_options(stream_results=True).execute(statement)
        names = list(result.keys())
        tables = (
            pa.table([cells_of(pd.Series(c, dtype=object)) for c in zip(*rows, strict=True)], names)
            for rows in result.partitions(BATCH_ROWS)
        )
        yield from _at_least_one(tables, pa.table([pa.nulls(0)] * len(names), names))


def _at_least_one(tables: Iterable[pa.Table], empty: pa.Table) -> Iterator[pa.Table]:
    tables = iter(tables)
    yield next(tables, empty)
    yield from tables
