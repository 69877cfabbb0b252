"""One growing order list, and the periods that are cut from it."""

import json
import shutil

import pandas as pd
import pytest

from segmentation_pipeline_tests.orchestration.deployment import Deployment, age, dates
from segmentation_pipeline_tests.orders.lists import options, orders, save
from segmentation_pipeline_tests.running import differing, published_tables, segmentation, table

pytestmark = pytest.mark.long

ENDS = ["2026-01-31", "2026-02-28", "2026-03-31", "2026-04-30"]
HORIZON = "[orders]\nhorizon_days = 40\n"
LINES = orders()


def run(folder, *more, expect=0):
    arguments = "run", folder / "raw" / "orders.csv", *options(folder, HORIZON), *more
    return segmentation(*arguments, expect=expect)


def monthly(folder, *more, expect=0):
    return run(folder, "--every", "month", *more, expect=expect)


def model(folder, date):
    record = json.loads((folder / "out" / "models" / date / "model.json").read_text())
    return record["fit"], record["segments"]


@pytest.fixture(scope="module")
def to_march_20(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("shop")).joinpath("raw").mkdir()
    save(LINES, folder / "raw" / "orders.csv", "2026-03-20")
    monthly(folder)
    shutil.copytree(folder, pristine := tmp_path_factory.mktemp("pristine"), dirs_exist_ok=True)
    return folder, pristine


@pytest.fixture
def shop(to_march_20):
    """January and February are published, and January has its outcomes."""
    folder, pristine = to_march_20
    shutil.rmtree(folder)
    return shutil.copytree(pristine, folder)


def test_only_completed_periods_are_published(shop):
    assert table(shop / "out", "summary").snapshot_date.tolist() == ENDS[:2]
    assert set(table(shop / "out", "outcomes").snapshot_date) == {ENDS[0]}
    moves = table(shop / "out", "migrations", ENDS[1])
    assert moves.customers.sum() == len(table(shop / "out", "assignments", ENDS[1]))
    assert "left" not in set(moves.cause)
    page = (shop / "out" / "reports" / ENDS[1] / "report.html").read_text()
    assert f"customers of <b>{ENDS[0]}</b>" in page and "classic RFM grid" in page
    save(LINES[::-1], shop / "raw" / "orders.csv", "2026-03-30")
    assert monthly(shop).out.startswith(f"Up to date: {ENDS[0]}, {ENDS[1]}.\n\nTables")


def test_customers_who_have_only_grown_older_have_not_drifted(shop):
    drift = table(shop / "out", "drift", ENDS[1]).set_index("column")
    assert drift.psi["days_since_first_order"] == pytest.approx(0, abs=1e-3)
    assert not drift.drifted["days_since_first_order"]


def test_a_grown_list_adds_periods_and_outcomes_and_changes_no_segment(shop):
    before, fitted = published_tables(shop / "out"), model(shop, ENDS[1])
    save(LINES, shop / "raw" / "orders.csv", "2026-04-09")  # the last of February's 40 days
    told = monthly(shop).out
    assert f"Up to date: {ENDS[0]}." in told and f"{ENDS[1]} now shows what" in told
    changed = {
        name.split("/")[0]
        for name in differing(before, published_tables(shop / "out"))
        if ENDS[2] not in name
    }
    assert "outcomes" in changed and not changed & {
        "assignments",
        "segments",
        "summary",
        "migrations",
    }
    assert model(shop, ENDS[1]) == fitted and not (shop / "out" / "replaced").exists()
    assert set(table(shop / "out", "backtest", ENDS[2]).as_of.astype(str)) == {ENDS[1]}


def test_a_changed_order_reruns_only_the_periods_that_it_is_in(shop):
    at = LINES.dropna().query("order_date == '2026-03-15' or order_date == '2026-02-15'").index[0]
    save(
        LINES.assign(unit_price=LINES.unit_price.mask(LINES.index == at, 500)),
        shop / "raw" / "orders.csv",
        "2026-03-20",
    )
    before = published_tables(shop / "out")
    monthly(shop)
    changed = differing(before, published_tables(shop / "out"))
    assert f"customers/snapshot_date={ENDS[1]}/data.parquet" in changed
    assert f"assignments/snapshot_date={ENDS[0]}/data.parquet" not in changed
    assert [each.name for each in (shop / "out" / "replaced").iterdir()] == [ENDS[1]]


def test_a_rolling_export_never_rewrites_the_past(shop):
    save(LINES[LINES.order_date >= "2026-01-03"], shop / "raw" / "orders.csv", "2026-04-09")
    before = published_tables(shop / "out")
    for refused in (
        monthly(shop, expect=2),
        run(shop, "--date", ENDS[1], expect=2),
        run(shop, expect=2),
    ):
        assert "rolling export" in refused.err and "Export all orders since" in refused.err
    assert differing(before, published_tables(shop / "out")) == []
    monthly(shop, "--accept-changes")
    assert {name.split("/")[1] for name in differing(before, published_tables(shop / "out"))} == {
        f"snapshot_date={ENDS[2]}"
    }


def test_another_shops_list_is_refused(shop):
    other = orders(seed=1, customers=400)
    save(
        other.assign(customer_id="X" + other.customer_id), shop / "raw" / "orders.csv", "2026-03-20"
    )
    before = published_tables(shop / "out")
    assert "shares no customers" in monthly(shop, expect=2).err
    assert differing(before, published_tables(shop / "out")) == []


def test_cutting_the_file_at_the_date_gives_the_same_segments(shop, tmp_path):
    (tmp_path / "raw").mkdir()
    save(LINES, tmp_path / "raw" / "orders.csv", ENDS[0])
    run(tmp_path, "--date", ENDS[0])
    assert model(tmp_path, ENDS[0]) == model(shop, ENDS[0])
    changed = {
        name.split("/")[0]
        for name in differing(*(published_tables(f / "out", ENDS[0]) for f in (shop, tmp_path)))
    }
    assert not changed & {"assignments", "segments", "embeddings", "importances", "summary"}


def test_an_earlier_period_takes_no_model_from_a_later_one(shop):
    run(shop, "--date", "2026-01-29")
    assert model(shop, "2026-01-29")[0]["date"] == "2026-01-29"


def test_the_sensor_goes_on_with_the_periods(shop):
    with Deployment.create(shop) as deployment:
        deployment.config.write_text(deployment.config.read_text() + HORIZON)
        assert deployment.sensed() == []
        age(save(LINES, shop / "raw" / "orders.csv", "2026-04-09"))
        requests = deployment.sensed()
        assert dates(requests) == ENDS[1:3]
        assert all(deployment.execute(request).success for request in requests)
        assert deployment.sensed() == [] and not deployment.scheduled().run_requests
        assert deployment.instance.get_dynamic_partitions("snapshots") == ENDS[:3]
        age(save(LINES[LINES.order_date > "2026-01-10"], shop / "raw" / "orders.csv", "2026-05-09"))
        assert deployment.sensed() == [] and "rolling export" in deployment.look().skip_message


@pytest.mark.parametrize("exports", ["each with all orders", "each with its month's"])
def test_dated_exports_in_a_folder_are_one_list(exports, shop):
    (shop / "raw" / "orders.csv").unlink()
    for since, until in (("2026-01-01", ENDS[0]), ("2026-02-01", "2026-03-20")):
        lines = LINES if "all" in exports else LINES[LINES.order_date >= since]
        save(lines, shop / "raw" / f"orders_{until}.csv", until)
    told = segmentation("run", shop / "raw", "--every", "month", *options(shop, HORIZON)).out
    assert told.startswith(f"Up to date: {ENDS[0]}, {ENDS[1]}.")


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--every", "quarter", "--date", "2026-03-01"], "no completed quarter"),
        (["--every", "day"], "orders.every"),
        (["--since", "2026-01-01"], "Add --every"),
    ],
)
def test_periods_that_cannot_be_cut(more, cause, tmp_path):
    (tmp_path / "raw").mkdir()
    save(LINES, tmp_path / "raw" / "orders.csv")
    assert cause in run(tmp_path, *more, expect=2).err


def test_generated_orders_can_be_given_settings_and_scored(shop, tmp_path):
    segmentation("generate", tmp_path, "--orders", "--rows", 200, "--snapshots", 2)
    assert pd.read_csv(tmp_path / "orders.csv").order_date.max() == ENDS[1]
    segmentation("init", tmp_path / "orders.csv", "--config", tmp_path / "made.toml")
    assert 'price = "unit_price"' in (tmp_path / "made.toml").read_text()
    segmentation(
        "run",
        tmp_path / "orders.csv",
        "--config",
        tmp_path / "made.toml",
        "--out",
        tmp_path / "out",
    )
    segmentation(
        "score",
        shop / "raw" / "orders.csv",
        "--date",
        ENDS[1],
        "--to",
        tmp_path / "s.csv",
        *options(shop),
    )
    published = table(shop / "out", "assignments", ENDS[1])
    assert pd.read_csv(tmp_path / "s.csv").segment_id.tolist() == published.segment_id.tolist()
