"""The official MCP client, with shorthands for tests. It checks each result against its tool's output schema."""

from contextlib import asynccontextmanager

import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from tests.support.server import PATIENCE_SECONDS, command, environment


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, /, **arguments):
        """The structured content of a call that must succeed. Its text is left in `self.text`."""
        result = await self.client.call_tool(tool, arguments)
        self.text = "\n\n".join(block.text for block in result.content)
        assert not result.is_error, self.text
        return result.structured_content

    async def error(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content
        return result.content[0].text

    async def tools(self):
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}

    async def tell(self, text, relation, target, said_at=None, **fields):
        """Remembers a text that is all one fact about the speaker, and gives that fact's id."""
        fact = {"subject": "I", "relation": relation, "object": target, "quote": text, **fields}
        return (await self("remember", text=text, facts=[fact], said_at=said_at))["facts"][0]["id"]


@asynccontextmanager
async def over_http(url, key=None, mode="auto", headers=None):
    headers = (headers or {}) | ({"authorization": f"Bearer {key}"} if key else {})
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, verify=False, timeout=PATIENCE_SECONDS) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield Agent(client)


@asynccontextmanager
async def over_stdio(log, *flags, mode="auto", **settings):
    program, *arguments = command("mcp", *flags)
    process = StdioServerParameters(command=program, args=arguments, env=environment(settings))
    with log.open("a") as errors:
        async with Client(stdio_client(process, errors), mode=mode, read_timeout_seconds=PATIENCE_SECONDS) as client:
            yield Agent(client)


def triples(facts):
    return [(fact["subject"], fact["relation"], fact["object"]) for fact in facts]
