"""`segmentation generate`."""

from typing import Annotated, Any

from typer import Argument, Option

from segmentation_pipeline.cli import options as shared
from segmentation_pipeline.errors import InputError

Month = Annotated[
    int | None, Option(min=2, metavar="N", help="The snapshot in which that happens.")
]


def generate(
    folder: Annotated[str, Argument(metavar="DIR", help="Where to write them.")],
    rows: Annotated[
        int, Option(min=1, help="Customers in each snapshot, or in all orders.")
    ] = 5_000,
    snapshots: Annotated[
        int | None,
        Option(min=1, max=1_200, help="Months, from January 2026.  [default: 3; of orders, 12]"),
    ] = None,
    orders: Annotated[bool, Option("--orders", help="Write one order list instead.")] = False,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same files.")] = 0,
    appear: Month = None,
    split: Month = None,
    merge: Month = None,
    parquet: Annotated[bool, Option("--parquet", help="Write Parquet, not CSV.")] = False,
    config: shared.Config = None,
    out: shared.Out = None,
) -> None:
    """Write monthly snapshots with planted segments, or an order list."""
    from segmentation_pipeline.storage.store import locate
    from segmentation_pipeline.synthetic.orders import FIRST_DAY, generate_orders
    from segmentation_pipeline.synthetic.snapshots import evolve, write_snapshot, write_table

    months = [(appear, "appear"), (split, "split"), (merge, "merge")]
    wanted = [(month, event) for month, event in months if month]
    snapshots = snapshots or (12 if orders else 3)
    if orders and wanted:
        raise InputError(f"--{wanted[0][1]} is for planted segments, and orders have none.")
    if orders:
        end = FIRST_DAY.replace(FIRST_DAY.year + snapshots // 12, snapshots % 12 + 1)
        lines = generate_orders(rows, (end - FIRST_DAY).days, seed)
        print(write_table(locate(folder) / f"orders.{'parquet' if parquet else 'csv'}", lines))
        return
    events: dict[int, Any] = dict(wanted)
    if len(events) < len(wanted) or max(events, default=0) > snapshots:
        raise InputError(f"give each event a snapshot of its own, from 2 to {snapshots}.")
    for snapshot in evolve(rows, snapshots, seed, events):
        print(write_snapshot(snapshot, locate(folder), parquet))
