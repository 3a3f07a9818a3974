"""Tries what ingest and ask need of a model: a reply in JSON, and a tool call."""

import asyncio

from memory.common.errors import ModelUnavailable, quoted
from memory.engines.llm.chat_model import ChatModel, Reply, StopReason, Task, UserMessage
from memory.loops.tools.catalog import READS
from memory.loops.tools.toolbox import Toolbox
from memory.options import LoopOptions
from store.jobs import Usage

_IN_JSON = Task(
    'Name the city in the text. Reply only with JSON, such as {"city": "Oslo"}.',
    reply_schema={
        "type": "object",
        "properties": {"city": {"type": "string", "maxLength": 40}},
        "required": ["city"],
        "additionalProperties": False,
    },
)
# The real tools, since a host may refuse their schemas, and a small context may not hold them.
_WITH_TOOLS = Task("You know nothing yourself. Look every question up with a tool.", Toolbox(READS).schemas)


class _Unheard:
    def add_text(self, part: str) -> None: ...

    def end_thought(self) -> None: ...

    def count_usage(self, usage: Usage) -> None: ...


async def probe(model: ChatModel, loops: LoopOptions) -> str:
    reply = await _reply(model, loops, _IN_JSON, "Ines moved to Lisbon.")
    if reply.stop_reason is StopReason.REPLY_TOO_LONG:
        raise ModelUnavailable("The model ran out of tokens in a short reply. Raise EVERWAS_MODEL_REPLY_TOKENS.")
    if '"city"' not in reply.text:
        raise ModelUnavailable(
            f"The model was asked for JSON, and wrote {quoted(reply.text)}. Set EVERWAS_MODEL to a more capable one."
        )
    if loops.model_schema == "compact":
        return "replied in JSON"
    if not (await _reply(model, loops, _WITH_TOOLS, "Where does Ines work?")).calls:
        raise ModelUnavailable(
            "The model replied in JSON, but called no tool when told to. "
            "Set EVERWAS_MODEL_SCHEMA=compact, which offers no tools, or use a model and a server that can call them."
        )
    return "replied in JSON and called a tool"


async def _reply(model: ChatModel, loops: LoopOptions, task: Task, text: str) -> Reply:
    try:
        async with asyncio.timeout(loops.ask_seconds):
            return await model.reply(task, [UserMessage([text])], _Unheard())
    except TimeoutError:
        raise ModelUnavailable(
            f"The model did not finish a short reply in {loops.ask_seconds:g} s. "
            "Raise EVERWAS_ASK_SECONDS and EVERWAS_INGEST_SECONDS, or use a faster model."
        ) from None
