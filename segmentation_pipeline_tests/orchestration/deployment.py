"""An input folder, an output folder and their Dagster instance, driven without the daemon."""

import contextlib
import os
import shutil
import time
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace

import dagster as dg

from segmentation_pipeline.orchestration.automation import QUIET_SECONDS
from segmentation_pipeline.orchestration.graph import standalone
from segmentation_pipeline.orchestration.instance import open_instance
from segmentation_pipeline.orchestration.project import Project
from segmentation_pipeline_tests.serving import write_settings

JOB = "segment_customers"
JANUARY, FEBRUARY, MARCH = "2026-01-31", "2026-02-28", "2026-03-31"


class Deployment:
    def __init__(self, config, instance):
        self.config, self.instance, self.cursor = config, instance, None
        self.folder, self.project = config.parent, Project(config_file=str(config))
        self.run_keys = set()
        self.raw, self.out = self.folder / "raw", self.folder / "out"

    @classmethod
    @contextlib.contextmanager
    def create(cls, folder):
        (folder / "raw").mkdir(exist_ok=True)
        config = write_settings(folder / "settings.toml", "raw", "out", algorithms=["kmeans"])
        with open_instance(Project(config_file=str(config)).settings()) as instance:
            yield cls(config, instance)

    @cached_property
    def definitions(self):
        return standalone(self.project)

    def drop(self, file):
        """Put a file in the input folder, as if a while ago."""
        return age(Path(shutil.copy(file, self.raw)))

    def look(self):
        """One tick of the sensor. As the daemon does, it drops a run key that it has seen."""
        context = dg.build_sensor_context(
            self.instance,
            self.cursor,
            definitions=self.definitions,
            instance_ref=self.instance.get_ref(),
        )
        with context:  # or Dagster's globals keep a dead reference to the instance that it opens
            tick = self.definitions.resolve_sensor_def("new_customer_files").evaluate_tick(context)
        self.cursor = tick.cursor
        new = [request for request in tick.run_requests if request.run_key not in self.run_keys]
        self.run_keys |= {request.run_key for request in new}
        return SimpleNamespace(run_requests=new, skip_message=tick.skip_message)

    def sensed(self):
        """What the sensor asks for over more ticks than any file needs."""
        return [request for _ in range(3) for request in self.look().run_requests]

    def scheduled(self):
        """One tick of the schedule."""
        repository = self.definitions.get_repository_def()
        context = dg.build_schedule_context(self.instance, repository_def=repository)
        with context:
            return repository.get_schedule_def("outstanding_snapshots").evaluate_tick(context)

    def execute(self, request):
        return self.materialize(request.partition_key, config=request.run_config, tags=request.tags)

    def materialize(self, date, assets=None, config=None, tags=None):
        self.project.register(self.instance, [date])
        return self.definitions.resolve_job_def(JOB).execute_in_process(
            config,
            self.instance,
            date,
            raise_on_error=False,
            tags=tags,
            asset_selection=assets and [dg.AssetKey(name) for name in assets],
        )


def age(file):
    then = time.time() - 2 * QUIET_SECONDS
    os.utime(file, (then, then))
    return file


def dates(requests):
    return [request.partition_key for request in requests]


def keep_header_only(file):
    file.write_text(file.read_text().splitlines()[0] + "\n")
    return age(file)


def drop_last_row(file):
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:-1]))
    return age(file)
