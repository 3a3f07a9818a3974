"""What the loops need of an engine. They never ask which one it is."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol

from memory.common.access import Grant
from memory.loops.usage import ModelMeter
from store.jobs import Engine

# Reading the settings imports this module, and should not import the whole memory with it.
if TYPE_CHECKING:
    from memory.loops.ask_run import AskRun, Conclusion
    from memory.loops.ingest_run import IngestRun
    from memory.loops.run import Run


class Driver(Protocol):
    """Chooses which tools a run calls, and when it is finished."""

    async def answer(self, run: "AskRun") -> "Conclusion": ...

    async def extract(self, run: "IngestRun") -> None:
        """Stages what the episode says."""

    async def describe_community(
        self, run: "Run", names: Sequence[str], sentences: Sequence[str]
    ) -> tuple[str, str] | None:
        """Gives a name and a summary for a community, or None to have them made from its members' names."""

    async def close(self) -> None: ...


class ChosenEngine:
    """The engine that a process runs on. Its driver is slow to import, so it is loaded when first needed."""

    def __init__(self, kind: Engine, load_driver: Callable[[], Driver], model: str | None) -> None:
        # What jobs and answers record as having made them.
        self.kind = kind
        # The language model that it calls, if any.
        self.model = model
        self.meter = ModelMeter()
        self._load_driver = load_driver
        self._driver: Driver | None = None
        self._loading = asyncio.Lock()

    @property
    def calls_model(self) -> bool:
        return self.model is not None

    async def charge(self, grant: Grant, calls: int) -> None:
        """Counts calls that are yet to be made against the caller's rate limit, if this engine makes any."""
        if self.calls_model:
            await self.meter.charge(grant, calls)

    async def driver(self) -> Driver:
        if self._driver is None:
            async with self._loading:
                self._driver = self._driver or await asyncio.to_thread(self._load_driver)
        return self._driver

    async def close(self) -> None:
        driver, self._driver = self._driver, None
        if driver:
            await driver.close()
