"""`segmentation worker`."""

from segmentation_pipeline.cli import options as shared
from segmentation_pipeline.errors import InputError


def worker(config: shared.Config = None, out: shared.Out = None) -> None:
    """Execute steps for a cluster's runs, until stopped. Start one on each machine."""
    from segmentation_pipeline.orchestration.instance import open_instance, require_cluster_extra
    from segmentation_pipeline.orchestration.project import Project

    project = Project(config_file=str(config.absolute()) if config else None, out=out)
    if not (broker := project.settings().execution.broker):
        raise InputError(
            'a worker needs a broker. In the settings, add broker = "redis://host:6379/0" under '
            "[execution]."
        )
    require_cluster_extra()
    from segmentation_pipeline.orchestration.workers import work_until_stopped

    open_instance(project.settings()).dispose()  # a database out of reach is told now
    work_until_stopped(broker)
