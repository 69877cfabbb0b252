import shutil

import pytest

from segmentation_pipeline_tests.months import JANUARY, months, options, save
from segmentation_pipeline_tests.running import segmentation


@pytest.fixture(scope="session")
def published_january(tmp_path_factory):
    folder = tmp_path_factory.mktemp("january")
    segmentation("run", save(folder, JANUARY, months()[JANUARY]), *options(folder))
    return folder


@pytest.fixture
def folder(published_january, tmp_path):
    """A folder of its own, with January in `raw` and published in `out`."""
    shutil.copytree(published_january, tmp_path, dirs_exist_ok=True)
    return tmp_path
