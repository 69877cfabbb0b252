import pytest


@pytest.fixture(autouse=True, scope="session")
def apart_from_the_users_setup(tmp_path_factory):
    """Neither a `segmentation.toml` in the checkout nor the user's Dagster reaches a test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        for name in ("DAGSTER_HOME", "SEGMENTATION_CONFIG", "SEGMENTATION_OUT"):
            patch.delenv(name, raising=False)
        yield
