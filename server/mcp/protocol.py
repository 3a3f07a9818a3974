"""Speaks MCP through the official SDK, for one connection on either transport."""

import re
from collections.abc import Awaitable, Callable
from functools import cache
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from memory.common.errors import BadInput, quoted
from server.coding import coded
from server.logs import Trace, current_trace
from server.mcp.access import Access
from server.mcp.arguments import snake_case
from server.mcp.catalog import TOOLS, Tool, instructions, offered
from server.mcp.results import Result
from server.mcp.schemas import flat_schema

# Takes a step's number and its text.
Progress = Callable[[int, str], Awaitable[None]]
RunTool = Callable[[Tool, dict[str, Any], Progress], Awaitable[Result]]

_VERSION = version("everwas")
# The API's names for arguments. What is in quotes is the caller's own text, and is matched only to be passed over.
_API_NAME = re.compile(
    r'"[^"]*"|\b(?:(?:in)?validAt|knownAt|valueType|(?:subject|object)(?:Type|Id)|episodeUuids|factEmbedding)\b'
)


def build_server(access: Access, run: RunTool) -> Server[Any]:
    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_definition(tool) for tool in offered(access)])

    async def call_tool(context: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        async def progress(number: int, text: str) -> None:
            await context.session.report_progress(number, message=text)

        trace = current_trace.get(None) or Trace()
        try:
            if (tool := TOOLS.get(call.name)) is None:
                names = ", ".join(tool.name for tool in offered(access))
                raise BadInput(f"There is no tool named {quoted(call.name)}. Use one of {names}.")
            trace.fields = (tool.name,)
            result = await run(tool, call.arguments or {}, progress)
        except Exception as error:
            return _failure(error, trace)
        return types.CallToolResult(
            content=[types.TextContent(text=text) for text in result.texts()],
            structured_content=result.model_dump(exclude_none=True),
        )

    server = Server(
        "everwas",
        title="Everwas",
        version=_VERSION,
        instructions=instructions(access),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    # The SDK's tracing would record the text of errors, which can quote a memory.
    server.middleware.clear()
    return server


@cache
def _definition(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=flat_schema(tool.arguments),
        output_schema=flat_schema(tool.result),
        annotations=types.ToolAnnotations(
            title=tool.title,
            read_only_hint=not tool.writes,
            destructive_hint=tool.is_destructive,
            idempotent_hint=tool.is_idempotent,
            open_world_hint=False,
        ),
    )


def _failure(error: Exception, trace: Trace) -> types.CallToolResult:
    """An error is a result, since a host shows those to the model, which can then mend its call."""
    reply = coded(error, trace)
    message = _API_NAME.sub(lambda name: name[0] if name[0][0] == '"' else snake_case(name[0]), reply["message"])
    text = f"{reply['extensions']['code']}: {message}"
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
