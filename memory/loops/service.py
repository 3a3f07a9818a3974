"""`Loops`: a memory, together with the engine and the job queue that ingest and ask run on."""

from collections.abc import Collection, Sequence
from contextlib import AbstractAsyncContextManager, suppress

from memory.common.concurrency import in_background
from memory.common.errors import ModelUnavailable
from memory.core import Memory
from memory.loops.engine import ChosenEngine
from memory.loops.jobs.queue import JobQueue
from memory.loops.run import Run
from memory.loops.steps import StepLog


class Loops:
    def __init__(self, memory: Memory, engine: ChosenEngine) -> None:
        self.memory = memory
        self.engine = engine
        self.jobs = JobQueue(memory, engine)

    def working(self, group_ids: Collection[str] | None = None) -> AbstractAsyncContextManager[None]:
        """Inside the block, the jobs of those groups, or of all, are run. It needs `Memory.working` around it."""
        return in_background(self._run_jobs(group_ids))

    async def describe_community(self, names: Sequence[str], sentences: Sequence[str]) -> tuple[str, str] | None:
        """Has the engine write a name and a summary. None if it writes none."""
        unwatched = Run(self.memory, self.engine.meter, (), None, StepLog(lambda _: None))
        return await (await self.engine.driver()).describe_community(unwatched, names, sentences)

    async def _run_jobs(self, group_ids: Collection[str] | None) -> None:
        try:
            if self.engine.calls_model:
                # A provider's SDK takes seconds to import, which the first question should not wait for.
                with suppress(ModelUnavailable):
                    await self.engine.driver()
            await self.jobs.worker.run(group_ids)
        finally:
            await self.engine.close()
