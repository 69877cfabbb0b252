import pandas as pd
import pytest

from segmentation_pipeline.storage import publishing
from segmentation_pipeline_tests.history.operating import file_of, files_holding, ids, summary
from segmentation_pipeline_tests.months import FEBRUARY, JANUARY, MARCH, months, options, save
from segmentation_pipeline_tests.orders import lists
from segmentation_pipeline_tests.running import differing, published_tables, segmentation, table

pytestmark = pytest.mark.long

GONE = "C00000042"


def test_a_customer_is_erased_everywhere_and_nobody_else_moves(crm, command):
    command("run", file_of(crm, JANUARY), "--where", f"customer_id != '{GONE}x'")
    command("run", file_of(crm, JANUARY), "--where", "true")
    command("run", file_of(crm, FEBRUARY), "--draft", "--k", 4)
    command("run", file_of(crm, FEBRUARY), "--where", f"customer_id = '{GONE}' AND nope", expect=2)
    places = {name.split("/")[0] for name in files_holding(crm / "out", GONE)}
    assert places >= {"assignments", "embeddings", "replaced", "drafts", ".work", ".dagster"}
    before = ids(crm, FEBRUARY)
    command("forget", GONE, "c00000007")
    assert files_holding(crm / "out", "C00000007") == []
    assert [
        name
        for name in files_holding(crm / "out", GONE)
        if GONE + "x" not in str((crm / "out" / name).read_bytes())
    ] == []
    assert ids(crm, FEBRUARY).equals(before.drop([GONE, "C00000007"]))
    segments, customers = (table(crm / "out", name, FEBRUARY) for name in ("segments", "customers"))
    assert segments.customers.sum() == summary(crm, FEBRUARY).rows_segmented == 398
    assert segments.value_total.sum() == pytest.approx(customers.monthly_spend.sum())
    assert "erased before" in command("forget", GONE).out


def test_they_stay_out_of_every_later_run_list_and_score(crm, command):
    command("forget", GONE)
    assert "Up to date" in command("run", crm / "raw").out
    before = ids(crm, FEBRUARY)
    command("run", file_of(crm, FEBRUARY))
    assert ids(crm, FEBRUARY).equals(before)
    rows = months()[MARCH].assign(status="active", customer_id=lambda t: t.customer_id.str.lower())
    assert GONE.lower() in set(rows.customer_id)
    command("run", march := save(crm, MARCH, rows))
    command("score", march, "--to", crm / "out" / "scores.csv")
    command("export", "--to", crm / "out" / "list.csv", "--with", "Email", "--date", JANUARY)
    assert files_holding(crm / "out", GONE) == files_holding(crm / "out", "p0042@") == []
    assert len(pd.read_csv(crm / "out" / "scores.csv")) == len(ids(crm, MARCH)) == 399


def test_an_unknown_id_erases_nobody(crm, command):
    before = published_tables(crm / "out")
    assert 'no customer "C9". Nobody' in command("forget", GONE, "C9", expect=2).err
    assert differing(before, published_tables(crm / "out")) == []


@pytest.mark.parametrize("moves_done", [0, 1, 2, 3, 7])
def test_an_erasure_that_is_cut_short_is_finished_by_the_next_command(
    moves_done, crm, command, monkeypatch
):
    real, count = publishing.move, iter(range(100))

    def move(source, target):
        if next(count) == moves_done:
            raise OSError("the disk went away")
        real(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(publishing, "move", move)
        command("forget", GONE, expect=1)
    assert "Up to date" in command("run", crm / "raw").out
    assert files_holding(crm / "out", GONE) == []
    assert table(crm / "out", "summary").rows_segmented.tolist() == [399, 399]


def test_an_id_that_differs_only_in_form_is_another_customer(tmp_path):
    rows = months()[JANUARY].assign(customer_id=["007", "7", "0", *map(str, range(10, 407))])
    segmentation("run", file := save(tmp_path, JANUARY, rows), *options(tmp_path))
    segmentation("forget", "007", "0", *options(tmp_path))
    segmentation("run", file, "--refit", *options(tmp_path))
    assert set(rows.customer_id) - set(ids(tmp_path, JANUARY).index) == {"007", "0"}


def test_numbered_rows_are_refused(tmp_path):
    file = save(tmp_path, JANUARY, months()[JANUARY].drop(columns="customer_id"))
    segmentation("run", file, *options(tmp_path))
    assert "rows are numbered" in segmentation("forget", 3, *options(tmp_path), expect=2).err


def test_a_buyer_stays_out_of_later_periods(tmp_path):
    lines, places = lists.orders(), lists.options(tmp_path)
    file, buyer = lists.save(lines, tmp_path / "orders.csv"), lines.customer_id.dropna().iloc[0]
    segmentation("run", file, "--date", "2026-07-31", *places)
    segmentation("forget", buyer, *places)
    segmentation("run", file, *places)
    assert files_holding(tmp_path / "out", buyer) == []
