"""`segmentation ui`."""

from typing import Annotated

from typer import Option

from segmentation_pipeline.cli import options as shared


def ui(
    port: Annotated[int, Option(min=1, max=65_535, help="The port on 127.0.0.1.")] = 3000,
    config: shared.Config = None,
    out: shared.Out = None,
) -> None:
    """Start Dagster's UI, with the sensor and the schedule that watch the input folder."""
    from segmentation_pipeline.orchestration.project import Project
    from segmentation_pipeline.orchestration.ui import serve

    serve(Project(config_file=str(config.absolute()) if config else None, out=out), port)
