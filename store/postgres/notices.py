"""Tells other processes of a commit through NOTIFY, and hears of theirs."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from secrets import token_hex

import psycopg

from store.announcing import group_hash
from store.postgres.address import Address
from store.postgres.columns import Statement

_RECONNECT_SECONDS = 1


class Notices:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._sender = token_hex(8)

    def of_commit(self, group_id: str) -> Statement:
        """It belongs after the commit: transactions that notify wait for the disk one at a time, server-wide."""
        return Statement(b"SELECT pg_notify('everwas', $1)", [f"{self._sender} {group_hash(group_id)}".encode()], [0])

    async def listen(self, hear: Callable[[str], None]) -> None:
        while True:
            with suppress(psycopg.Error):
                async with await self._address.connect() as connection:
                    # A pooler makes up the process id that it reports. Through one, LISTEN would stay behind on a
                    # session that others then use, and bring this process nothing.
                    actual = await (await connection.execute("SELECT pg_backend_pid()")).fetchone()
                    if actual != (connection.info.backend_pid,):
                        return
                    await connection.execute("LISTEN everwas")
                    async for notice in connection.notifies():
                        sender, _, hashed = notice.payload.partition(" ")
                        if sender != self._sender:
                            hear(hashed)
            await asyncio.sleep(_RECONNECT_SECONDS)
