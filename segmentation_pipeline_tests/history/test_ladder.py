"""The `alternatives` table in a history."""

import json
from pathlib import Path

from segmentation_pipeline_tests.history.operating import run, summary
from segmentation_pipeline_tests.months import FEBRUARY, JANUARY, months, save
from segmentation_pipeline_tests.running import table


def test_a_kept_model_is_the_published_rung_under_its_given_names(folder):
    save(folder, FEBRUARY, months()[FEBRUARY])
    run(folder, settings='[names]\n2 = "Regulars"\n')
    assert summary(folder, FEBRUARY).decision == "kept"
    ladder, segments = (table(folder / "out", n, FEBRUARY) for n in ("alternatives", "segments"))
    published = ladder[ladder.published][["cluster", "name", "customers", "stability"]]
    segments = segments[["segment_id", "segment_name", "customers", "stability"]]
    assert published.to_numpy().tolist() == segments.to_numpy().tolist()
    assert published.name.tolist()[1] == "Regulars"
    assert ladder.groupby("k").size().to_dict() == {k: k for k in range(2, 7)}


def test_a_lost_ladder_is_rebuilt_unless_the_snapshot_never_had_one(folder):
    before = table(folder / "out", "alternatives")
    file = Path(folder, "out", "alternatives", f"snapshot_date={JANUARY}", "data.parquet")
    file.unlink()
    run(folder)
    assert table(folder / "out", "alternatives").equals(before)

    file.unlink()
    model = folder / "out" / "models" / JANUARY / "model.json"
    record = json.loads(model.read_text())
    del record["has_alternatives"]
    model.write_text(json.dumps(record))
    assert f"Up to date: {JANUARY}" in run(folder).out
