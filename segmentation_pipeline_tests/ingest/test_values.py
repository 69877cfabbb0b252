import numpy as np
import pytest
from numpy.testing import assert_array_equal

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.explaining import explain
from segmentation_pipeline_tests.ingest.tables import read, typed

NAN = np.nan


@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        (["1,234.50", "$12", "(3.5)", "4-", "\u22127"], [1234.5, 12, -3.5, -4, -7]),
        (["1.234,50 €", "1.234", "1\u00a0234\u00a0567,5"], [1234.5, 1234, 1234567.5]),
        (["45%", "7.5 %", "NA", "?", " ", "null"], [45, 7.5, NAN, NAN, NAN, NAN]),
        (["1e3", "inf", "-2", "3"], [1000, NAN, -2, 3]),
        (["12 kg", "3.5 kg", "7 kg"], [12, 3.5, 7]),
        (["1,23,456", "1'000", "5"], [123456, 1000, 5]),
    ],
)
def test_numbers_as_people_write_them(written, numbers):
    assert_array_equal(typed({"spend": written, "row": range(len(written))}).values.spend, numbers)


def test_unreadable_values_are_counted_and_not_quoted():
    (column,) = typed({"spend": [*map(str, range(30)), "inf", "ask Ann"]}).columns
    assert (column.missing, column.unreadable) == (2, 2)
    assert "2 values were infinite or unreadable" in explain(column)
    assert "Ann" not in explain(column)


def test_an_ambiguous_mark_is_asked_for_unless_another_column_shows_it(tmp_path):
    text = "id;spend;rate\nA;1.234;1,5\nB;987;2\nC;12.500;3\n"
    assert list(read(tmp_path / "a.csv", text).customers.values.spend) == [1234, 987, 12500]
    with pytest.raises(InputError, match=r'"spend".*--decimal'):
        read(tmp_path / "a.csv", text.replace("1,5", "1"))
    assert read(tmp_path / "a.csv", input={"decimal": "."}).customers.values.spend[0] == 1.234


@pytest.mark.parametrize(
    "written",
    [
        ["2026-01-02", "2026-01-30T23:10:00+02:00"],
        ["02/01/2026", "30/01/2026"],
        ["1/2/26", "1/30/26 3:15 PM"],
        ["02.01.2026", "30.01.2026"],
        ["2 Jan 2026", "30-JAN-26"],
        ["January 2nd, 2026", "Fri, Jan 30 2026"],
        [20260102, 20260130],
        [46024, 46052],
        [1767312000, 1769731200],
    ],
)
def test_dates_become_days_before_the_snapshot(written):
    assert list(typed({"signup_date": written}).values.signup_date) == [29, 1]


def test_ambiguous_dates_are_asked_about_only_when_kept():
    table = {"joined": ["01/02/2026", "01/01/2026"]}
    with pytest.raises(InputError, match=r'"joined".*--date-order'):
        typed(table)
    stated = typed(table, input={"date_order": "mdy"})
    assert list(stated.values.joined) == [29, 30]
    assert list(typed(table, known=stated.columns).values.joined) == [29, 30]
    assert typed({"churn_date": table["joined"]}).values.empty


def test_dates_in_both_orders_are_refused():
    with pytest.raises(InputError, match="some with the month first"):
        typed({"joined": ["30/01/2026", "01/29/2026"]})


@pytest.mark.parametrize(
    ("written", "levels"),
    [
        (["Gold", " gold", "Gold ", "Basic", "NA", "None"], ["Basic", "Gold", "None"]),
        (["EU", "NA", "APAC", "n/a"], ["APAC", "EU", "NA"]),
        (["YES", "NO", "NA", "YES", "true", "0", "NO"], ["NO", "YES"]),
        (["1.0", "0", "1", "0.0"], ["0", "1"]),
        (["0", "1", "2", "3+"] * 5, ["0", "1", "2", "3+"]),
        (["a", "b"] * 10 + ["ann@x.org"], ["a", "b"]),
    ],
)
def test_levels_merge_under_the_commonest_spelling(written, levels):
    assert list(typed({"answer": written}).values.answer.cat.categories) == levels
