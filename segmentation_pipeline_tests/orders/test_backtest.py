import numpy as np
import pandas as pd
import pytest

from segmentation_pipeline import segment
from segmentation_pipeline.interpretation.backtest import CELLS, gini, rfm_cells
from segmentation_pipeline.interpretation.trade_names import trade_names
from segmentation_pipeline_tests.orders.lists import orders, read
from segmentation_pipeline_tests.shared_data import real_file


def test_the_gini_of_four_customers():
    spend = np.array([0, 0, 10, 30.0])
    # Lorenz curves through (0.5, 0) and through (0.5, 0), (0.75, 0.25) have Ginis 0.5 and 0.625.
    assert gini(np.array([1, 1, 0, 0]), spend) == pytest.approx(0.5 / 0.625)
    assert gini(np.arange(4), spend) == 1
    assert gini(np.zeros(4, int), spend) == 0


def test_the_grids_corners():
    recency, frequency = np.divmod(np.arange(25), 5)
    cells = np.array(CELLS)[
        rfm_cells(pd.DataFrame({"days_since_last_order": recency, "orders": frequency}))
    ]
    assert cells[[0, 4, 20, 24]].tolist() == ["New", "Champions", "Hibernating", "Cannot lose"]
    assert len(set(cells)) == 10


def test_the_back_test_is_what_the_customers_then_did():
    lines = orders(1500, 365)
    result = segment(lines, date="2026-09-30", settings={"sweep": {"algorithms": ["kmeans"]}})
    later = lines[lines.order_date.between("2026-10-01", "2026-12-29")]
    later = later.assign(value=later.quantity * later.unit_price).merge(result.assignments)
    table = result.backtest.query("method == 'segments'").set_index("segment_id").sort_index()
    assert np.allclose(
        table.spend_share, later.groupby("segment_id").value.sum() / later.value.sum()
    )
    again = later[later.quantity > 0].groupby("segment_id").customer_id.nunique()
    assert np.allclose(table.repeat_rate * table.customers, again)
    assert set(result.backtest.groupby("method").customers.sum()) == {len(result.assignments)}
    assert set(result.outcomes.outcome) == {"next_spend", "next_ordered"}
    assert not result.columns.set_index("column").used[["next_spend", "next_ordered"]].any()
    assert result.predict(lines).equals(result.assignments)


def test_a_list_that_foretells_nothing_says_so(tmp_path):
    result = segment(real_file("orders/retail_transactions.csv.gz"))
    assert "foretell almost nothing" in result.report(tmp_path / "report.html").read_text()
    assert result.backtest.replayed.all() and result.outcomes.empty


def test_real_segments_beat_the_grid():
    result = segment(real_file("orders/online_retail.csv.gz"), date="2011-09-10")
    ginis = result.backtest.groupby("method").gini.first()
    assert ginis.rfm_grid == pytest.approx(0.64, abs=0.005)
    assert ginis.segments >= ginis.rfm_grid + 0.04 and len(result.segments) <= 8


def test_names_are_the_trades_and_last_while_they_are_true():
    customers = read(orders(3000, 365)).customers
    t = customers.values
    ids = np.select(
        [
            (t.orders == 1) & (t.days_since_last_order > 200),
            t.days_since_first_order < 60,
            (t.orders > 6) & t.spend.between(*t.spend.quantile([0.7, 0.88])),
        ],
        [1, 2, 3],
        4,
    )
    names = {1: "Lapsed one-time buyers", 2: "New customers", 3: "Frequent high spenders"}
    assert names.items() <= trade_names(customers, ids, {}).items()
    renamed = trade_names(customers, ids, {1: "New buyers", 3: "Repeat buyers"})
    assert (renamed[1], renamed[3]) == (names[1], "Repeat buyers")
