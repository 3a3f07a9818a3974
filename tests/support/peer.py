"""The real graphiti-core, in an environment of its own, so that its dependencies never meet the product's."""

import asyncio
import json
import sys
import zlib
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager
from pathlib import Path

from tests.support.databases import installed, uv

LOCK = Path(__file__).with_name("graphiti.lock")
PROGRAM = Path(__file__).with_name("graphiti_program.py")


def install():
    def sync(folder):
        uv("venv", "--python", sys.executable, folder / "venv")
        uv("pip", "sync", "--python", folder / "venv", "--require-hashes", LOCK)

    return installed(f"graphiti-{zlib.crc32(LOCK.read_bytes()):08x}", sync)


@asynccontextmanager
async def graphiti_on(address):
    """Gives `call(name, *arguments)`, which runs a method of `graphiti_program.Calls`."""
    python = await asyncio.to_thread(install) / "venv/bin/python"
    # It gets no other variable, and so no key to a real model.
    environment = {"GRAPHITI_TELEMETRY_ENABLED": "false", "PYTHON_DOTENV_DISABLED": "1"}
    process = await asyncio.create_subprocess_exec(
        python, "-I", PROGRAM, stdin=PIPE, stdout=PIPE, env=environment, limit=2**26
    )

    async def call(name, *arguments):
        process.stdin.write(json.dumps([name, arguments]).encode() + b"\n")
        reply = json.loads(await process.stdout.readline())
        assert "error" not in reply, reply["error"]
        return reply["result"]

    process.stdin.write(f"{address}\n".encode())
    try:
        yield call
    finally:
        process.stdin.close()
        await process.wait()
