"""What an engine is."""

from collections.abc import Sequence
from typing import Protocol

from memory.common.errors import ModelUnavailable
from memory.loops.ask_run import AskRun, Conclusion
from memory.loops.ingest_run import IngestRun


class PassingFailure(ModelUnavailable):
    """The same call may work later."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        # The seconds for which the model's server asked to be left alone.
        self.retry_after = retry_after


class Driver(Protocol):
    """Drives the tools of a run."""

    async def answer(self, run: AskRun) -> Conclusion: ...

    async def extract(self, run: IngestRun) -> str | None:
        """Stages what the episode says, and gives the job's summary, or None for one that counts the writes."""

    async def describe_community(self, names: Sequence[str], sentences: Sequence[str]) -> tuple[str, str] | None:
        """A name and a summary, or None to have them made from the words as they are."""

    async def close(self) -> None: ...
