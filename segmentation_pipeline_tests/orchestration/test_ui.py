"""The real webserver and daemon."""

import os
import shutil
import signal
import socket
import sys
from pathlib import Path

import pytest

from segmentation_pipeline_tests import serving
from segmentation_pipeline_tests.orchestration.browsing import open_page
from segmentation_pipeline_tests.orchestration.deployment import (
    FEBRUARY,
    JANUARY,
    MARCH,
    Deployment,
    drop_last_row,
)
from segmentation_pipeline_tests.running import (
    differing,
    published_tables,
    segmentation,
    start,
    table,
)
from segmentation_pipeline_tests.serving import HOST, is_listening, successful_runs, wait_for


@pytest.fixture(scope="module")
def from_the_command_line(months, tmp_path_factory):
    with Deployment.create(tmp_path_factory.mktemp("command")) as deployment:
        segmentation("run", months[0].parent, "--config", deployment.config)
    return published_tables(deployment.out)


@pytest.fixture
def port():
    return serving.free_ports(1)[0]


def materialize_all(page, button):
    page.goto("/asset-groups")
    page.get_by_role("button", name="Materialize all").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name="All", exact=True).click()
    dialog.get_by_role("button", name=button).click()
    dialog.wait_for(state="hidden")


@pytest.mark.browser
def test_a_backfill_launched_by_clicking_equals_a_folder_run(
    empty, months, from_the_command_line, port
):
    with serving.ui(empty.config, port):
        serving.stop_sensor(port)
        for file in months:
            empty.drop(file)
        for date in (MARCH, JANUARY, FEBRUARY):
            empty.project.register(empty.instance, [date])
        with open_page(port) as page:
            materialize_all(page, "Launch backfill")
        wait_for(lambda: successful_runs(port) == 3, 2)

    assert all("dagster/backfill" in run.tags for run in empty.instance.get_runs())
    assert differing(published_tables(empty.out), from_the_command_line) == []


@pytest.mark.browser
def test_the_sensor_publishes_dropped_files_in_the_users_own_dagster(
    empty, months, from_the_command_line, port
):
    """Its settings neither limit the runs nor mention telemetry."""
    home = empty.folder / "home"
    home.mkdir()
    (home / "dagster.yaml").write_text("sensors:\n  use_threads: true\n")
    command = [sys.executable, "-m", "dagster", "dev", "-w", "workspace.yaml", "--port", port]
    with socket.create_server((HOST, 0)) as collector:
        variables = os.environ | empty.project.environment() | {"DAGSTER_HOME": str(home)}
        variables["DAGSTER_TELEMETRY_URL"] = f"http://{HOST}:{collector.getsockname()[1]}"
        variables.pop("DAGSTER_DISABLE_TELEMETRY", None)
        with serving.server(
            command,
            empty.folder / "dev.log",
            lambda: serving.has_assets(port),
            signal.SIGKILL,
            cwd=Path(__file__).parents[2],
            env=variables,
        ):
            for file in months:
                empty.drop(file)
            wait_for(lambda: successful_runs(port) == 3, 2)
        collector.setblocking(False)
        with pytest.raises(BlockingIOError):
            collector.accept()

    assert not (home / ".logs_queue").exists()  # the uploader makes it as it starts
    assert differing(published_tables(empty.out), from_the_command_line) == []


@pytest.mark.browser
def test_a_run_from_the_command_line_shows_and_can_be_run_again(empty, months, port):
    file = Path(shutil.copy(months[0], empty.folder / "export.csv"))
    segmentation("run", file, "--date", JANUARY, "--k", 2, "--config", empty.config)
    drop_last_row(file)

    def as_a_background_job():
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    with serving.ui(empty.config, port, preexec_fn=as_a_background_job) as process:
        assert not is_listening(port, "127.0.0.2")
        with open_page(port) as page:
            page.goto("/runs")
            page.get_by_text(f"partition: {JANUARY}").first.wait_for()
            page.goto("/assets/segments")
            page.get_by_text("Latest materialization").first.wait_for()
            page.get_by_text(JANUARY).first.wait_for()
            materialize_all(page, "Launch 1 run")
        wait_for(lambda: successful_runs(port) == 2, 2)
        process.terminate()
        assert process.wait(serving.PATIENCE) == 0
        assert not is_listening(port)

    assert table(empty.out, "summary")[["rows_in", "k"]].values.tolist() == [[299, 2]]


def test_a_port_in_use_is_named(empty):
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        process = start("ui", "--port", port, "--config", empty.config)
        _, errors = process.communicate(timeout=serving.PATIENCE)
    assert process.returncode == 2 and f"cannot use port {port}" in errors
