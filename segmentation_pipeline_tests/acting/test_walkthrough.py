"""docs/steering.md, block by block."""

import re
import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd

from segmentation_pipeline_tests.running import segmentation, table
from segmentation_pipeline_tests.shared_data import TELCO, real_file

PAGE = Path(__file__).parents[2] / "docs" / "steering.md"
OUT, FORGOTTEN = "data/output", "7590-VHVEG"


def follow(page):
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "toml":
            Path("segmentation.toml").write_text(block)
            continue
        for line in block.splitlines():
            command, _, target = line.partition(" > ")
            program, *arguments = shlex.split(command)
            assert program == "segmentation"
            printed = segmentation(*arguments).out
            if target:
                Path(target).write_text(printed)


def test_the_page_takes_telco_to_a_signed_off_segmentation_and_a_list(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = pd.read_csv(shutil.copy(real_file(TELCO), "telco_2026-01-31.csv"))
    follow(PAGE.read_text())

    assigned = table(OUT, "assignments").set_index("customer_id").segment_id
    assert assigned.equals(
        table(f"{OUT}/drafts", "assignments").set_index("customer_id").segment_id
    )
    assert set(assigned.index) == set(source.customerID) - {FORGOTTEN}
    assert (assigned.nunique(), table(OUT, "summary").value_column[0]) == (4, "MonthlyCharges")

    source = source.join(assigned, on="customerID", how="inner")
    assert source.Churn.eq("Yes").groupby(source.segment_id).mean().idxmax() == 1
    assert source.query("segment_id == 1").Contract.eq("Month-to-month").mean() > 0.9
    wanted = source.query("segment_id == 1 and Churn == 'No'")
    listed = pd.read_csv("winback.csv").query("customer_id != @FORGOTTEN")
    assert listed.customer_id.tolist() == wanted.customerID.tolist()
    assert listed.PaymentMethod.tolist() == wanted.PaymentMethod.tolist()

    with closing(sqlite3.connect(":memory:")) as warehouse:
        source.to_sql("telco", warehouse)
        query = f"SELECT avg(segment_id = {Path('segment.sql').read_text()}) FROM telco"
        assert warehouse.execute(query).fetchone()[0] >= 0.88
