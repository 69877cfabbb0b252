"""Options do what they say, for as long as they say, and a frozen model stays frozen."""

import shutil

import pytest

from segmentation_pipeline.synthetic.population import Design
from segmentation_pipeline.synthetic.snapshots import evolve
from segmentation_pipeline_tests.history.operating import (
    FROZEN,
    file_of,
    files_holding,
    ids,
    run,
    summary,
)
from segmentation_pipeline_tests.months import FEBRUARY, JANUARY, MARCH, months, save
from segmentation_pipeline_tests.running import table

pytestmark = pytest.mark.long

SECRET = "Zyzzyva"


def with_secret():
    """With a column that follows the segments, so that its levels reach their names."""
    return {
        str(each.date): each.table.assign(badge=[f"{SECRET}{n}" for n in each.truth])
        for each in evolve(400, 2, seed=3, design=Design(k=3, separation=8))
    }


def corrected(rows):
    rows.loc[0, "age"] += 1
    return rows


def test_accepting_changes_holds_for_that_content_only(folder):
    february = months()[FEBRUARY]
    run(folder, save(folder, FEBRUARY, february[:200]), "--accept-changes")
    run(folder, "--restate")
    save(folder, FEBRUARY, february[:59])
    assert "59 rows, down from" in run(folder, expect=2).err
    assert summary(folder, FEBRUARY).rows_in == 200


def test_an_ignored_column_leaves_each_snapshot_that_is_run_and_all_on_restating(tmp_path):
    out, tables = tmp_path / "out", with_secret()
    save(tmp_path, JANUARY, tables[JANUARY])
    save(tmp_path, FEBRUARY, tables[FEBRUARY])
    run(tmp_path)
    assert table(out, "segments").segment_name.str.contains(SECRET).any()
    before = ids(tmp_path, FEBRUARY)

    save(tmp_path, FEBRUARY, corrected(tables[FEBRUARY]))
    told = run(tmp_path, "--ignore", "BADGE").out
    assert f"the snapshot of {JANUARY} holds it until you run the folder with --restate" in told
    holding = files_holding(out, SECRET)
    assert holding and [name for name in holding if FEBRUARY in name] == []
    replaced = table(out / "replaced" / FEBRUARY / "1", "assignments")
    assert replaced.segment_id.tolist() == before.tolist()

    assert "holds it" not in run(tmp_path, "--restate").out
    assert files_holding(out, SECRET) == []
    assert (ids(tmp_path, FEBRUARY) == before).mean() > 0.95

    run(tmp_path, file_of(tmp_path, FEBRUARY), settings='[columns]\ndescriptors = ["badge"]')
    assert "badge" in table(out, "customers", FEBRUARY)


def test_an_inferred_role_purges_nothing(folder):
    save(folder, JANUARY, months()[JANUARY].assign(plan=None))
    run(folder, "--accept-changes")
    assert "plan" not in table(folder / "out", "customers")
    assert "plan" in table(folder / "out" / "replaced" / JANUARY / "1", "customers")


def test_a_corrected_snapshot_starts_from_its_own_model_and_restating_passes_the_pin(folder):
    run(folder, save(folder, FEBRUARY, months()[FEBRUARY]))
    before = ids(folder, FEBRUARY)
    run(folder, file_of(folder, JANUARY), "--k", 2)
    run(folder, save(folder, FEBRUARY, corrected(months()[FEBRUARY])))
    assert ids(folder, FEBRUARY).equals(before)
    run(folder, "--restate")
    assert summary(folder, FEBRUARY)[["k", "decision"]].tolist() == [2, "kept"]


@pytest.mark.parametrize(
    ("arguments", "settings", "k"), [(["--k", "auto"], "", 3), ([], "[select]\nk = 4", 4)]
)
def test_a_pin_passes_on_and_is_told_until_it_is_lifted(arguments, settings, k, folder):
    run(folder, file_of(folder, JANUARY), "--k", 2)
    save(folder, FEBRUARY, months({2: "appear"})[FEBRUARY])
    for _ in ("new", "up to date"):
        assert f"Pinned by --k 2, given for {JANUARY}" in run(folder).out
    assert summary(folder, FEBRUARY).k == 2
    told = run(folder, save(folder, MARCH, months()[MARCH]), *arguments, settings=settings).out
    assert summary(folder, MARCH).k == k and "Pinned by" not in told


def test_options_that_change_nothing_say_so(folder):
    assert "add --restate" in run(folder, "--ignore", "age").out


def test_a_segment_that_comes_back_gets_its_id_and_name_back(folder):
    before, names = (
        ids(folder, JANUARY),
        "[names]\n" + "".join(f'{i} = "N{i}"\n' for i in (1, 2, 3)),
    )
    run(folder, file_of(folder, JANUARY), "--k", 2, settings=names)
    shutil.rmtree(folder / "out" / "replaced")
    told = run(folder, file_of(folder, JANUARY), "--k", 3, settings=names).out
    assert ids(folder, JANUARY).equals(before) and "is new" not in told
    assert table(folder / "out", "segments").segment_name.tolist() == ["N1", "N2", "N3"]


def test_nothing_but_refit_changes_a_frozen_model(folder):
    out, before = folder / "out", ids(folder, JANUARY)
    confidence = table(out, "assignments").confidence[1:].tolist()
    settings = FROZEN + '[features]\nscale = "minmax"'
    save(folder, JANUARY, months()[JANUARY][1:])
    save(folder, MARCH, months({2: "appear"})[MARCH])
    run(folder, settings=FROZEN)
    save(folder, FEBRUARY, months({2: "appear"})[FEBRUARY])
    told = run(folder, "--restate", settings=settings).out
    assert ids(folder, JANUARY).equals(before[1:])
    assert table(out, "assignments", JANUARY).confidence.tolist() == confidence
    assert table(out, "summary").k.tolist() == [3, 3, 3]
    assert "A refit is advised. The settings for features" in told

    for option in (["--k", 2], ["--algorithm", "kprototypes"], ["--ignore", "basket_value"]):
        error = run(folder, file_of(folder, MARCH), *option, settings=FROZEN, expect=2).err
        assert "--refit" in error
    run(folder, "--refit", settings=FROZEN)
    assert table(out, "summary").sort_values("snapshot_date").k.tolist() == [3, 3, 4]


def test_a_frozen_history_says_where_a_refit_is_advised_and_why(folder):
    save(folder, FEBRUARY, months({2: "appear"})[FEBRUARY])
    told = run(folder, "--k", 3, settings=FROZEN).out  # the model satisfies this pin
    found, page = summary(folder, FEBRUARY), folder / "out" / "reports" / FEBRUARY / "report.html"
    assert found.refit_advised and not summary(folder, JANUARY).refit_advised
    for text in (found.decision_reason, told, page.read_text()):
        assert "refit is advised" in text and "The data has shifted" in text


def test_drift_and_a_level_that_left_a_name_reach_the_terminal(folder):
    february = months()[FEBRUARY].astype({"plan": str})
    level = february.plan.mode()[0]
    save(folder, FEBRUARY, february.replace({"plan": {level: "Renamed"}}))
    told = run(folder, settings=f'[names]\n1 = "{level} fans"').out
    assert f"Drifted since {JANUARY}: plan (PSI" in told
    assert f'segment 1 says "{level}", which no customer has in plan' in told


def test_the_settings_ignore_beats_a_remembered_role_and_outlasts_the_column(folder):
    settings, tables = '[columns]\nignore = ["plan"]', months()
    run(folder, file_of(folder, JANUARY), "--outcome", "plan")
    save(folder, JANUARY, corrected(tables[JANUARY]))
    for date in (FEBRUARY, MARCH):
        save(folder, date, tables[date].drop(columns="plan"))
    run(folder, settings=settings)
    assert "plan" not in table(folder / "out", "customers")


def test_refit_on_a_folder_is_for_the_latest_snapshot_wherever_its_file_is(folder):
    months()[FEBRUARY].to_csv(file := folder / f"crm_{FEBRUARY}.csv", index=False)
    run(folder, file)
    assert f"Up to date: {JANUARY}" in run(folder, "--refit").out
    assert summary(folder, FEBRUARY).decision == "refit"
