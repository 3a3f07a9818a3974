"""Runs a peer's program in an environment of its own, and calls it by lines of JSON."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from tests.support.databases import ROOT, installed, uv

# Gives the milliseconds that the call took inside the peer's process, and its result.
Call: TypeAlias = Callable[..., tuple[float, Any]]


@contextmanager
def peer(name: str, *arguments: Path) -> Iterator[Call]:
    """Installs the dependency group `name`, and starts `<name>_program.py`."""

    def install(folder: Path) -> None:
        uv("venv", "--python", sys.executable, folder / "venv")
        uv("pip", "install", "--python", folder / "venv", "--group", f"{ROOT / 'pyproject.toml'}:{name}")

    python, script = installed(name, install) / "venv/bin/python", Path(__file__).with_name(f"{name}_program.py")
    program = [python, "-I", script, *arguments]
    with subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env={}) as process:

        def call(*call_and_arguments: Any) -> tuple[float, Any]:
            print(json.dumps(call_and_arguments, default=str), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield call
