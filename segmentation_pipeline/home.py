"""A stand-in for the home folder, on machines where there is none or it is read-only."""

import atexit
import os
import shutil
import tempfile
from contextlib import suppress


def stand_in_for_home() -> None:
    """Give the libraries that want a home a private folder, which lasts as long as the process.

    A home that exists is never replaced: `~` in a path, and credentials, still lead there.
    """
    home = os.path.expanduser("~")  # noqa: PTH111  (`Path.home` raises where this returns "~")
    wanted = []
    if home == "~":  # Great Expectations cannot be imported without one
        wanted.append("HOME")
    if not os.access(home, os.W_OK) and not os.getenv("MPLCONFIGDIR"):
        wanted.append("MPLCONFIGDIR")
    if wanted:
        with suppress(OSError):  # with nowhere to write at all, the estimators still work
            os.environ.update(dict.fromkeys(wanted, _private_folder()))


def _private_folder() -> str:
    """Only this user can enter it, and nobody can guess its name and fill it beforehand."""
    folder, owner = tempfile.mkdtemp(prefix="segmentation-"), os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:  # a forked child inherits this handler
            shutil.rmtree(folder, ignore_errors=True)

    return folder
