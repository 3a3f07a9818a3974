"""The local engine, which needs no key."""

from collections.abc import Sequence

from memory.engines.local.ask import answer
from memory.engines.local.ingest import extract
from memory.loops.ask_run import AskRun, Conclusion
from memory.loops.ingest_run import IngestRun
from memory.loops.run import Run


class LocalDriver:
    async def answer(self, run: AskRun) -> Conclusion:
        return await answer(run)

    async def extract(self, run: IngestRun) -> None:
        await extract(run)

    async def describe_community(self, run: Run, names: Sequence[str], sentences: Sequence[str]) -> None:
        return None

    async def close(self) -> None:
        """Does nothing, since this engine has no connection to close."""
