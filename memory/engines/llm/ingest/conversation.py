"""The model calls for one part of an episode, within one budget."""

from typing import Any

from msgspec import Raw

from memory.common.errors import BadInput, ModelUnavailable, RetryableModelError
from memory.engines.llm import prompts
from memory.engines.llm.api_errors import RequestRefused
from memory.engines.llm.chat_model import ChatModel, UserMessage
from memory.engines.llm.ingest.reading import SCHEMA, SCHEMA_FOR_TURNS, Reading, Refusal, parse_reading
from memory.engines.llm.ingest.refusals import not_tried_again
from memory.engines.llm.tool_loop import BudgetExceeded, ToolLoop
from memory.loops.ingest_run import IngestRun
from memory.loops.tools.rendering import as_json
from memory.loops.tools.searching import FindSimilarNodes, Search
from memory.loops.tools.toolbox import Toolbox, ToolCall
from memory.loops.tools.walking import GetEdges
from memory.loops.usage import Budget
from store.jobs import Usage

_NO_TOOLS = Toolbox(())
_LOOK_UPS = Toolbox((Search, FindSimilarNodes, GetEdges))
_HITS_A_LOOK_UP = 6


class Conversation:
    """Each request stands alone, so that a second one does not pay for the first, and may add the tools."""

    def __init__(self, model: ChatModel, run: IngestRun) -> None:
        options = run.memory.options.loops
        self._model = model
        self._run = run
        self._budget = Budget(options.ingest_calls, options.ingest_tokens, options.ingest_seconds)
        self._spent = Usage()

    async def read(self, briefing: dict[str, Any]) -> Reading:
        """Gives what the model reads. It takes one call, unless the model looks something up or writes no JSON."""
        reading = await self._reading(briefing, _NO_TOOLS)
        if not reading.look_up:
            return reading
        searches = [{"query": query, "time": "all", "limit": _HITS_A_LOOK_UP} for query in reading.look_up]
        calls = [ToolCall(str(place), Search.NAME, search) for place, search in enumerate(searches)]
        results = await _LOOK_UPS.run_calls(self._run, calls)
        found = {
            query: result.content if result.is_error else Raw(result.content)
            for query, result in zip(reading.look_up, results, strict=True)
        }
        second = await self._reading({**briefing, "looked_up": found}, _LOOK_UPS)
        # A model that listed some things beside its look-up may take them to be recorded.
        left_out = not_tried_again([Refusal(item, "") for item in reading.items], second.items)
        return Reading([*(one.item for one in left_out), *second.items], second.malformed)

    async def mend(self, briefing: dict[str, Any]) -> Reading:
        """Gives other tries at the briefing's `refused` items, or none if the model has nothing usable to say."""
        try:
            return parse_reading(await self.reply(f"{prompts.INGEST}\n\n{prompts.MEND}", briefing, _LOOK_UPS, SCHEMA))
        except (BadInput, BudgetExceeded, ModelUnavailable) as error:
            if isinstance(error, RetryableModelError) and error.is_outage:
                raise
            return Reading()

    async def reply(self, system: str, message: Any, tools: Toolbox, schema: dict[str, Any]) -> str:
        if limit := self._budget.limit_reached(self._spent):
            raise BudgetExceeded(limit)
        loop = ToolLoop(self._model, self._run, system, tools, self._budget, schema, self._spent)
        try:
            return (await loop.run([UserMessage([message if isinstance(message, str) else as_json(message)])])).verbatim
        except RequestRefused:
            if not tools.schemas:
                raise
        finally:
            self._spent = loop.spent
        # Some models take no tools, and most of these turns need none.
        return await self.reply(system, message, _NO_TOOLS, schema)

    async def _reading(self, briefing: dict[str, Any], tools: Toolbox) -> Reading:
        schema = SCHEMA_FOR_TURNS if "turns" in briefing else SCHEMA
        try:
            return parse_reading(await self.reply(prompts.INGEST, briefing, tools, schema))
        except BadInput as error:
            self._run.think(f"{error.message} The model is asked again.")
            briefing = {**briefing, "your_last_reply": f"{error.message} Reply with the JSON object alone."}
        try:
            return parse_reading(await self.reply(prompts.INGEST, briefing, tools, schema))
        except BadInput as error:
            raise ModelUnavailable(
                f"The model twice failed to list what it read. {error.message} "
                "For a small model, set EVERWAS_MODEL_SCHEMA=compact. Then use retryIngest."
            ) from None
