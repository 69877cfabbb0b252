"""Telling the user why a first run is slow."""

import logging
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from numba.core import event


class _Announcer(event.Listener):
    """Numba tells it only of what is not in the cache."""

    def on_start(self, compiling: Any) -> None:
        _announce()

    def on_end(self, compiling: Any) -> None: ...


@cache
def _announce() -> None:
    logging.getLogger(__name__).warning("Compiling the numeric kernels, as a first run has to.")


def compiling_announced() -> AbstractContextManager[Any]:
    return event.install_listener("numba:compile", _Announcer())
