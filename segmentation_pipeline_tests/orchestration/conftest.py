import shutil

import pytest

from segmentation_pipeline_tests.orchestration.deployment import Deployment
from segmentation_pipeline_tests.running import segmentation


@pytest.fixture(scope="session")
def months(tmp_path_factory):
    """Three monthly files. A segment appears in the second, so the order of the runs shows."""
    folder = tmp_path_factory.mktemp("months")
    segmentation("generate", folder, "--rows", 300, "--snapshots", 3, "--appear", 2)
    return sorted(folder.glob("*.csv"))


@pytest.fixture
def empty(tmp_path):
    with Deployment.create(tmp_path) as deployment:
        yield deployment


@pytest.fixture(scope="session")
def january_folder(months, tmp_path_factory):
    with Deployment.create(tmp_path_factory.mktemp("january")) as deployment:
        deployment.drop(months[0])
        segmentation("run", "--config", deployment.config)
    return deployment.folder


@pytest.fixture
def january(january_folder, tmp_path):
    """January is in the input folder and is published."""
    shutil.copytree(january_folder, tmp_path, dirs_exist_ok=True)
    with Deployment.create(tmp_path) as deployment:
        yield deployment
