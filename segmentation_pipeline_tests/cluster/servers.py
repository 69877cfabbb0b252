"""Redis, PostgreSQL and an S3 server, each on a free port of loopback."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from segmentation_pipeline_tests.serving import HOST, free_ports, is_listening, server

KEY, SECRET = "test-key", "test-secret"


def program(name, required=True):
    """Debian keeps PostgreSQL's programs off the PATH."""
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default="")
    if required and not found:
        pytest.fail(f"{name} is not on the PATH. docs/cluster.md says what to install.")
    return found


@contextlib.contextmanager
def redis(folder):
    (port,) = free_ports(1)
    command = [program("redis-server"), "--bind", HOST, "--port", port, "--save", ""]
    with server(command, folder / "redis.log", lambda: is_listening(port), cwd=folder):
        yield f"redis://{HOST}:{port}/0"


@contextlib.contextmanager
def postgres(folder, password=None):
    # It refuses to run as root, and another user cannot enter root's test folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as data, tempfile.NamedTemporaryFile() as secret:
        if user:
            shutil.chown(data, user)
        create = [program("initdb"), "-D", data, "-U", "dagster", "-A", "trust", "-E", "UTF8", "-N"]
        if password:
            create += ["-A", "scram-sha-256", f"--pwfile={secret.name}"]
            Path(secret.name).write_text(password)
            Path(secret.name).chmod(0o644)
        subprocess.run(create, check=True, capture_output=True, user=user, cwd=data)
        (port,) = free_ports(1)
        command = [program("postgres"), "-D", data, "-h", HOST, "-p", port, "-k", "", "-F"]
        command += ["-c", "timezone=UTC"]
        probe = [program("pg_isready"), "-q", "-h", HOST, "-p", str(port), "-U", "dagster"]

        def ready():
            return subprocess.run(probe).returncode == 0

        with server(command, folder / "postgres.log", ready, signal.SIGINT, user=user, cwd=data):
            yield f"postgresql://dagster@{HOST}:{port}/postgres"


@contextlib.contextmanager
def s3(folder):
    """SeaweedFS, with its usage reports off."""
    credentials = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {"name": "test", "credentials": credentials, "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    parts = ("s3", "master", "volume", "filer")
    names = [f"{part}.{port}" for part in parts for port in ("port", "port.grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = [program("weed"), "server", "-s3", "-s3.config=s3.json", "-dir=."]
    command += [f"-ip={HOST}", f"-ip.bind={HOST}", "-master.telemetry=false", "-s3.port.iceberg=0"]
    command += ["-master.volumeSizeLimitMB=64", "-volume.max=50", "-volume.minFreeSpace=0"]
    command += ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
    command += [f"-{name}={port}" for name, port in ports.items()]

    def ready():
        return all(map(is_listening, ports.values()))

    try:
        with server(command, folder / "s3.log", ready, signal.SIGKILL, cwd=folder):
            yield f"http://{HOST}:{ports['s3.port']}"
    finally:  # no option moves these sockets
        for part in parts:
            Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock").unlink(True)


def aws_variables(endpoint):
    """Everything a client needs, so that it looks nowhere else."""
    return {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": HOST,
        "no_proxy": HOST,
    }
