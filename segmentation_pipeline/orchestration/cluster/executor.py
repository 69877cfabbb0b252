"""Dagster's Celery executor, with snapshots taking turns at the history.

A file is read and checked against the snapshot before it, which in a backfill is not yet published.
So a run that must wait takes a head start: it reads its file against the history as it stands, and
sweeps. In its turn it reads the file again. If the customers come out the same it keeps the sweeps,
and otherwise it repeats them. Either way it publishes what a single process would.

The waiting is done here, in the run's own process, and occupies no worker.
"""

from collections.abc import Collection, Generator, Iterator
from contextlib import ExitStack
from functools import partial

import dagster as dg
from dagster._core.errors import raise_execution_interrupts
from dagster._core.execution.context.system import PlanOrchestrationContext
from dagster._core.execution.plan.plan import ExecutionPlan
from dagster._core.execution.retries import RetryMode
from dagster._core.system_config.objects import ResolvedRunConfig
from dagster_celery.core_execution_loop import core_celery_execution_loop
from dagster_celery.executor import CeleryExecutor

from segmentation_pipeline.orchestration.cluster.broker import celery_options, connect
from segmentation_pipeline.orchestration.cluster.head_start import (
    LAST_AHEAD,
    READING,
    adopt,
    read_alike,
)
from segmentation_pipeline.orchestration.cluster.steps import SubmittedStep
from segmentation_pipeline.orchestration.handover import Handover
from segmentation_pipeline.orchestration.instance import require_database
from segmentation_pipeline.orchestration.project import Project
from segmentation_pipeline.orchestration.turns import Turns
from segmentation_pipeline.orchestration.work import Work, date_of
from segmentation_pipeline.settings import Execution, Settings
from segmentation_pipeline.storage.store import locate

# Redis serves low numbers first. Every later snapshot waits for the one in its turn.
IN_TURN, AHEAD = 0, 9


def turn_taking_executor(project: Project) -> dg.ExecutorDefinition:
    @dg.executor(name="celery", requirements=dg.multiple_process_executor_requirements())
    def celery(_: dg.InitExecutorContext) -> dg.Executor:
        return TurnTakingExecutor(project.settings())

    return celery


class TurnTakingExecutor(CeleryExecutor):
    def __init__(self, settings: Settings) -> None:
        super().__init__(RetryMode.DISABLED, **celery_options(settings.execution.broker or ""))
        paths = {
            "input": {"path": str(locate(settings.input.path))},
            "output": {"path": str(locate(settings.output.path))},
        }
        # Without the broker, whose URL may hold a password.
        self._settings = settings.override(paths).model_copy(update={"execution": Execution()})

    def execute(
        self, context: PlanOrchestrationContext, plan: ExecutionPlan
    ) -> Iterator[dg.DagsterEvent]:
        require_database(context.instance)
        connect(self.broker).close()
        work = Work(self._settings, date_of(context.dagster_run), context.run_id, context.instance)
        turns, steps = Turns(context.instance, work.store), set(plan.step_keys_to_execute)
        with turns.running(context.run_id), ExitStack() as held:
            made: set[str] = set()
            if not turns.try_turn(held, str(work.date)):
                if steps >= (ahead := _leading_to(LAST_AHEAD, plan)) >= READING:
                    made = yield from self._run(context, plan, ahead, head_start=True)
                context.log.info("Waiting for earlier snapshots to finish.")
                with raise_execution_interrupts():
                    turns.await_turn(held, str(work.date))
            if made > READING:
                if (yield from self._run(context, plan, READING)) != READING:
                    return
                steps -= READING
                if read_alike(work.head_start, work):
                    adopt(work.head_start, work, made - READING)
                    steps -= made
                else:
                    context.log.info("The history changed how the file is read. Sweeping again.")
            yield from self._run(context, plan, steps)

    def _run(
        self,
        context: PlanOrchestrationContext,
        plan: ExecutionPlan,
        steps: Collection[str],
        head_start: bool = False,
    ) -> Generator[dg.DagsterEvent, None, set[str]]:
        """Execute these steps of the plan, and return those that succeeded."""
        succeeded: set[str] = set()
        if not steps:
            return succeeded
        Handover(settings=self._settings, head_start=head_start).send(
            context.instance, context.run_id
        )
        job = context.job.get_definition()
        config = ResolvedRunConfig.build(job, context.dagster_run.run_config)
        part = plan.build_subset_plan(sorted(steps), job, config)
        submit = partial(SubmittedStep, priority=AHEAD if head_start else IN_TURN)
        for event in core_celery_execution_loop(context, part, submit):
            if event.is_step_success:
                succeeded.add(event.step_key)
            # What fails ahead of the turn is tried again in it, so it must not fail the run.
            if not (head_start and event.is_step_failure):
                yield event
        return succeeded


def _leading_to(key: str, plan: ExecutionPlan) -> set[str]:
    """This step and all that it depends on."""
    before = plan.get_all_step_deps().get(key, ())
    return {key}.union(*(_leading_to(other, plan) for other in before))
