import contextlib
import os
import signal
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import pytest

from segmentation_pipeline_tests.cluster import servers
from segmentation_pipeline_tests.running import COMMAND
from segmentation_pipeline_tests.serving import server, wait_for, write_settings


@dataclass(frozen=True)
class Lake:
    """One test's place in the bucket, and the settings that point there."""

    files: object
    prefix: str
    config: Path

    def upload(self, *files):
        for file in files:
            self.files.put_file(str(file), f"{self.prefix}/raw/{file.name}")

    def download(self):
        """A local copy of all that BI tools can see."""
        copy, out = self.config.with_name(uuid4().hex), f"{self.prefix}/out/"
        for key in self.files.find(out):
            if not (name := key.removeprefix(out)).startswith("."):
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                (copy / name).write_bytes(self.files.cat_file(key))
        return copy


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    """Starts the three servers, and points this process and its children at them."""
    folder = tmp_path_factory.mktemp("servers")
    with (
        servers.redis(folder) as url,
        servers.postgres(folder) as database,
        servers.s3(folder) as endpoint,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        variables = {"DAGSTER_PG_URL": database, "HOME": str(folder)}
        for name, value in (servers.aws_variables(endpoint) | variables).items():
            patch.setenv(name, value)
        yield url


@pytest.fixture(scope="module")
def bucket(broker):
    import s3fs

    files = s3fs.S3FileSystem(use_listings_cache=False, skip_instance_cache=True)

    def accepts_files():
        with contextlib.suppress(OSError):
            files.makedirs("lake", exist_ok=True)
            files.pipe_file("lake/probe", b"probe")
            return True

    wait_for(accepts_files)
    return files


@pytest.fixture
def lake(bucket, broker, tmp_path):
    prefix, execution = f"lake/{uuid4().hex}", f'[execution]\nbroker = "{broker}"\n'
    raw, out = f"s3://{prefix}/raw", f"s3://{prefix}/out"
    return Lake(bucket, prefix, write_settings(tmp_path / "cluster.toml", raw, out, execution))


@pytest.fixture
def workers(broker, tmp_path):
    """Two, by process id. Their settings hold the broker and nothing else."""
    from segmentation_pipeline.orchestration.workers import connect

    config = tmp_path / "worker.toml"
    config.write_text(f'[execution]\nbroker = "{broker}"\n')
    command = [*COMMAND, "worker", "--config", config]
    with (
        server(command, tmp_path / "first.log", stop=signal.SIGKILL) as first,
        server(command, tmp_path / "second.log", stop=signal.SIGKILL) as second,
        connect(broker) as app,
    ):
        wait_for(lambda: first.poll() or second.poll() or len(app.control.ping()) == 2)
        assert first.poll() is None and second.poll() is None
        yield {first.pid: first, second.pid: second}
