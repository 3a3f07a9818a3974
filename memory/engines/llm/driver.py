"""The `Driver` of every engine that has a language model."""

from collections.abc import Sequence

from memory.engines.llm import ask, prompts
from memory.engines.llm.chat_model import ChatModel, UserMessage
from memory.engines.llm.ingest.extract import Extraction
from memory.engines.llm.ingest.read_ahead import ReadAhead
from memory.engines.llm.tool_loop import BudgetExceeded, ToolLoop
from memory.loops.ask_run import AskRun, Conclusion
from memory.loops.findings import clipped
from memory.loops.ingest_run import IngestRun
from memory.loops.run import Run
from memory.loops.tools.rendering import as_json
from memory.loops.tools.toolbox import Toolbox
from memory.loops.usage import Budget

_NAME_CHARS = 100
_SENTENCE_CHARS = 300
# One, and room to repeat it if it breaks off.
_DESCRIPTION_CALLS = 3


class LlmDriver:
    def __init__(self, model: ChatModel) -> None:
        self._model = model
        self._read_ahead = ReadAhead()

    async def answer(self, run: AskRun) -> Conclusion:
        return await ask.answer(self._model, run)

    async def extract(self, run: IngestRun) -> None:
        await Extraction(self._model, run, self._read_ahead).extract()

    async def describe_community(
        self, run: Run, names: Sequence[str], sentences: Sequence[str]
    ) -> tuple[str, str] | None:
        options = run.memory.options.loops
        budget = Budget(_DESCRIPTION_CALLS, options.ask_tokens, options.ask_seconds)
        cluster = {"members": names, "facts": [clipped(sentence, _SENTENCE_CHARS) for sentence in sentences]}
        try:
            reply = await ToolLoop(self._model, run, prompts.COMMUNITY, Toolbox(()), budget).run(
                [UserMessage([as_json(cluster)])]
            )
        except BudgetExceeded:
            return None
        name, _, summary = reply.text.replace("\0", "").partition("\n")
        return (clipped(name, _NAME_CHARS, one_line=True), summary.strip()) if name.strip() and summary else None

    async def close(self) -> None:
        await self._model.close()
