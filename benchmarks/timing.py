"""Clocks, and one way to print a comparison."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")

# A child starts with its parent's peak memory, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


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
    line = [sys.executable, "-m", "segmentation_pipeline.cli", *map(str, arguments)]
    report = subprocess.check_output([sys.executable, "-c", _MEASURE, *line], cwd=cwd)
    seconds, peak = map(float, report.split())
    return seconds, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def compare(work: str, ours: float, peer: str, theirs: float, note: str = "") -> None:
    ratio = f"{theirs / ours:.1f}x" if theirs > ours else f"{ours / theirs:.1f} times as long"
    print(f"{work}: {ours:.3g} s; {peer}: {theirs:.3g} s; {ratio}. {note}", flush=True)
