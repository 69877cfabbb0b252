"""How well segments from an order list foretell spend, and how fast a list is summed up.

python -m benchmarks.orders large   # a hundred million lines, which takes 10 GB of disk
"""

import datetime as dt
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.resources import files
from pathlib import Path

import pandas as pd
import pyarrow.csv
from lifetimes.utils import summary_data_from_transaction_data

from benchmarks.tables import SHARED
from benchmarks.timing import command, compare, timed
from segmentation_pipeline import segment
from segmentation_pipeline.ingest.reading import read_customers
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.synthetic.orders import generate_orders

HORIZON = dt.timedelta(90)
BATCH, LINES_EACH = 250_000, 8.3  # customers, and the lines that one has in a year


def lists() -> Iterator[tuple[str, object]]:
    for file in sorted((SHARED / "orders").glob("*.csv.gz")):
        yield file.name, file
    cdnow = files("lifetimes") / "datasets" / "CDNOW_master.txt"  # Fader and Hardie's purchases
    names = ["customer_id", "date", "quantity", "amount"]
    yield "CDNOW", pd.read_csv(cdnow, sep=r"\s+", header=0, names=names)
    for seed, (customers, days) in enumerate([(2_000, 270), (5_000, 365), (30_000, 730)], 100):
        yield f"generated, {days} days", generate_orders(customers, days, seed)


def foretelling() -> None:
    rows = {}
    for name, data in lists():
        last = read_customers(data, None, Settings()).customers.date
        result = segment(data, date=last - HORIZON)
        ginis = result.backtest.groupby("method").gini.first()
        rows[name] = {"k": len(result.segments), **ginis, "lead": ginis.segments - ginis.rfm_grid}
    print(pd.DataFrame(rows).T.round(3).to_string(), flush=True)


def write_lines(file: Path, wanted: int) -> int:
    written = 0
    with file.open("wb") as sink:
        for first in range(1, int(wanted / LINES_EACH) + 2, BATCH):
            lines = generate_orders(BATCH, 365, seed=0, first_id=first)[: wanted - written]
            options = pyarrow.csv.WriteOptions(include_header=not written, quoting_style="none")
            pyarrow.csv.write_csv(lines, sink, options)
            written += len(lines)
    return written


def by_pandas(file: Path) -> pd.DataFrame:
    lines = pd.read_csv(file, parse_dates=["order_date"]).dropna(subset="customer_id")
    return (
        lines.assign(value=lines.quantity * lines.unit_price)
        .groupby("customer_id")
        .agg(
            first=("order_date", "min"),
            last=("order_date", "max"),
            orders=("order_id", "nunique"),
            spend=("value", "sum"),
        )
    )


def by_lifetimes(file: Path) -> pd.DataFrame:
    lines = pd.read_csv(file).dropna(subset="customer_id")
    lines["value"] = lines.quantity * lines.unit_price
    return summary_data_from_transaction_data(lines, "customer_id", "order_date", "value")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        file = Path(name, "orders.csv")
        if "large" in sys.argv:
            lines = write_lines(file, 100_000_000)
            seconds, peak = command("run", file, "--out", Path(name, "out"), cwd=Path(name))
            customers = pd.read_parquet(Path(name, "out", "summary")).rows_segmented[0]
            print(f"{lines:,} lines of {customers:,} customers: {seconds:.0f} s, {peak:.1f} GB")
            return
        foretelling()
        lines = write_lines(file, 10_000_000)
        ours, _ = timed(lambda: read_customers(file, None, Settings()), repeats=3)
        for peer, work in {"pandas": by_pandas, "lifetimes": by_lifetimes}.items():
            theirs, _ = timed(partial(work, file), repeats=3)
            compare(f"Customers from {lines:,} lines", ours, peer, theirs)

        if not (shop := SHARED / "orders" / "online_retail.csv.gz").exists():
            pyarrow.csv.write_csv(
                generate_orders(5_000, 380, seed=0), shop := Path(name, "shop.csv")
            )
        month, _ = command("run", shop, "--out", "month", cwd=Path(name))
        year, _ = command("run", shop, "--every", "month", "--out", "year", cwd=Path(name))
        compare(f"Twelve months of {shop.name}", year, "one", month)


if __name__ == "__main__":
    main()
