"""What a step of `ask` costs besides the model call and the tool, through the subscription on the `claude` engine."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from statistics import median
from typing import Any
from unittest.mock import patch

from benchmarks.speed.harness import Bench, Figure
from memory.core import Memory
from memory.engines.llm.anthropic import AnthropicModel
from memory.engines.llm.ask_opening import gather_opening
from memory.loops.tools.toolbox import Toolbox
from store.registry import open_store
from tests.support.api import Api
from tests.support.messages_api import MessagesApi, calls, says

TURNS_TO_DELIVER = 20
ASK = """subscription($question: String!) {
  ask(input: {groupIds: ["bench"], question: $question}) {
    ... on ReasoningStep { index kind text tool arguments nodeUuids edgeUuids elapsedMs }
    ... on Answer { finalAnswer }
  }
}"""


async def _overheads(bench: Bench) -> list[float]:
    excluded: list[float] = []

    def timed(method: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
        async def run(*arguments: Any) -> Any:
            # The events that are due go out first, so that their cost does not hide in the call's.
            for _ in range(TURNS_TO_DELIVER):
                await asyncio.sleep(0)
            started = time.perf_counter()
            result = await method(*arguments)
            excluded.append(time.perf_counter() - started)
            return result

        return run

    overheads = []
    async with MessagesApi() as model:
        api = Api(Memory(await open_store(str(bench.embedded)), model.options()))
        with (
            patch.object(AnthropicModel, "reply", timed(AnthropicModel.reply)),
            patch.object(Toolbox, "run_calls", timed(Toolbox.run_calls)),
            patch("memory.engines.llm.ask.gather_opening", timed(gather_opening)),
        ):
            for question in bench.queries[:20]:
                model.script(*(calls(search={"query": query}) for query in bench.queries[:5]), says("Nothing."))
                excluded.clear()
                started = time.perf_counter()
                async with api.subscribe(ASK, question=question) as events:
                    steps = [event async for event in events if "kind" in event]
                overheads.append((time.perf_counter() - started - sum(excluded)) * 1000 / len(steps))
        await api.loops.engine.close()
        await api.memory.store.close()
    return overheads


def measure(bench: Bench) -> Iterator[Figure]:
    overhead = median(asyncio.run(_overheads(bench)))
    yield Figure("A step of ask, apart from the model and the tool", f"{overhead:.2f} ms")
