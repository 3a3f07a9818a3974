"""The real graphiti-core, in an environment of its own, so that its dependencies never meet the product's."""

import sys
import zlib
from pathlib import Path

from tests.support.databases import installed, uv

LOCK = Path(__file__).with_name("graphiti.lock")


def install():
    def sync(folder):
        uv("venv", "--python", sys.executable, folder / "venv")
        uv("pip", "sync", "--python", folder / "venv", "--require-hashes", LOCK)

    return installed(f"graphiti-{zlib.crc32(LOCK.read_bytes()):08x}", sync)
