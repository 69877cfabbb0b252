"""What a run's own process tells the workers that execute its steps, through Dagster's storage."""

import dagster as dg
from pydantic import BaseModel

from segmentation_pipeline.settings import Settings


class Handover(BaseModel, frozen=True):
    settings: Settings  # so that a worker's own settings file has no say
    head_start: bool  # the run is not yet in its turn, and what it makes is provisional

    def send(self, instance: dg.DagsterInstance, run_id: str) -> None:
        instance.run_storage.set_cursor_values({_key(run_id): self.model_dump_json()})

    @classmethod
    def receive(cls, instance: dg.DagsterInstance, run_id: str) -> "Handover | None":
        """None where the run executes its own steps."""
        sent = instance.run_storage.get_cursor_values({_key(run_id)}).get(_key(run_id))
        return cls.model_validate_json(sent) if sent else None


def _key(run_id: str) -> str:
    return f"segmentation/handover/{run_id}"
