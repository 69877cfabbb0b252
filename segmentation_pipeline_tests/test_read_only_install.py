"""A copy of the package that cannot be written to, run by a user who has no account."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import segmentation_pipeline

# In a namespace of its own even root becomes an ordinary user, whom permissions bind.
AS_STRANGER = ["unshare", "--user", "--map-user=54321", "--map-group=54321"]
KERNEL = """
import os, numpy
from segmentation_pipeline.clustering import distances, lloyd
assert not os.access(os.path.dirname(distances.__file__), os.W_OK)
lloyd.weigh(numpy.ones(2), None)
"""
CHART = """
from segmentation_pipeline.report.charts.canvas import drawing
with drawing("Title", 1) as canvas:
    assert canvas.chart("name").png
assert os.stat(os.environ["MPLCONFIGDIR"]).st_mode & 0o077 == 0
"""


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    if not shutil.which("unshare") or subprocess.run([*AS_STRANGER, "true"]).returncode:
        pytest.skip("needs Linux's user namespaces")
    root = tmp_path_factory.mktemp("install")
    package = Path(segmentation_pipeline.__file__).parent
    shutil.copytree(package, root / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    subprocess.run(["chmod", "-R", "a-w", root], check=True)
    yield root
    subprocess.run(["chmod", "-R", "u+w", root], check=True)


def run(code, install, temporary, **variables):
    """The code must succeed, warn of nothing and leave no temporary file."""
    environment = {"PATH": os.environ["PATH"], "TMPDIR": temporary, **variables}
    command = [*AS_STRANGER, sys.executable, "-c", code]
    done = subprocess.run(command, cwd=install, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert list(temporary.iterdir()) == []


def test_it_works_with_no_home(install, tmp_path):
    run(KERNEL + "import great_expectations", install, tmp_path, GX_ANALYTICS_ENABLED="false")


def test_it_works_with_a_read_only_home_and_leaves_it_in_place(install, tmp_path):
    unchanged = "assert os.environ['HOME'] == os.getcwd()"
    run(KERNEL + CHART + unchanged, install, tmp_path, HOME=install)


def test_compiled_code_is_kept_where_the_user_asks(install, tmp_path_factory, tmp_path):
    cache = tmp_path_factory.mktemp("cache")
    run(KERNEL, install, tmp_path, HOME=install, NUMBA_CACHE_DIR=cache)
    assert list(cache.rglob("*weigh*.nbi"))
