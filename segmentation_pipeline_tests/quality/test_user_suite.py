import json
import logging
import subprocess
import sys

import pandas as pd
import pytest
from upath import UPath

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.ingest.reading import read_customers
from segmentation_pipeline.quality.checks import require_passed
from segmentation_pipeline.quality.cleaning import triage
from segmentation_pipeline.quality.file_checks import CheckedFile
from segmentation_pipeline.settings import Settings, load_settings
from segmentation_pipeline.storage import codec
from segmentation_pipeline_tests.months import options
from segmentation_pipeline_tests.quality.checking import (
    DATE,
    check,
    expect,
    people,
    read,
    suite_findings,
    with_suite,
)
from segmentation_pipeline_tests.running import segmentation, table

BETWEEN, NOT_NULL = "column_values_to_be_between", "column_values_to_not_be_null"
IN_SET, REGEX = "column_values_to_be_in_set", "column_values_to_match_regex"


@pytest.mark.parametrize("ignored", [False, True])
@pytest.mark.parametrize(
    ("expectation", "bad"),
    [
        (expect(NOT_NULL, column="E-Mail"), None),
        (expect(REGEX, column="Customer ID", regex=r"^C-\d{4}$"), "X-1"),
        (expect(BETWEEN, column="spend", min_value=0), -999),
        (expect(IN_SET, column="plan", value_set=["basic", "plus"]), "Plus."),
        (expect(IN_SET, column="active", value_set=[0, 1]), 2),
        (expect(BETWEEN, column="joined", max_value="2025-01-01"), pd.Timestamp("2025-01-02")),
        (expect(BETWEEN, column="birth_date", min_value="1930-01-01"), pd.Timestamp("1900-01-01")),
    ],
)
def test_any_column_is_seen_as_written_and_typed(expectation, bad, ignored, tmp_path):
    rows, column = people(), expectation["kwargs"]["column"]
    rows.loc[7, column] = bad
    (found,) = suite_findings(tmp_path, rows, expectation, columns={"ignore": [column] * ignored})
    assert (found.passed, found.blocking, found.column) == (False, True, column)
    assert found.observed == f"{expectation['type']}: 1 of 60 rows are unexpected (first: row 9)"


@pytest.mark.parametrize("source", ["csv", "frame"])
def test_a_suite_that_the_library_saved_passes_on_good_rows(source, tmp_path):
    import great_expectations as gx
    from great_expectations.expectations.row_conditions import Column

    rows = people().assign(
        zip=[f"0{1000 + at}" for at in range(60)],
        vip=[True, False, None] * 20,
        visits=pd.array([1, 25, None, 3] * 15),
        **{" Net  Price": [f"1.{at:03},50 €" for at in range(60)]},
    )
    e, days = gx.expectations, [day.date() for day in rows.joined]
    suite = [
        e.ExpectTableColumnsToMatchOrderedList(column_list=list(rows)),
        e.ExpectTableRowCountToEqual(value=60),
        e.ExpectColumnValuesToBeUnique(column="E-Mail"),
        e.ExpectColumnValueLengthsToEqual(column="zip", value=5),
        e.ExpectColumnValuesToBeInSet(column="vip", value_set=[True, False]),
        e.ExpectColumnValuesToMatchRegex(column="visits", regex=r"^\d+$"),
        e.ExpectColumnMinToBeBetween(column=" Net  Price", min_value=1000.5, max_value=1000.5),
        e.ExpectColumnMaxToBeBetween(column="joined", min_value=days[-1], max_value=days[-1]),
        e.ExpectColumnValuesToBeInSet(column="joined", value_set=days),
        e.ExpectColumnPairValuesAToBeGreaterThanB(column_A="joined", column_B="birth_date"),
        e.ExpectColumnSumToBeBetween(column="active", max_value={"$PARAMETER": "most"}),
    ]
    saved = gx.ExpectationSuite("crm", suite, suite_parameters={"most": 30}).to_json_dict()
    only_some = e.ExpectColumnValuesToBeNull(column="spend", row_condition=Column("visits") > 20)
    saved["expectations"].append(only_some.configuration.to_json_dict())
    settings = with_suite(tmp_path, columns={"ignore": ["Net Price"]})
    (tmp_path / "suite.json").write_text(json.dumps(saved))
    file = (
        read(tmp_path, rows, settings) if source == "csv" else read_customers(rows, DATE, settings)
    )
    *good, conditional = [f for f in check(file, settings) if f.check == "suite_is_met"]
    assert len(good) == len(suite) and [f.observed for f in good if not f.passed] == []
    assert "15 of 15 rows are unexpected" in conditional.observed


@pytest.mark.filterwarnings("ignore:.*deprecated as of GX")
def test_a_condition_can_name_a_column_that_nothing_else_does(tmp_path):
    condition = {"row_condition": '`joined` > "2024-02-27"', "condition_parser": "pandas"}
    (found,) = suite_findings(
        tmp_path, people(), expect(BETWEEN, column="spend", max_value=0, **condition)
    )
    assert found.observed.endswith("2 of 2 rows are unexpected (first: row 60, row 61)")


def test_the_suite_has_the_files_spelling_and_not_the_historys(tmp_path):
    settings = with_suite(tmp_path, expect(BETWEEN, column="SPEND", min_value=0))
    known = read(tmp_path, people(), Settings()).customers.columns
    file = read(tmp_path, people().rename(columns={"spend": "SPEND"}), settings, known)
    assert "spend" in file.customers.values and check(file, settings)[-1].passed


def test_every_row_is_checked_also_one_that_is_set_aside(tmp_path):
    rows = people(30_000)
    rows.loc[29_998, "Customer ID"] = None
    (found,) = suite_findings(tmp_path, rows, expect(NOT_NULL, column="Customer ID"))
    assert found.observed.endswith("1 of 30,000 rows are unexpected (first: row 30000)")


def test_only_critical_blocks_and_accepting_changes_does_not_lift_it(tmp_path):
    suite = [
        expect(BETWEEN, s, column="spend", max_value=0) for s in ("info", "warning", "critical")
    ]
    found = suite_findings(tmp_path, people(), *suite, history={"accept_changes": True})
    assert [(f.passed, f.blocking) for f in found] == [
        (False, False),
        (False, False),
        (False, True),
    ]
    with pytest.raises(InputError, match=r'crm.csv fails expectation 3 of .*suite.json on "spend"'):
        require_passed(found)


@pytest.mark.parametrize(
    ("expectation", "told"),
    [
        (expect(NOT_NULL, column="email"), 'no column "email". Did you mean "E-Mail"?'),
        (expect(BETWEEN, column="E-Mail", min_value=0), "cannot be evaluated"),
        (expect("column_mean_to_be_between", column="E-Mail", min_value=0), "cannot be evaluated"),
        (expect("column_values_to_match_like_pattern", column="plan", like_pattern="%"), "no SQL"),
        (
            expect("column_distinct_values_to_be_in_set", column="E-Mail", value_set=["x"]),
            "not met",
        ),
        (
            expect("column_values_to_match_strftime_format", column="E-Mail", strftime_format="%Y"),
            "60 of 60",
        ),
        (
            expect(
                REGEX,
                column="plan",
                regex="x",
                result_format={
                    "result_format": "COMPLETE",
                    "unexpected_index_column_names": ["E-Mail"],
                },
            ),
            "first: row 2, row 3, row 4)",
        ),
    ],
)
def test_a_failure_is_told_without_any_value(expectation, told, tmp_path, caplog, capsys):
    caplog.set_level(logging.DEBUG)
    (found,) = suite_findings(tmp_path, people(), expectation)
    assert not found.passed and told in found.sentence
    assert "private.example" not in repr(found) + caplog.text
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot read the suite"),
        ("{", "not valid JSON"),
        ("[]", "no list of"),
        ('{"expectations": []}', "no list of"),
        ([3], "expectation 1 of"),
        ([{"expectation_type": "expect_column_to_exist", "kwargs": {}}], "1.x"),
        ([expect(NOT_NULL, column="plan"), expect("magic")], "expectation 2 of .*expect_magic"),
        ([expect(NOT_NULL, column="plan", mostley=0.5)], "mostley"),
        ([expect(NOT_NULL, "fatal", column="plan")], "(?i)severity"),
        ([expect(BETWEEN, column="spend", min_value={"$PARAMETER": "least"})], "least"),
    ],
)
def test_a_broken_suite_is_refused(text, message, tmp_path):
    settings, suite = with_suite(tmp_path), tmp_path / "suite.json"
    suite.unlink()
    if text:
        suite.write_text(text if isinstance(text, str) else json.dumps({"expectations": text}))
    with pytest.raises(InputError, match=message):
        check(read(tmp_path, people(), settings), settings)


def test_an_ignored_column_in_doubt_is_not_guessed_at(tmp_path):
    rows = people().assign(seen=["01/02/2024", "03/04/2024"] * 30)
    with pytest.raises(InputError, match=r'"seen".*--date-order'):
        suite_findings(
            tmp_path, rows, expect(NOT_NULL, column="seen"), columns={"ignore": ["seen"]}
        )


def test_the_cells_are_never_stored(tmp_path):
    file = read(tmp_path, people(), with_suite(tmp_path))
    assert file.cells["E-Mail"]()[0] == "person0@private.example" and "private" not in repr(file)
    assert CheckedFile(file, triage(file.customers), ()).file.cells is None
    codec.save(path := UPath(tmp_path / "file.json"), file)
    assert json.loads(path.read_text()).keys() == {
        "name",
        "customers",
        "rows",
        "malformed",
        "orders",
    }
    assert codec.load(path, type(file)).cells is None


def test_validating_writes_nothing_and_connects_to_nothing(tmp_path):
    with_suite(tmp_path, expect(NOT_NULL, column="E-Mail"))
    script = f"""
import os, sys
from segmentation_pipeline.ingest.reading import read_customers
from segmentation_pipeline_tests.quality.checking import *
def note(event, args):
    writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) and args[0] != os.devnull
    if writes or event in ("os.mkdir", "socket.connect", "socket.getaddrinfo"):
        print(event, args)
settings = Settings(quality={{"suite": {str(tmp_path / "suite.json")!r}}})
sys.addaudithook(note)
print(check(read_customers(people(), DATE, settings), settings)[-1].check)
"""
    done = subprocess.run(
        [sys.executable, "-B", "-c", script],
        cwd=UPath(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert (done.stdout, done.stderr) == ("suite_is_met\n", "")


def test_the_path_is_relative_to_the_settings_file(tmp_path, monkeypatch):
    (tmp_path / "crm").mkdir()
    (tmp_path / "crm/settings.toml").write_text('[quality]\nsuite = "suite.json"')
    monkeypatch.chdir(tmp_path)
    settings = load_settings(UPath("crm/settings.toml"))
    assert settings.quality.suite == str(tmp_path / "crm/suite.json")


def test_a_run_warns_or_stops_and_stores_no_ignored_value(tmp_path):
    people().to_csv(file := tmp_path / "crm_2026-01-31.csv", index=False)
    given, out = options(tmp_path, '[quality]\nsuite = "suite.json"'), tmp_path / "out"
    company = expect(REGEX, column="E-Mail", regex="@company")
    with_suite(tmp_path, company)
    blocked = segmentation("run", file, *given, "--accept-changes", expect=2)
    assert "fails expectation 1" in blocked.err and not (out / "summary").exists()

    with_suite(tmp_path, company | {"severity": "warning"})
    warned = segmentation("run", file, *given)
    assert f"Warning: E-Mail: {company['type']}: 60 of 60 rows" in warned.out
    assert table(out, "quality").query("not passed").check.tolist() == ["suite_is_met"]
    assert "private.example" not in repr((blocked, warned))
    for path in (path for path in out.rglob("*") if path.is_file()):
        text = pd.read_parquet(path).to_csv() if path.suffix == ".parquet" else ""
        assert b"private.example" not in path.read_bytes() + text.encode(), path
