import datetime as dt
import shutil

import numpy as np
import pandas as pd
import pytest
from upath import UPath

from segmentation_pipeline.history.checks import CHECKS
from segmentation_pipeline.history.relatives import Relatives
from segmentation_pipeline.quality.checks import Measurement, require_passed, validate
from segmentation_pipeline.quality.file_checks import HAS_ROWS, READABLE
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage.store import Store
from segmentation_pipeline_tests.months import JANUARY, options, save
from segmentation_pipeline_tests.quality.checking import check, people, read
from segmentation_pipeline_tests.running import segmentation

NEXT = dt.date(2026, 2, 28)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("january")
    segmentation("run", save(folder, JANUARY, people(300)), *options(folder))
    return folder / "out"


def february(out, folder, rows):
    kin = Relatives.of(Store(UPath(out)), NEXT, refit=False)
    file = read(folder, rows, Settings(), kin.parent.segmentation.columns, NEXT)
    return check(file, Settings(), kin, out)


def failed(findings):
    return [(each.check, each.column) for each in findings if not each.passed]


def test_bounds_are_inclusive_and_nan_fails():
    values = [(HAS_ROWS, 1), (HAS_ROWS, np.nan), (READABLE, 0.1), (READABLE, np.nan)]
    found = validate(Measurement(check, value, "") for check, value in values)
    assert [each.passed for each in found] == [True, False, True, False]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_clean_month_does_not_warn(seed, out, tmp_path):
    rows = people(320, seed)
    rows = rows.assign(plan=rows.plan.str.upper(), active=rows.active.map({0: "no", 1: "yes"}))
    found = february(out, tmp_path, rows.assign(spend=rows.spend * 1.2, visits=range(0, 640, 2)))
    assert failed(found) == []
    elsewhere = {"suite_is_met", "orders_are_kept", "orders_are_summed_up"}
    assert {each.check for each in found} == {each.name for each in CHECKS} - elsewhere


@pytest.mark.parametrize(
    ("name", "column", "change"),
    [
        ("values_stay_filled", "spend", lambda values: np.nan),
        ("values_are_in_range", "spend", lambda values: values * 10_000),
        ("values_are_in_range", "spend", lambda values: -values),
        ("values_are_in_range", "joined", lambda values: pd.Timestamp("1970-01-01")),
        ("levels_are_known", "plan", lambda values: "secret"),
    ],
)
def test_a_fault_in_some_rows_warns_and_does_not_block(name, column, change, out, tmp_path):
    rows = people(300, seed=1)
    rows.loc[100:144, column] = change(rows.loc[100:144, column])
    found = february(out, tmp_path, rows)
    require_passed(found)
    assert failed(found) == [(name, column)]
    (told,) = (each.observed for each in found if not each.passed)
    assert told.startswith("45 of 300 rows") and "first: row 102," in told
    assert "secret" not in repr(found)


def test_a_column_of_nothing_but_new_levels_is_counted(out, tmp_path):
    found = february(out, tmp_path, people(300).assign(plan=["gold", "silver"] * 150))
    (told,) = (each.observed for each in found if not each.passed)
    assert told.startswith("300 of 300 rows have a new level")


def test_a_large_table_is_sampled(out, tmp_path):
    found = february(out, tmp_path, people(12_000).assign(spend=lambda rows: -rows.spend))
    (told,) = (each.observed for each in found if not each.passed)
    assert told.startswith("10,000 of 10,000 sampled rows")


def test_a_lost_customers_table_costs_only_the_ranges(out, tmp_path):
    copy = shutil.copytree(out, tmp_path / "out")
    shutil.rmtree(copy / "customers")
    checks = {each.check for each in february(copy, tmp_path, people(300))}
    assert "levels_are_known" in checks and "values_are_in_range" not in checks


def test_a_stand_in_date_of_birth_warns_without_any_history(tmp_path):
    rows = people()
    rows.loc[3, "birth_date"] = pd.Timestamp("1900-01-01")
    found = check(read(tmp_path, rows, Settings()), Settings())
    assert failed(found) == [("ages_are_plausible", "birth_date")]


def test_conflicting_rows_are_named_by_number_and_not_by_id(tmp_path):
    rows = people()
    rows.loc[9, "Customer ID"] = "C-0002"
    found = check(read(tmp_path, rows, Settings()), Settings())
    (told,) = (each.sentence for each in found if not each.passed)
    assert "rows 4 and 11" in told and "C-0002" not in told
