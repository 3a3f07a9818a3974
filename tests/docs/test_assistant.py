"""The Python chat loop runs straight from its page. tests/clients runs the TypeScript one."""

import asyncio
import os
import re
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

from tests.support.messages_api import KEY, says

PAGE = Path(__file__).parents[2] / "docs" / "assistant.md"


@pytest.mark.any_store
async def test_the_chat_loop_puts_what_it_was_told_in_later_prompts(client, model):
    (source,) = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    model.script(says("Noted."), says("Try a risotto."))
    variables = {"MEMORY_URL": f"{client.url}/graphql", "ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": KEY}
    chat = await asyncio.create_subprocess_exec(
        sys.executable, "-c", source, stdin=PIPE, stdout=PIPE, env=os.environ | variables | {"NO_PROXY": "*"}
    )
    printed, _ = await chat.communicate(b"I'm allergic to peanuts.\n\nAny ideas for dinner?\n")
    assert (chat.returncode, printed.decode().splitlines()) == (0, ["Noted.", "Try a risotto."])
    assert ["peanuts" in request["system"] for request in model.requests] == [False, True]
    stored = await client.one('{ episodicNodes(groupIds: ["user-17"]) { nodes { speaker } } }')
    assert stored["nodes"] == [{"speaker": "Priya"}] * 2
