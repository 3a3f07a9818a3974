"""Calls an adapter directly, with no loop around it."""

from contextlib import asynccontextmanager

import pytest

from memory.common.errors import ModelUnavailable
from memory.engines.llm.chat_model import Task, UserMessage
from memory.engines.registry import open_model
from memory.loops.tools.schemas import ToolSchema

PLAIN = Task("Be brief.")
SEARCH = ToolSchema("search", "Finds things.", {"type": "object", "properties": {"query": {"type": "string"}}})
WITH_TOOLS = Task("Be brief.", [SEARCH])
HELLO = UserMessage(["Hello"])


class Listener:
    def __init__(self):
        self.thoughts, self.text, self.usages = [], "", []

    def add_text(self, part):
        self.text += part

    def end_thought(self):
        self.thoughts += [self.text] if self.text else []
        self.text = ""

    def count_usage(self, usage):
        self.usages.append(usage)


class Caller:
    """`heard` is what the last call told its listener."""

    def __init__(self, adapter):
        self._adapter = adapter

    async def __call__(self, task=PLAIN, messages=(HELLO,)):
        self.heard = Listener()
        return await self._adapter.reply(task, messages, self.heard)

    async def error(self, *arguments):
        with pytest.raises(ModelUnavailable) as raised:
            await self(*arguments)
        return raised.value


@asynccontextmanager
async def calling(options):
    adapter = open_model(options)
    try:
        yield Caller(adapter)
    finally:
        await adapter.close()
