"""Clocks, and one way to print a comparison."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The median seconds and the result. With repeats, a first call warms up and is not counted."""
    seconds = []
    for _ in range(repeats + (repeats > 1)):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[-repeats:]), result


def command(*arguments: object, cwd: Path) -> tuple[float, float]:
    """The seconds from the start of `segmentation` to its exit, and its peak memory in GB."""
    start = time.perf_counter()
    line = [sys.executable, "-m", "segmentation_pipeline.cli", *map(str, arguments)]
    process = subprocess.Popen(line, cwd=cwd, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        raise RuntimeError(f"{line} failed")
    unit = 1e9 if sys.platform == "darwin" else 1e9 / 1024
    return time.perf_counter() - start, usage.ru_maxrss / unit


def compare(work: str, ours: float, peer: str, theirs: float, note: str = "") -> None:
    ratio = f"{theirs / ours:.1f}x" if theirs > ours else f"{ours / theirs:.1f} times as long"
    print(f"{work}: {ours:.3g} s; {peer}: {theirs:.3g} s; {ratio}. {note}", flush=True)
