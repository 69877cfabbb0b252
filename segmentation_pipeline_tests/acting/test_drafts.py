import pandas as pd
import pytest

from segmentation_pipeline.pipeline.stage import Stage
from segmentation_pipeline_tests.history.operating import file_of, files_holding, ids, summary
from segmentation_pipeline_tests.months import FEBRUARY, JANUARY, MARCH, months, save
from segmentation_pipeline_tests.running import differing, published_tables, table

pytestmark = pytest.mark.long


def history(out):
    files = (f for f in out.rglob("*") if f.is_file())
    return {
        f: f.read_bytes() for f in files if f.relative_to(out).parts[0] not in ("drafts", ".locks")
    }


def test_a_draft_changes_nothing_and_is_what_then_gets_published(crm, command):
    before, was = history(crm / "out"), ids(crm, FEBRUARY)
    trial = "run", file_of(crm, FEBRUARY), "--k", 5, "--where", "age > 30", "--descriptor", "age"
    told = command(*trial, "--draft").out
    assert history(crm / "out") == before
    drafted = published_tables(crm / "out" / "drafts")
    now = table(crm / "out" / "drafts", "assignments").set_index("customer_id").segment_id
    moving = f"{(now != was[now.index]).sum()} of {len(now)} customers would move"
    page = (crm / "out" / "drafts" / "reports" / FEBRUARY / "report.html").read_text()
    assert moving in told and moving in page and "This is a draft" in page
    assert "Would keep their ids: 1 “" in told and "Would be new: 4 “" in told
    command(*trial)
    assert differing(drafted, published_tables(crm / "out", FEBRUARY)) == []


@pytest.fixture
def computed(monkeypatch):
    names, compute = [], Stage.compute
    monkeypatch.setattr(Stage, "compute", lambda s, run: names.append(s.name) or compute(s, run))
    return names


@pytest.mark.parametrize(
    ("options", "takes_over"),
    [(["--k", 5], True), (["--k", 14], False), (["--descriptor", "age"], False)],
)
def test_a_draft_takes_over_only_what_would_come_out_the_same(
    options, takes_over, crm, command, computed
):
    command("run", file_of(crm, FEBRUARY), "--refit")
    computed.clear()
    command("run", file_of(crm, FEBRUARY), *options, "--draft")
    assert {"sweep_kmeans" in computed, "embeddings" in computed} == {not takes_over}
    drafted = published_tables(crm / "out" / "drafts")
    command("run", file_of(crm, FEBRUARY), *options)
    assert differing(drafted, published_tables(crm / "out", FEBRUARY)) == []


def test_a_draft_of_a_corrected_file_takes_over_nothing(crm, command, computed):
    command("run", file := file_of(crm, FEBRUARY), "--refit")
    rows = pd.read_csv(file)
    rows.assign(age=rows.age.to_numpy()[::-1]).to_csv(file, index=False)
    computed.clear()
    command("run", file, "--k", 5, "--draft")
    assert {"sweep_kmeans", "embeddings"} <= {*computed}


def test_signing_off(crm, command):
    (crm / "settings.toml").write_text(
        (crm / "settings.toml").read_text() + '[history]\nrefit = "never"\n'
    )
    assert "--refit" in command("run", file_of(crm, FEBRUARY), "--k", 2, "--draft", expect=2).err
    assert "Would be retired" in command("run", crm / "raw", "--k", 2, "--refit", "--draft").out
    assert "a draft is of one snapshot" in command("run", crm / "raw", "--draft", expect=2).err
    assert summary(crm, FEBRUARY).k == 3


def test_a_draft_loses_a_column_that_is_later_ignored(crm, command):
    command("run", file_of(crm, FEBRUARY), "--draft")
    assert files_holding(crm / "out" / "drafts", "closed")
    (crm / "settings.toml").write_text(
        (crm / "settings.toml").read_text().replace("descriptors", "ignore")
    )
    command("run", file_of(crm, FEBRUARY))
    assert not files_holding(crm / "out" / "drafts", "closed")


def test_a_filter_is_counted_remembered_and_lifted(crm, command):
    told = command("run", file_of(crm, FEBRUARY), "--where", "status = 'active'").out
    assert "Left out by --where: 266 rows" in told and "Warning" not in told
    found = summary(crm, FEBRUARY)
    assert (found.rows_in, found.rows_segmented, found.rows_rejected, found.rows_filtered) == (
        400,
        134,
        0,
        266,
    )
    page = (crm / "out" / "reports" / FEBRUARY / "report.html").read_text()
    assert "400 rows, 134 have a segment and 266 were left out" in page
    rows = months()[MARCH]
    march = save(crm, MARCH, rows.assign(status=["active", "Closed", "closed", "Active "] * 100))
    assert "until --where true" in command("run", crm / "raw").out
    assert ids(crm, MARCH).index.tolist() == rows.customer_id[rows.index % 4 % 3 == 0].tolist()
    command("run", march, "--where", "true")
    assert summary(crm, MARCH).rows_segmented == 400 and pd.isna(summary(crm, MARCH)["filter"])
    assert summary(crm, JANUARY).rows_segmented == 400


@pytest.mark.parametrize("option", ["--value", "--descriptor"])
def test_steering_options_pass_on(option, crm, command):
    command("run", file_of(crm, FEBRUARY), option, "AGE")
    command("run", save(crm, MARCH, months()[MARCH].assign(status="active")))
    role = table(crm / "out", "columns", MARCH).set_index("column").role["age"]
    expected = ("age", "numeric") if option == "--value" else ("monthly_spend", "descriptor")
    assert (summary(crm, MARCH).value_column, role) == expected
