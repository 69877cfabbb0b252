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
    rows: Annotated[int, Option(min=1, help="Customers in each snapshot.")] = 5_000,
    snapshots: Annotated[int, Option(min=1, max=1_200, help="Months, from January 2026.")] = 3,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same files.")] = 0,
    appear: Month = None,
    split: Month = None,
    merge: Month = None,
    parquet: Annotated[bool, Option("--parquet", help="Write Parquet, not CSV.")] = False,
    config: shared.Config = None,
    out: shared.Out = None,
) -> None:
    """Write monthly snapshots with planted segments, which can appear, split and merge."""
    from segmentation_pipeline.storage.store import locate
    from segmentation_pipeline.synthetic.snapshots import evolve, write_snapshot

    months = [(appear, "appear"), (split, "split"), (merge, "merge")]
    wanted = [(month, event) for month, event in months if month]
    events: dict[int, Any] = dict(wanted)
    if len(events) < len(wanted) or max(events, default=0) > snapshots:
        raise InputError(f"give each event a snapshot of its own, from 2 to {snapshots}.")
    for snapshot in evolve(rows, snapshots, seed, events):
        print(write_snapshot(snapshot, locate(folder), parquet))
