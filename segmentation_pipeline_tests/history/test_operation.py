import json
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from segmentation_pipeline_tests.history.operating import ids, run, summary
from segmentation_pipeline_tests.months import FEBRUARY, JANUARY, MARCH, months, options, save
from segmentation_pipeline_tests.running import (
    differing,
    published_tables,
    start,
    table,
)


def other_people(rows):
    numbers = rows.select_dtypes("number") + 10_000
    words = rows.drop(columns=numbers.columns).map(lambda word: f"new {word}", na_action="ignore")
    return numbers.join(words)


def test_a_folder_run_skips_what_is_up_to_date_whatever_the_settings(folder):
    (folder / "raw" / "notes.csv").write_text("a,b\n1,2\n")
    result = run(folder, settings="[select]\nk = 5")
    assert f"Up to date: {JANUARY}" in result.out
    assert "Skipped notes.csv" in result.err
    assert not (folder / "out" / "replaced").exists()


def test_a_corrected_file_is_redone_with_its_ids_and_settings_and_the_old_version_kept(folder):
    before, corrected = ids(folder, JANUARY), months()[JANUARY]
    # The largest segment becomes the smallest, which would renumber a first run.
    corrected = corrected.drop(corrected.index[before.to_numpy() == 1][20:170])
    save(folder, JANUARY, corrected)
    run(folder, settings="[select]\nk = 5")
    after = ids(folder, JANUARY)
    assert after.value_counts().idxmin() == 1
    assert (after == before[after.index]).mean() > 0.98
    assert len(table(folder / "out" / "replaced" / JANUARY / "1", "assignments")) == len(before)


def test_restating_applies_new_settings_and_never_reuses_an_id(folder):
    run(folder, folder / "raw", "--restate", settings="[select]\nk = 2")
    assert len(kept := set(ids(folder, JANUARY))) == 2
    result = run(folder, folder / "raw", "--restate", "--k", 4, settings='[names]\n4 = "Extra"')
    assert set(ids(folder, JANUARY)) > kept | {4}
    assert table(folder / "out", "segments").set_index("segment_id").segment_name[4] == "Extra"
    assert 'Segment 4 is new in this run, and takes the name "Extra"' in result.out


def test_a_late_snapshot_takes_the_existing_ids_and_refreshes_only_the_next_links(folder):
    tables = months({2: "appear"})
    run(folder, save(folder, MARCH, tables[MARCH]))
    before = published_tables(folder / "out")
    run(folder, save(folder, FEBRUARY, tables[FEBRUARY]))
    assert set(ids(folder, FEBRUARY)) == set(ids(folder, MARCH)) == {1, 2, 3, 4}
    changed = [
        name for name in differing(before, published_tables(folder / "out")) if FEBRUARY not in name
    ]
    assert changed == [
        f"{name}/snapshot_date={MARCH}/data.parquet" for name in ("lineage", "migrations")
    ]
    assert set(table(folder / "out", "lineage", MARCH).event) == {"continued"}
    moves = table(folder / "out", "migrations", MARCH).groupby("from_segment_id").customers.sum()
    assert moves.to_dict() == ids(folder, FEBRUARY).value_counts().to_dict()


def test_a_snapshot_older_than_all_inherits_from_the_one_after(folder):
    run(folder, save(folder, "2025-12-31", months()[FEBRUARY]))
    found = summary(folder, "2025-12-31")
    assert (found.decision, str(found.inherits_from.date())) == ("kept", JANUARY)
    assert summary(folder, JANUARY).decision == "first"


def test_ids_and_names_survive_a_change_of_algorithm(folder):
    run(folder, save(folder, FEBRUARY, months()[FEBRUARY]), "--algorithm", "kprototypes")
    assert summary(folder, FEBRUARY)[["decision", "algorithm"]].tolist() == ["refit", "kprototypes"]
    assert (ids(folder, FEBRUARY) - ids(folder, JANUARY)).dropna().eq(0).mean() > 0.95
    assert table(folder / "out", "segments").segment_name.nunique() == 3


@pytest.mark.parametrize(
    ("refit", "events", "decision"), [("always", {}, "refit"), ("never", {2: "split"}, "kept")]
)
def test_the_refit_setting_is_honoured(refit, events, decision, folder):
    save(folder, FEBRUARY, months(events)[FEBRUARY])
    run(folder, settings=f'[history]\nrefit = "{refit}"')
    assert summary(folder, FEBRUARY).decision == decision
    assert set(ids(folder, FEBRUARY)) == {1, 2, 3}


def test_without_ids_segments_are_matched_by_profile_and_no_moves_are_claimed(tmp_path):
    tables = months({2: "appear"})
    for date in (JANUARY, FEBRUARY):
        save(
            tmp_path, date, tables[date].drop(columns="customer_id").sample(frac=1, random_state=0)
        )
    run(tmp_path)
    links = table(tmp_path / "out", "lineage", FEBRUARY)
    assert links.event.tolist() == ["continued"] * 3 + ["new"]
    assert table(tmp_path / "out", "migrations").empty


def test_a_price_rise_without_ids_refits_and_each_tier_keeps_its_id(tmp_path):
    random = np.random.default_rng(0)
    tiers = random.integers(4, size=400)
    prices = (10 * 2.0 ** tiers[:, None] * random.lognormal(0, 0.07, (400, 2))).round(2)
    for date, rise in ((JANUARY, 1), (FEBRUARY, 1.5)):
        save(tmp_path, date, pd.DataFrame(prices * rise, columns=["spend", "fee"]))
    run(tmp_path)
    assert summary(tmp_path, FEBRUARY).decision == "refit"
    assert ids(tmp_path, FEBRUARY).equals(ids(tmp_path, JANUARY))


def test_cohorts_that_only_grow_older_stay_where_they_are(tmp_path):
    random = np.random.default_rng(0)
    ages = random.choice([40, 130, 220], 400) + random.integers(-12, 12, 400)
    joined = pd.Timestamp(JANUARY) - pd.to_timedelta(ages, unit="D")
    rows = pd.DataFrame({"customer_id": range(400), "signup_date": joined})
    for date in (JANUARY, MARCH):
        save(tmp_path, date, rows.assign(spend=(ages % 7 + 0.5)))
    run(tmp_path)
    assert summary(tmp_path, MARCH).decision == "kept"
    assert set(table(tmp_path / "out", "migrations").cause) == {"stayed"}


def test_a_forgotten_option_does_not_publish_the_column(folder):
    run(folder, folder / "raw" / f"crm_{JANUARY}.csv", "--ignore", "age")
    run(folder, save(folder, FEBRUARY, months()[FEBRUARY]))
    assert "age" not in table(folder / "out", "customers")


def test_a_new_column_and_a_new_level_are_tolerated(folder):
    february = months()[FEBRUARY].assign(nps=np.arange(400) % 11).astype({"plan": object})
    february.loc[:9, "plan"] = "Student"
    run(folder, save(folder, FEBRUARY, february))
    assert summary(folder, FEBRUARY).decision == "kept"
    assert not table(folder / "out", "columns", FEBRUARY).set_index("column").used["nps"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[:120], "120 rows, down from 400"),
        (lambda rows: rows.drop(columns="basket_value"), 'lacks the column "basket_value"'),
        (lambda rows: rows.assign(basket_value=rows.plan), '"basket_value" has changed type'),
        (lambda rows: rows.add_prefix("other_"), "different data.*--out"),
        (other_people, "shares no customers.*--out"),
        (lambda rows: rows[:0], "no rows"),
        (lambda rows: rows.assign(customer_id=None), "blank in every row"),
    ],
)
def test_a_broken_file_is_blocked_and_changes_nothing(change, message, folder):
    before = published_tables(folder / "out")
    result = run(folder, save(folder, FEBRUARY, change(months()[FEBRUARY])), expect=2)
    assert re.search(message, result.err)
    assert differing(before, published_tables(folder / "out")) == []


def test_an_accepted_change_refits_and_keeps_the_ids(folder):
    file = save(folder, FEBRUARY, months()[FEBRUARY].drop(columns="basket_value"))
    run(folder, file, "--accept-changes")
    assert summary(folder, FEBRUARY).decision == "refit"
    assert set(table(folder / "out", "lineage", FEBRUARY).event) == {"continued"}


def test_another_file_replaces_a_snapshot_only_with_an_explicit_date(folder):
    other = save(folder, FEBRUARY, months()[FEBRUARY]).rename(folder / "export_2026-01.csv")
    assert f"--date {JANUARY}" in run(folder, other, expect=2).err
    run(folder, other, "--date", JANUARY)
    assert ids(folder, JANUARY).index.tolist() == months()[FEBRUARY].customer_id.tolist()


def test_a_newer_model_is_refused_by_name(folder):
    model = folder / "out" / "models" / JANUARY / "model.json"
    model.write_text(json.dumps({"format_version": 99}))
    error = run(folder, save(folder, FEBRUARY, months()[FEBRUARY]), expect=2).err
    assert f"{model} has format version 99" in error


def test_a_newer_table_is_refused_by_name(folder):
    file = folder / "out" / "summary" / f"snapshot_date={JANUARY}" / "data.parquet"
    pq.write_table(pa.table({"format_version": [99]}), file)
    assert f"{file} has format version 99" in run(folder, expect=2).err


def test_two_runs_at_once_hand_out_each_id_once(folder):
    arguments = options(folder)
    files = [
        save(folder, FEBRUARY, months({2: "appear"})[FEBRUARY]),
        save(folder, MARCH, months({3: "split"})[MARCH]),
    ]
    runs = [start("run", file, *arguments) for file in files]
    assert [(each.communicate()[1], each.returncode) for each in runs] == [("", 0)] * 2
    new = [set(ids(folder, date)) - {1, 2, 3} for date in (FEBRUARY, MARCH)]
    assert sorted(map(sorted, new)) == [[4], [5]]
