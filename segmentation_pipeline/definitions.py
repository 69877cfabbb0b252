"""What `workspace.yaml` loads, and `build_definitions` for a Dagster project of your own.

`SEGMENTATION_CONFIG` and `SEGMENTATION_OUT` act as the command's options for `defs`.
"""

from segmentation_pipeline.orchestration.graph import build_definitions, standalone
from segmentation_pipeline.orchestration.project import Project

__all__ = ["build_definitions", "defs"]

defs = standalone(Project.from_environment())
