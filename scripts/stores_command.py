"""What `scripts/stores` runs."""

import argparse
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from tests.support import peer
from tests.support.databases import SERVERS


def install(names: list[str]) -> None:
    with ThreadPoolExecutor() as threads:
        for done in [threads.submit(peer.install), *(threads.submit(SERVERS[name].install) for name in names)]:
            done.result()


def serve(names: list[str]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as running:
        for name in names:
            server = running.enter_context(SERVERS[name].running())
            print(f"export TEST_{name.upper()}={server.address}", flush=True)
        signal.pause()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/stores")
    parser.add_argument("action", choices=("install", "serve"))
    parser.add_argument("name", nargs="?", choices=SERVERS)
    arguments = parser.parse_args()
    {"install": install, "serve": serve}[arguments.action]([arguments.name] if arguments.name else list(SERVERS))
