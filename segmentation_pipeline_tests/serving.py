"""Servers on loopback for the length of a test, and waiting for what they do."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import time
import urllib.request

from segmentation_pipeline_tests.running import COMMAND

HOST = "127.0.0.1"
PATIENCE = 240  # seconds; reached only by a test that is about to fail
STOP_SECONDS = 90

# Small sweeps, and a schedule that does not fire during a test.
SETTINGS = """
[input]
path = "{raw}"
[output]
path = "{out}"
[sweep]
k_max = 5
starts = 3
{only}
[schedule]
cron = "0 0 29 2 *"
"""


def write_settings(file, raw, out, more="", algorithms=None):
    only = f"algorithms = {json.dumps(algorithms)}" if algorithms else ""
    file.write_text(SETTINGS.format(raw=raw, out=out, only=only) + more)
    return file


def free_ports(count):
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


def is_listening(port, host=HOST):
    with socket.socket() as client:
        return client.connect_ex((host, port)) == 0


def wait_for(condition, every=0.5):
    """What `condition` returns, once that is true."""
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {condition}"
        time.sleep(every)
    return found


@contextlib.contextmanager
def server(command, log, ready=lambda: True, stop=signal.SIGTERM, **options):
    """A process, in a group of its own so that no child outlives the test."""
    with log.open("a") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        wait_for(lambda: process.poll() is not None or ready())
        assert process.poll() is None, log.read_text()
        yield process
    finally:
        process.send_signal(stop)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(STOP_SECONDS)
        kill(process)
        print(f"--- {log}\n{log.read_text()[-3000:]}")  # shown if the test fails


def kill(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def graphql(port, query, **variables):
    body = json.dumps({"query": query, "variables": variables}).encode()
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(f"http://{HOST}:{port}/graphql", body, headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        answer = json.load(response)
    assert "errors" not in answer, answer
    return answer["data"]


def has_assets(port):
    return is_listening(port) and graphql(port, "{assetNodes {id}}")["assetNodes"]


def successful_runs(port):
    """How many there are. No run may have failed."""
    runs = graphql(port, "{runsOrError {... on Runs {results {status}}}}")["runsOrError"]["results"]
    statuses = [run["status"] for run in runs]
    assert "FAILURE" not in statuses
    return statuses.count("SUCCESS")


def stop_sensor(port):
    (repository,) = graphql(
        port,
        "{repositoriesOrError {... on RepositoryConnection {nodes {sensors {sensorState {id}}}}}}",
    )["repositoriesOrError"]["nodes"]
    stop = "mutation($id: String) {stopSensor(id: $id) {__typename}}"
    answer = graphql(port, stop, id=repository["sensors"][0]["sensorState"]["id"])
    assert answer["stopSensor"]["__typename"] == "StopSensorMutationResult"


def ui(config, port, **options):
    command = [*COMMAND, "ui", "--config", config, "--port", port]
    return server(command, config.with_suffix(".log"), lambda: has_assets(port), **options)
