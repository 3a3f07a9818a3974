"""The `claude` engine, as the loops see it."""

from collections.abc import Sequence

from memory.core import Memory
from memory.engines.llm import ask, ingest, prompts
from memory.engines.llm.anthropic import Model
from memory.engines.llm.tool_loop import Conversation, Exhausted
from memory.loops.ask_run import AskRun, Conclusion
from memory.loops.findings import clipped
from memory.loops.ingest_run import IngestRun
from memory.loops.run import Run
from memory.loops.steps import StepLog
from memory.loops.tools.rendering import as_json
from memory.loops.tools.toolbox import Toolbox
from memory.loops.usage import Budget

_NAME_CHARS = 100
_SENTENCE_CHARS = 300
# One, and room to repeat it if it breaks off.
_DESCRIPTION_CALLS = 3


class ClaudeDriver:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._model = Model(memory.options)

    async def answer(self, run: AskRun) -> Conclusion:
        return await ask.answer(self._model, run)

    async def extract(self, run: IngestRun) -> str | None:
        return await ingest.extract(self._model, run)

    async def describe_community(self, names: Sequence[str], sentences: Sequence[str]) -> tuple[str, str] | None:
        options = self._memory.options.loops
        unwatched = Run(self._memory, (), None, StepLog(lambda _: None))
        budget = Budget(_DESCRIPTION_CALLS, options.ask_tokens, options.ask_seconds)
        cluster = {"members": names, "facts": [clipped(sentence, _SENTENCE_CHARS) for sentence in sentences]}
        try:
            said = await Conversation(self._model, unwatched, prompts.COMMUNITY, Toolbox(()), budget).hold(
                [{"role": "user", "content": as_json(cluster)}]
            )
        except Exhausted:
            return None
        name, _, summary = said.text.replace("\0", "").partition("\n")
        return (clipped(name, _NAME_CHARS, one_line=True), summary.strip()) if name.strip() and summary else None

    async def close(self) -> None:
        await self._model.close()
