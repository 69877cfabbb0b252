"""The settings file and output folder that a Dagster code location works on."""

import os
from collections.abc import Iterable
from pathlib import Path

import dagster as dg

from segmentation_pipeline.settings import Settings, load_settings
from segmentation_pipeline.storage.store import Store, locate

CONFIG_VARIABLE, OUT_VARIABLE = "SEGMENTATION_CONFIG", "SEGMENTATION_OUT"

# Dynamic, because snapshots come with gaps. Keys are ISO dates, so key order is date order.
snapshots = dg.DynamicPartitionsDefinition(name="snapshots")


def register(instance: dg.DagsterInstance, dates: Iterable[object]) -> None:
    """Make these snapshots partitions, if they are not yet."""
    instance.add_dynamic_partitions(str(snapshots.name), sorted({str(date) for date in dates}))


class Project(dg.ConfigurableResource):
    """The file is read at each use, so an edit applies without reloading the definitions."""

    config_file: str | None = None
    out: str | None = None

    @classmethod
    def from_environment(cls) -> "Project":
        return cls(config_file=os.getenv(CONFIG_VARIABLE), out=os.getenv(OUT_VARIABLE))

    def environment(self) -> dict[str, str]:
        """What makes another process's `from_environment` give this project."""
        values = {CONFIG_VARIABLE: self.config_file, OUT_VARIABLE: self.out}
        return {name: value for name, value in values.items() if value}

    def settings(self) -> Settings:
        settings = load_settings(Path(self.config_file) if self.config_file else None)
        return settings.override({"output": {"path": self.out}} if self.out else {})

    def store(self) -> Store:
        return Store(locate(self.settings().output.path))
