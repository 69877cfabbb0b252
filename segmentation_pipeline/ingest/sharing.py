"""One reading of an input for a whole command. It imports nothing, since an idle run enters it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

last_opened: ContextVar[dict[object, Any] | None] = ContextVar("last_opened", default=None)


@contextmanager
def reading_once() -> Iterator[None]:
    """Within this, planning and every period share the input that was opened last."""
    held: dict[object, Any] = {}
    token = last_opened.set(held)
    try:
        yield
    finally:
        last_opened.reset(token)
        for opened in held.values():
            opened.close()
