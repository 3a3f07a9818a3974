"""/mcp/{group}: streamable HTTP, behind the credentials and limits of /graphql."""

import asyncio
from importlib import import_module

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from memory.common.errors import BadInput
from memory.loops.service import Loops
from server.auth import Authenticator
from server.errors import BadRequest, failure
from server.mcp.access import Access
from server.mcp.bodies import check_values
from server.operations.deadlines import Deadlines
from server.options import Settings
from server.transports.bodies import read_json_body
from server.transports.replies import refusal_response, status_of
from store.threads import working_for

_INVALID_REQUEST, _INTERNAL_ERROR = -32600, -32603


class McpEndpoint:
    """It keeps no sessions, so any worker can answer any request, and each request shows its credential."""

    def __init__(self, loops: Loops, authenticator: Authenticator, settings: Settings, deadlines: Deadlines) -> None:
        self._loops = loops
        self._authenticator = authenticator
        self._settings = settings
        self._deadlines = deadlines

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._respond(Request(scope, receive))
        except ClientDisconnect:
            return
        except Exception as error:
            response = _refusal(error)
        await response(scope, receive, send)

    async def _respond(self, request: Request) -> ASGIApp:
        memory = self._loops.memory
        grant = await self._authenticator.grant(request.headers.get("authorization"))
        if (group_id := request.path_params.get("group")) is None:
            raise BadInput('The address names no group. Use /mcp/GROUP, or /mcp/ for the group "".')
        memory.reader(grant.groups).groups((group_id,))
        access = Access.to(group_id, request.query_params.get("speaker"), grant, memory.limits)
        if request.method != "POST":
            raise BadRequest(405, BadInput("This address is for an MCP client. Send JSON-RPC as a POST."))
        body = await read_json_body(request, self._settings.requests)
        working_for.set(group_id)
        await check_values(body)
        # The SDK takes most of a second to import, which a server that has no MCP client should not spend.
        await asyncio.to_thread(import_module, "server.mcp.exchange")
        from server.mcp.exchange import Exchange
        from server.mcp.tools import Toolbox

        return Exchange(Toolbox(self._loops, self._settings, self._deadlines), access, body)


def _refusal(error: Exception) -> Response:
    (reply,) = failure(error)["errors"]
    status = status_of(error, reply["extensions"]["code"])
    code = _INVALID_REQUEST if status < 500 else _INTERNAL_ERROR
    described = {"code": code, "message": reply["message"], "data": reply["extensions"]}
    return refusal_response({"jsonrpc": "2.0", "id": None, "error": described}, status)
