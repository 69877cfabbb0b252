"""One step on its way through Celery."""

import sys
import warnings
from typing import Any

import dagster as dg
from celery import Celery, states
from celery.exceptions import TaskRevokedError, WorkerLostError
from dagster._core.execution.context.system import PlanOrchestrationContext
from dagster._core.execution.plan.objects import StepFailureData
from dagster._core.execution.plan.state import KnownExecutionState
from dagster._core.execution.plan.step import ExecutionStep
from dagster._utils.error import serializable_error_info_from_exc_info
from dagster_celery.executor import _submit_task

from segmentation_pipeline.orchestration.instance import require_database
from segmentation_pipeline.orchestration.locks import DatabaseLocks

# Dagster declares its one task anew for each step, and Celery remarks on it each time.
warnings.filterwarnings("ignore", "Task name 'execute_plan' is already registered")


class SubmittedStep:
    """Stands in for Celery's result in Dagster's loop, and fails the step if its worker is lost.

    Left to itself, that loop waits for ever on a killed worker, and spins on a task that raised.
    """

    def __init__(
        self,
        app: Celery,
        context: PlanOrchestrationContext,
        step: ExecutionStep,
        queue: str,
        _tagged_priority: int,
        known: KnownExecutionState,
        *,
        priority: int,
    ) -> None:
        self._context, self._step, self._revoked = context, step, False
        self._locks = DatabaseLocks(require_database(context.instance))
        self._result = _submit_task(app, context, step, queue, priority, known)

    def ready(self) -> bool:
        state = self._result.state
        if state == states.STARTED:
            return not self._locks.is_held(self._result.id)
        return self._revoked or state in states.READY_STATES

    def revoke(self) -> None:
        self._revoked = True
        self._result.revoke()

    def get(self) -> list[Any]:
        """The step's events, serialized."""
        try:
            if not self._result.ready():
                lost = WorkerLostError(f"the worker stopped during {self._step.key}")
                raise TaskRevokedError if self._revoked else lost
            events = self._result.get()
        except TaskRevokedError:
            raise
        except Exception:
            failure = StepFailureData(serializable_error_info_from_exc_info(sys.exc_info()), None)
            event = dg.DagsterEvent.step_failure_event(self._context.for_step(self._step), failure)
            events = [dg.serialize_value(event)]
        self._result.forget()
        return events
