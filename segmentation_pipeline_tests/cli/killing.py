"""Runs the command in a forked child that kills itself just before its nth rename.

Forking from a process that has already imported everything makes many kills affordable.
"""

import contextlib
import os
import signal
import subprocess
import sys
from multiprocessing import get_context


@contextlib.contextmanager
def killer(*command):
    """A function that runs the command, and gives its exit code and the renames that it reached."""
    script = [sys.executable, __file__, *map(str, command)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(script, text=True, **pipes) as process:

        def kill_at(rename, while_publishing=False):
            print(rename, int(while_publishing), file=process.stdin, flush=True)
            return [int(word) for word in process.stdout.readline().split()]

        yield kill_at


def serve():
    import great_expectations  # noqa: F401
    import shap  # noqa: F401

    from segmentation_pipeline.cli import main
    from segmentation_pipeline.definitions import defs  # noqa: F401

    context = get_context("fork")
    renames = context.Value("i", lock=False)

    def run_until(fatal, while_publishing):
        counting = not while_publishing

        def count(event, arguments):
            nonlocal counting
            if event == "os.rename" and "__pycache__" not in str(arguments[0]):
                renames.value += counting
                if counting and renames.value == fatal:
                    os.kill(os.getpid(), signal.SIGKILL)
                counting |= str(arguments[1]).endswith(".publishing.json")

        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        sys.addaudithook(count)
        main()

    for line in sys.stdin:
        renames.value = 0
        child = context.Process(target=run_until, args=[int(word) for word in line.split()])
        child.start()
        child.join()
        print(child.exitcode, renames.value, flush=True)


if __name__ == "__main__":
    serve()
