"""What `workspace.yaml` loads. `SEGMENTATION_CONFIG` and `SEGMENTATION_OUT` act as the options."""

from segmentation_pipeline.orchestration.graph import build_definitions
from segmentation_pipeline.orchestration.project import Project

defs = build_definitions(Project.from_environment())
