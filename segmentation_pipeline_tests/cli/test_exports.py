"""Exports in the layouts of real tools, through the command."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from segmentation_pipeline_tests.history.operating import files_holding, run
from segmentation_pipeline_tests.ingest.planting import planted
from segmentation_pipeline_tests.months import JANUARY, months, save
from segmentation_pipeline_tests.running import segmentation, table
from segmentation_pipeline_tests.shared_data import real_file

CASES = {
    "shop_export.csv": ["Note", "Default Address Address2"],
    "billing_export.csv": ["Card Last4", "Card Name", "Card Address Line1"],
    "mailing_export.csv": ["LATITUDE", "LONGITUDE", "LEID", "EUID", "GMTOFF", "TIMEZONE"],
    "german_sep.csv": ["Mobil", "Straße", "Ansprechpartner", "Kündigungsdatum"],
    "email_key.csv": ["Email"],
    "survey_three_headers.csv": ["Progress", "Finished"],
    "survey_two_headers.csv": [],
    "codes_99.csv": [],
    "weights.csv": ["sample_weight"],
    "likert_words.csv": [],
    "adjectives.csv": [],
    "tags.csv": [],
}


@pytest.mark.parametrize("name", CASES)
def test_an_export_gives_its_planted_groups_with_no_settings(name, tmp_path):
    file = real_file(f"../cases/{name}")
    segmentation("run", file, "--out", tmp_path, "--date", "2026-12-31")
    truth, found = (
        np.loadtxt(file.parent / "truth" / f"{file.stem}.txt"),
        table(tmp_path, "assignments"),
    )
    assert found.segment_id.nunique() == 3 and adjusted_rand_score(truth, found.segment_id) >= 0.9
    assert set(table(tmp_path, "columns").set_index("column").role[CASES[name]]) <= {"ignored"}


def test_personal_values_under_odd_headers_are_nowhere_in_the_output(tmp_path):
    details = dict(zip((f"f{n}" for n in range(99)), planted(400).values(), strict=False))
    save(tmp_path, JANUARY, months()[JANUARY].drop(columns="customer_id").assign(**details))
    told = run(tmp_path).out
    assert "rows are numbered" in told and "--id f0 lets them be followed" in told
    assert not details.keys() & set(table(tmp_path / "out", "customers"))
    for values in details.values():
        longest = max((str(value) for value in values if value), key=len)
        assert files_holding(tmp_path / "out", longest) == [] and longest not in told
