"""`python -m tests.released.dying ADDRESS N` opens a store, and is killed as it is about to send statement N."""

import asyncio
import itertools
import os
import signal
import sqlite3
import sys

from store.registry import open_store


def before_each_statement(address, hook):
    def hooked(function):
        return lambda *arguments, **options: hook() or function(*arguments, **options)

    if address.startswith("neo4j"):
        from store.neo4j.connection import Connection

        Connection.write = hooked(Connection.write)
    elif address.startswith("falkordb"):
        from store.falkordb.connection import Connection

        Connection.failures = hooked(Connection.failures)
    else:

        class Hooked(sqlite3.Connection):
            execute = hooked(sqlite3.Connection.execute)

        connect = sqlite3.connect
        sqlite3.connect = lambda *arguments, **options: connect(*arguments, **options, factory=Hooked)


async def main(address, fatal):
    sent = itertools.count()
    before_each_statement(address, lambda: os.kill(os.getpid(), signal.SIGKILL) if next(sent) == int(fatal) else None)
    await (await open_store(address)).close()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
