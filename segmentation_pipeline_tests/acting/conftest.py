import shutil

import pytest

from segmentation_pipeline_tests.months import FEBRUARY, JANUARY, months, options, save
from segmentation_pipeline_tests.running import segmentation


@pytest.fixture(scope="session")
def _published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crm")
    for date in (JANUARY, FEBRUARY):
        rows = months()[date]
        number = rows.customer_id.str[-4:]
        contact = {"Email": "p" + number + "@example.test", "Phone": "+49 30 901" + number}
        status = rows.index.map(lambda at: "closed" if at % 3 else "active")
        save(folder, date, rows.assign(**contact, Note="=1+1", status=status))
    segmentation("run", folder / "raw", *options(folder, '[columns]\ndescriptors = ["status"]\n'))
    return folder, shutil.copytree(folder, tmp_path_factory.mktemp("pristine"), dirs_exist_ok=True)


@pytest.fixture
def crm(_published):
    """January and February are published, from files that also have contact details."""
    folder, pristine = _published
    shutil.rmtree(folder)
    return shutil.copytree(pristine, folder)


@pytest.fixture
def command(crm):
    def command(*arguments, expect=0):
        places = "--config", crm / "settings.toml", "--out", crm / "out"
        return segmentation(*arguments, *places, expect=expect)

    return command
