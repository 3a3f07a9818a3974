"""Brings a Cypher database up to this release's format.

No lock is held, and a step is counted only once it is done. So each must be safe to run again after a crash, and in
several processes at once.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from store.bookkeeping import Group
from store.cypher.layout import side_label
from store.formats import FORMAT_VERSION, Format, require_readable

# Format 1 recorded no version, and a new database looks the same.
UNMARKED = Format(version=1, steps=0)
GROUPS_IN_A_BATCH = 1000
# Gives how many groups it sealed. The first write takes the node's lock, so the second sees the latest body.
SEAL_GROUPS = f"""
MATCH (g:{side_label(Group)}) WHERE NOT g.body STARTS WITH $seal WITH g LIMIT {GROUPS_IN_A_BATCH}
SET g.locked = true REMOVE g.locked
WITH g SET g.body = CASE WHEN g.body STARTS WITH $seal THEN g.body ELSE $seal + g.body END
RETURN count(g)
"""


class Migrations(Protocol):
    @property
    def steps(self) -> Sequence[Callable[[], Awaitable[None]]]:
        """In order. A new one goes at the end."""

    async def stored_format(self) -> Format: ...

    async def record(self, reached: Format) -> None:
        """Never lowers what is recorded, since another process may be ahead."""


async def has_steps_left(migrations: Migrations, store_name: str) -> bool:
    found = await migrations.stored_format()
    require_readable(store_name, found, len(migrations.steps))
    return found.steps < len(migrations.steps)


async def migrate(migrations: Migrations, store_name: str) -> None:
    found = await migrations.stored_format()
    require_readable(store_name, found, len(migrations.steps))
    for done, step in enumerate(migrations.steps[found.steps :], found.steps + 1):
        await step()
        await migrations.record(Format(FORMAT_VERSION, done))
