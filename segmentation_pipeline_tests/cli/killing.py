"""Runs the command in a forked child that kills itself just before its nth rename.

Forking from a process that has already imported everything makes many kills affordable. It reads
a number per line, and answers with the child's exit code and how many renames it reached.
"""

import os
import signal
import sys
from multiprocessing import get_context

import great_expectations  # noqa: F401
import shap  # noqa: F401

from segmentation_pipeline.cli import main
from segmentation_pipeline.definitions import defs  # noqa: F401

context = get_context("fork")
renames = context.Value("i", lock=False)


def run_until(fatal):
    def count(event, arguments):
        if event == "os.rename" and "__pycache__" not in str(arguments[0]):
            renames.value += 1
            if renames.value == fatal:
                os.kill(os.getpid(), signal.SIGKILL)

    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.addaudithook(count)
    main()


if __name__ == "__main__":
    for line in sys.stdin:
        renames.value = 0
        child = context.Process(target=run_until, args=[int(line)])
        child.start()
        child.join()
        print(child.exitcode, renames.value, flush=True)
