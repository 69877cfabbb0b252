"""One history in Dagster: its settings, its output folder, and the names that it goes by."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from sys import modules

import dagster as dg

from segmentation_pipeline.settings import Settings, load_settings
from segmentation_pipeline.storage.store import Store, locate

CONFIG_VARIABLE, OUT_VARIABLE = "SEGMENTATION_CONFIG", "SEGMENTATION_OUT"
SETTINGS_HEADER = "segmentation_settings"  # of a Celery task: each history's, by its job's name


def sent_settings() -> dict[str, str] | None:
    """What came with the step that this process executes, if it is a Celery worker."""
    task = getattr(modules.get("celery"), "current_task", None)
    return json.loads(task.request.get(SETTINGS_HEADER) or "{}") if task else None


@dataclass(frozen=True)
class Project:
    config_file: str | None = None
    out: str | None = None
    prefix: tuple[str, ...] = ()

    @classmethod
    def from_environment(cls) -> "Project":
        return cls(os.getenv(CONFIG_VARIABLE), os.getenv(OUT_VARIABLE))

    def environment(self) -> dict[str, str]:
        """What makes another process's `from_environment` give this project."""
        values = {CONFIG_VARIABLE: self.config_file, OUT_VARIABLE: self.out}
        return {name: value for name, value in values.items() if value}

    def settings(self) -> Settings:
        """Read at each use, so an edit applies without reloading the definitions."""
        if sent := (sent_settings() or {}).get(self.job):
            return Settings.model_validate_json(sent)
        settings = load_settings(Path(self.config_file) if self.config_file else None)
        return settings.override({"output": {"path": self.out}} if self.out else {})

    def store(self) -> Store:
        return Store(locate(self.settings().output.path))

    def name(self, name: str) -> str:
        return "_".join([*self.prefix, name])

    def key(self, stage: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, stage])

    @property
    def job(self) -> str:
        return self.name("segment_customers")

    @property
    def partitions(self) -> dg.DynamicPartitionsDefinition:
        """Dynamic, because snapshots come with gaps."""
        return dg.DynamicPartitionsDefinition(name=self.name("snapshots"))

    def register(self, instance: dg.DagsterInstance, dates: Iterable[object]) -> None:
        """Make these snapshots partitions. Dagster lists them in the order they were added."""
        name = self.name("snapshots")
        listed = list(instance.get_dynamic_partitions(name))
        wanted = sorted({*listed, *map(str, dates)})
        same = next((at for at, key in enumerate(listed) if key != wanted[at]), len(listed))
        for key in listed[same:]:
            instance.delete_dynamic_partition(name, key)
        instance.add_dynamic_partitions(name, wanted[same:])
