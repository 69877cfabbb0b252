"""`segmentation animate`."""

from typing import Annotated

from typer import Option

from segmentation_pipeline.cli import options as shared
from segmentation_pipeline.errors import InputError


def animate(
    to: Annotated[str, Option(metavar="PATH", help="The .gif file to write.")],
    algorithm: Annotated[
        str | None,
        Option(metavar="NAME", help="Colour by its selected model.  [default: by segment]"),
    ] = None,
    date: shared.Snapshot = None,
    config: shared.Config = None,
    out: shared.Out = None,
) -> None:
    """Write a published snapshot's rotating 3-D t-SNE as a GIF."""
    from segmentation_pipeline.report.animation import write_animation
    from segmentation_pipeline.storage.store import locate

    target = locate(to)
    if target.suffix.lower() != ".gif" or target.is_dir():
        raise InputError(f"--to is {to}: it must be a file that ends in .gif.")
    store, snapshot = shared.published(config, out, date)
    write_animation(store, snapshot, algorithm, target)
    print(f"Animated the snapshot of {snapshot}: {target}")
