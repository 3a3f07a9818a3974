"""Runs a PostgreSQL server until standard input closes, and prints its address."""

import sys

from tests.support.databases import PostgresServer

with PostgresServer.running() as server:
    print(server.address, flush=True)
    sys.stdin.read()
