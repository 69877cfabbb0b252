"""A database's URL, and keeping its password out of everything that is stored or shown."""

import os
import re
from pathlib import Path, PurePath
from urllib.parse import unquote

from segmentation_pipeline.errors import InputError

PASSWORD_VARIABLE = "SEGMENTATION_PASSWORD"

_STORES = ("s3", "s3a", "file", "local", "memory", "gs", "gcs", "az", "abfs", "http", "https")
_SCHEME = re.compile(r"([a-z][\w+]*)://", re.IGNORECASE)
_IN_A_FILE = re.compile(r"((?:sqlite|duckdb)[\w+]*:///)([^?]+)(.*)")
_PASSWORD = re.compile(r"(?<=://)([^:/]*):(?!\d+/[^@]*\?)(?!\$\{\w+\}@)(.*)@", re.DOTALL)
_SECRET_OPTION = re.compile(r"(pwd|passw\w*|token|secret)(=|%3d)(?!\$\{)", re.IGNORECASE)


def is_database(location: object) -> bool:
    scheme = _SCHEME.match(location) if isinstance(location, str) else None
    return bool(scheme and scheme[1].lower() not in _STORES)


def name_at(location: str) -> str:
    """That of the file, the folder or the database."""
    return PurePath(location.partition("?")[0] if is_database(location) else location).name


def anchored(url: str, folder: Path) -> str:
    """With the path of a database that is a file made absolute."""
    found = _IN_A_FILE.fullmatch(url)
    return f"{found[1]}{folder.absolute() / found[2]}{found[3]}" if found else url


def require_no_password(url: str) -> None:
    if _PASSWORD.search(url) or _SECRET_OPTION.search(url):
        raise InputError(
            f"the database's URL holds a password. Take it out and set {PASSWORD_VARIABLE}, or "
            "write ${NAME} in its place to use another environment variable."
        )


def without_password(url: str) -> str:
    """One that was typed into the URL moves to this process's environment."""
    if typed := _PASSWORD.search(url):
        os.environ[PASSWORD_VARIABLE] = unquote(typed[2])
        url = f"{url[: typed.start()]}{typed[1]}@{url[typed.end() :]}"
    require_no_password(url)
    return anchored(url, Path())
