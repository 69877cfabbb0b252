"""Work spread over the cores in pieces that do not depend on how many cores there are."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# A few megabytes of features. At a power of two, all columns would compete for the same cache sets.
CHUNK_ROWS = 33_296
_is_mapping = ContextVar("is_mapping", default=False)


@cache
def cores() -> int:
    """The cores that this process may use, given its affinity and its container's quota."""
    return int(cpu_count())


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="segmentation-worker")


if hasattr(os, "register_at_fork"):  # a forked child has the pool, but none of its threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


def thread_map(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> list[Result]:
    """`work` on each item, in order. A call from inside another one runs in its caller's thread.

    The caller works too, and each thread takes the next item itself: handing items over one by one
    costs more than a small one takes.
    """
    items = list(items)
    threads = threads or cores()
    if threads == 1 or len(items) < 2 or _is_mapping.get():
        return [work(item) for item in items]
    waiting, results, errors = enumerate(items), dict[int, Result](), dict[int, Exception]()

    def drain() -> None:
        _is_mapping.set(True)
        try:
            for at, item in waiting:
                results[at] = work(item)
        except Exception as error:
            errors[at] = error
        finally:
            deque(waiting, maxlen=0)  # so that an error or Ctrl-C stops the others too
            _is_mapping.set(False)

    helpers = [_pool(threads - 1).submit(drain) for _ in range(min(threads, len(items)) - 1)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    if errors:
        raise errors[min(errors)]
    return [results[at] for at in range(len(items))]


def meanwhile(work: Callable[[], Result]) -> Callable[[], Result]:
    """Starts `work` beside the caller's. The function that is returned waits for its result."""
    return _pool(max(cores() - 1, 1)).submit(work).result


def ahead(items: Iterable[Item]) -> Iterator[Item]:
    """Each next item is made in another thread while the caller works on the one before."""
    items = iter(items)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def chunks(rows: int, size: int = CHUNK_ROWS) -> list[slice]:
    """Consecutive slices that cover `rows` rows."""
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


@cache
def _native_pools() -> ThreadpoolController:
    import sklearn.cluster  # noqa: F401  (loads the OpenMP and BLAS libraries to be controlled)

    return ThreadpoolController()


def one_native_thread() -> AbstractContextManager[Any]:
    """Keeps BLAS and OpenMP to one thread, since their sums depend on how work is split.

    OpenMP's limit holds for the calling thread only, so a worker that needs it enters this too.
    """
    return _native_pools().limit(limits=1)
