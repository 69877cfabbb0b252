import pytest

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.settings import load_settings


def loaded(tmp_path, text):
    (tmp_path / "settings.toml").write_text(text)
    return load_settings(tmp_path / "settings.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[sweep]\nk_maks = 5", 'unknown key "k_maks". Did you mean "k_max"'),
        ("[colums]\nid = 'x'", 'Did you mean "columns"'),
        ("[sweep.dbscan]\neps = -1", "sweep.dbscan.eps: .* greater than 0"),
        ("[sweep]\nk_min = 9\nk_max = 3", r"k_min \(9\) is above k_max"),
        ("[features]\nscale = 'log'", "'standard'.* not 'log'"),
        ("[columns]\noutcomes = 'Churn'", r'must be a list, such as \["Churn"\]'),
        ("[names]\nfirst = 'x'", "names.first"),
        ("[sweep\n", "not valid TOML.*line 1"),
    ],
)
def test_a_fault_names_the_key(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, text)


def test_options_beat_the_file_and_keep_the_rest(tmp_path):
    settings = loaded(
        tmp_path, "[columns]\noutcomes = ['a', 'b']\n[select]\nk = 3\nalgorithm = 'birch'"
    )
    settings = settings.override({"columns": {"ignore": ["a"]}, "select": {"k": 5}})
    assert (settings.columns.outcomes, settings.columns.ignore) == (("b",), ("a",))
    assert (settings.select.algorithm, settings.select.k) == ("birch", 5)


def test_paths_are_relative_to_the_file(tmp_path):
    settings = loaded(tmp_path, "[input]\npath = 's3://bucket/raw'\n[output]\npath = 'results'")
    assert (settings.input.path, settings.output.path) == ("s3://bucket/raw", f"{tmp_path}/results")
