"""Runs that are killed, interrupted or out of space while replacing a published snapshot."""

import random
import shutil
import signal
import subprocess
import time

import pytest

from segmentation_pipeline import score
from segmentation_pipeline_tests.cli.killing import killer
from segmentation_pipeline_tests.months import FEBRUARY, JANUARY, months, options, save
from segmentation_pipeline_tests.running import differing, published_tables, segmentation, start


class Scene:
    """January and February are published, and February's file has since gained a segment."""

    def __init__(self, folder):
        self.out, self.saved = folder / "out", folder / "saved"
        self.command = ["run", folder / "raw", *options(folder)]
        for date in (JANUARY, FEBRUARY):
            save(folder, date, months()[date])
        segmentation(*self.command)
        shutil.copytree(self.out, self.saved)
        self.old = published_tables(self.out)
        save(folder, FEBRUARY, months({2: "appear"})[FEBRUARY])
        segmentation(*self.command)
        self.new = published_tables(self.out)

    def reset(self):
        for each in self.out.iterdir():
            shutil.rmtree(each) if each.is_dir() else each.unlink()
        shutil.copytree(self.saved, self.out, dirs_exist_ok=True)

    def state(self):
        """Opens every file, and asserts that only a mixture lacks its `summary`."""
        now = published_tables(self.out)
        assert all(FEBRUARY in name for name in differing(self.old, now))
        if f"summary/snapshot_date={FEBRUARY}/data.parquet" not in now:
            return "incomplete"
        assert now in (self.old, self.new)
        return "old" if now == self.old else "new"

    def repair(self):
        segmentation(*self.command)
        assert self.state() == "new"


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return Scene(tmp_path_factory.mktemp("faults"))


@pytest.mark.long
def test_a_run_killed_at_twenty_points_loses_nothing(scene):
    with killer(*scene.command) as kill:

        def kill_at(rename):
            scene.reset()
            return kill(rename)

        status, renames = kill_at(0)
        assert status == 0
        seeded, publishing = random.Random(0), renames - 20
        points = seeded.sample(range(1, publishing), 11) + seeded.sample(
            range(publishing, renames), 8
        )
        states = []
        for turn, point in enumerate([*points, renames]):
            assert kill_at(point) == [-signal.SIGKILL, point]
            states.append(scene.state())
            if states[-1] == "incomplete":  # even scoring completes it
                shutil.rmtree(scene.out / ".work")
                assert score(months({2: "appear"})[FEBRUARY], scene.out).segment_id.max() == 4
                assert scene.state() == "new"
            elif turn % 5 == 4:
                scene.repair()
    assert set(states) == {"old", "incomplete"}


def test_ctrl_c_ends_a_run_without_a_traceback(scene):
    scene.reset()
    before = set(scene.out.glob(".work/*/*/encoder.json"))
    process = start(*scene.command)
    while set(scene.out.glob(".work/*/*/encoder.json")) <= before and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    _, error = process.communicate(timeout=60)
    assert (process.returncode, error) == (130, "Stopped. Run again to finish.\n")
    assert scene.state() == "old"


def test_a_full_disk_is_named_and_loses_nothing(scene):
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", scene.out]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small disk can only be mounted by root")
    try:
        scene.reset()
        (scene.out / "ballast").write_bytes(bytes(shutil.disk_usage(scene.out).free - 700_000))
        process = start(*scene.command)
        _, error = process.communicate()
        assert process.returncode == 1
        assert "No space left" in error and "Traceback" not in error
        assert scene.state() == "old"
        (scene.out / "ballast").unlink()
        scene.repair()
    finally:
        subprocess.run(["umount", "--lazy", scene.out], check=True)
