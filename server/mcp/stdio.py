"""Runs `everwas mcp`, until its standard input closes."""

import asyncio
import logging
import os
import signal
import sys
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, TextIO

import anyio
from mcp.server.stdio import stdio_server

from memory.common.access import OPEN
from memory.common.concurrency import in_background, shielded_result
from server.logs import configure_logging
from server.mcp.access import Access
from server.mcp.catalog import Tool
from server.mcp.draining import draining
from server.mcp.protocol import Progress, RunTool, build_server
from server.mcp.results import Result
from server.operations.deadlines import Deadlines
from server.options import Settings
from store.registry import open_store
from store.sqlite.backend import file_path

log = logging.getLogger(__name__)
# A client that has closed its input does not wait much longer than this before it kills the process.
_DRAIN_SECONDS = 5


def serve_stdio(settings: Settings, group_id: str, speaker: str | None) -> None:
    access = Access.to(group_id, speaker, OPEN, settings.memory.limits)
    configure_logging(settings.serve)
    # The thread that reads standard input cannot be interrupted. Every write is whole or absent, so none need finish.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        with _claim_standard_output() as wire:
            asyncio.run(_serve(settings, access, wire))
    except* BrokenPipeError:
        log.info("The client has gone.")


def _claim_standard_output() -> TextIO:
    """Whatever else prints goes to standard error. The SDK would undo that too soon for a buffer flushed at exit."""
    wire = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8", newline="\n")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return wire


async def _serve(settings: Settings, access: Access, wire: TextIO) -> None:
    await _check_store(settings)
    opened: asyncio.Future[RunTool] = asyncio.get_running_loop().create_future()

    async def run(tool: Tool, arguments: dict[str, Any], progress: Progress) -> Result:
        return await (await shielded_result(opened))(tool, arguments, progress)

    server = build_server(access, run)
    async with (
        stdio_server(stdout=anyio.wrap_file(wire)) as (incoming, outgoing),
        outgoing,
        in_background(_work(settings, access, opened)),
        draining(incoming, outgoing.send, _DRAIN_SECONDS) as (requests, replies),
    ):
        await server.run(requests, replies, server.create_initialization_options())


async def _check_store(settings: Settings) -> None:
    """A host shows why a server failed to start, but may show nobody why its calls fail."""
    if _is_relative_file(settings.store):
        path = file_path(settings.store)
        log.warning("The store is %s, in the folder that the client chose. Give --store a full path.", path)
    await (await open_store(settings.store)).close()


def _is_relative_file(address: str) -> bool:
    path = address.removeprefix("sqlite://")
    return "://" not in path and not Path(path).expanduser().is_absolute()


async def _work(settings: Settings, access: Access, opened: asyncio.Future[RunTool]) -> None:
    """Loads the memory while the handshake goes on, then runs the group's jobs and embeddings until it is cancelled."""
    try:
        await asyncio.to_thread(import_module, "server.mcp.tools")
        from server.mcp.tools import Toolbox
        from server.opening import open_loops

        async with open_loops(settings) as loops, loops.memory.working(), loops.working((access.group_id,)):
            opened.set_result(partial(Toolbox(loops, settings, Deadlines()).run, access))
            await anyio.sleep_forever()
    except Exception as error:
        log.exception("The memory failed.")
        if not opened.done():
            opened.set_exception(error)
