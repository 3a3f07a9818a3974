"""Runs `everwas serve`, from taking the port to the exit."""

import asyncio
import gc
import logging
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Coroutine
from functools import partial
from types import FrameType
from typing import Any

from uvicorn.loops.auto import auto_loop_factory

from memory.files.profiles import load_profiles
from memory.graphiti import warn_if_unadopted
from server.demo import load_demo
from server.garbage import keep_pauses_short
from server.listening import bind, listen, url_of
from server.logs import configure_logging
from server.opening import open_loops, open_memory
from server.options import Settings
from server.stopping import exit_after
from server.supervisor import supervise
from server.worker import Worker

log = logging.getLogger(__name__)
# A request makes many short hops to other threads, and each waits this long for a busy one. Python's default is 5 ms.
_GIL_TURN_SECONDS = 0.0005


class _Process(Worker):
    """A worker that has its process to itself, and so may end it."""

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if not self.should_exit:
            exit_after(self.stop_times.exit)
        super().handle_exit(sig, frame)


def serve(settings: Settings) -> None:
    configure_logging(settings.serve)
    with bind(settings) as listener:
        announce = partial(_announce, settings, url_of(listener))
        _run(_load(settings))
        if settings.serve.workers == 1:
            _run(_work(settings, listener, announce))
        else:
            listen(listener, settings)
            supervise(partial(_work_for_parent, settings, listener), settings.serve, announce, listener.close)


async def _load(settings: Settings) -> None:
    """Done once, before there is any worker. It also shows whether the store can be opened."""
    async with open_memory(settings) as memory:
        await warn_if_unadopted(memory.store)
        if settings.serve.demo:
            await load_demo(memory)
        if settings.serve.profiles:
            for group_id, report in (await load_profiles(memory, settings.serve.profiles)).items():
                log.info("Profile %s: %s", group_id, report or "no file has changed")


async def _work(settings: Settings, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    async with open_loops(settings) as loops:
        worker = _Process(loops, settings, on_ready)
        # uvicorn raises the signal again after its shutdown, which would end the process with the store still open.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, worker.handle_exit)
        keep_pauses_short()
        sys.setswitchinterval(_GIL_TURN_SECONDS)
        listen(listener, settings)
        await worker.work(listener)
    # Python would otherwise collect the whole heap as it exits, which can take seconds.
    gc.freeze()


def _work_for_parent(settings: Settings, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    configure_logging(settings.serve)
    _run(_work(settings, listener, on_ready))


def _run(work: Coroutine[Any, Any, None]) -> None:
    with asyncio.Runner(loop_factory=auto_loop_factory()) as runner:
        runner.run(work)


def _announce(settings: Settings, url: str) -> None:
    print(f"Everwas is ready at {url}/graphql\nThe explorer is at {url}/", flush=True)
    if settings.serve.demo and sys.stdout.isatty():
        # Starting a browser can block for as long as the browser is open.
        threading.Thread(target=webbrowser.open, args=(f"{url}/graphql",), daemon=True).start()
