"""The six tools, and the words that tell a model how to use them. Hosts cut each text at about 2,000 characters."""

import json
from importlib.resources import files
from typing import NamedTuple

from memory.common.access import Role
from server.mcp import arguments, results
from server.mcp.access import Access


class Tool(NamedTuple):
    name: str
    title: str
    arguments: type[arguments.Arguments]
    result: type[results.Result]
    role: Role = Role.READ
    is_destructive: bool = False
    is_idempotent: bool = True

    @property
    def writes(self) -> bool:
        return self.role > Role.READ

    @property
    def description(self) -> str:
        return _prompt(self.name)


TOOLS = {
    tool.name: tool
    for tool in (
        Tool("remember", "Remember", arguments.Remember, results.Remembered, Role.WRITE, is_idempotent=False),
        Tool("recall", "Recall", arguments.Recall, results.Recalled),
        Tool("history", "Show a history", arguments.History, results.Timelines),
        Tool("ask", "Ask the memory", arguments.Ask, results.Answered),
        # A correction destroys nothing: the fact's earlier revision stays, and another correction undoes it.
        Tool("correct", "Correct a fact", arguments.Correct, results.Corrected, Role.WRITE, is_idempotent=False),
        Tool("forget", "Forget for good", arguments.Forget, results.Forgotten, Role.WRITE, is_destructive=True),
    )
}


def offered(access: Access) -> list[Tool]:
    return [tool for tool in TOOLS.values() if tool.role <= access.grant.role]


def instructions(access: Access) -> str:
    reading = _prompt("reading").format(speaker=json.dumps(access.speaker, ensure_ascii=False))
    return f"{reading}\n\n{_prompt('writing' if access.grant.role >= Role.WRITE else 'read_only')}"


def _prompt(name: str) -> str:
    return (files("server.mcp") / "prompts" / f"{name}.md").read_text(encoding="utf-8").strip()
