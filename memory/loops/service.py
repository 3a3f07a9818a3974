"""Runs the ingest and ask loops on the chosen engine."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from memory.common.access import Grant
from memory.common.errors import ModelUnavailable
from memory.core import Memory
from memory.loops.engine import Driver
from memory.loops.jobs.worker import Worker
from memory.loops.usage import added
from store.jobs import Engine, Usage


class Loops:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._driver: Driver | None = None
        self._loading = asyncio.Lock()
        self.engine = Engine(memory.options.loops.engine.upper())
        self.worker = Worker(memory)
        # Of this process, since it started.
        self.usage = Usage()
        # The server's limit on a credential's rate of model calls, which raises LimitExceeded.
        self.charge: Callable[[Grant, int], Awaitable[None]] | None = None

    async def driver(self) -> Driver:
        if self._driver is None:
            async with self._loading:
                self._driver = self._driver or await asyncio.to_thread(self._load_driver)
        return self._driver

    async def admit(self, grant: Grant, calls: int) -> None:
        """Before work that calls the model on a caller's behalf."""
        if self.charge and calls and self.engine is Engine.CLAUDE:
            await self.charge(grant, calls)

    def count(self, usage: Usage) -> None:
        self.usage = added(self.usage, usage)

    async def describe_community(self, names: Sequence[str], sentences: Sequence[str]) -> tuple[str, str] | None:
        """A name and a summary from the model; None on the local engine."""
        if self.engine is Engine.LOCAL:
            return None
        return await (await self.driver()).describe_community(names, sentences)

    async def run(self) -> None:
        """Works through the queued jobs until it is cancelled."""
        try:
            if self.engine is Engine.CLAUDE:
                # The SDK takes seconds to import, which the first question should not wait for.
                with suppress(ModelUnavailable):
                    await self.driver()
            await self.worker.run()
        finally:
            await self.close()

    async def work_off(self, group_id: str) -> None:
        """Works through one group's jobs until none is left, for a command that runs with or without a server."""
        await self.worker.drain(group_id)

    async def close(self) -> None:
        driver, self._driver = self._driver, None
        if driver:
            await driver.close()

    def _load_driver(self) -> Driver:
        """Each engine is slow to import, so only the chosen one is."""
        if self.engine is Engine.CLAUDE:
            from memory.engines.llm.driver import ClaudeDriver

            return ClaudeDriver(self._memory)
        from memory.engines.local.driver import LocalDriver

        return LocalDriver()
