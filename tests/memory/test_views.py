import asyncio

import pytest

from memory.edit.erase.erase import delete_group
from memory.views import Views
from store.query import Select
from store.records import Entity
from tests.support.scribe import Scribe, triple

pytestmark = pytest.mark.any_store


class Uuids:
    size_bytes = 100_000

    def __init__(self, uuids):
        self.uuids = uuids

    @classmethod
    async def load(cls, store, group):
        return cls({uuid for (uuid,) in await store.project(Select(Entity, (group.group_id,)), ("uuid",))})

    async def catch_up(self, store, group, touched):
        self.uuids |= touched.changed["EntityNode"]


async def opened(views, scribe):
    async with views.open(Uuids, await scribe.memory.reader().group(scribe.group)) as view:
        return view


async def test_a_view_catches_up_and_starts_over_only_when_its_group_was_erased(scribe):
    views = scribe.memory.views
    await scribe.upsert(triple("Ivo|likes|Tea"))
    first = await opened(views, scribe)

    await scribe.upsert(triple("Ivo|likes|Jazz"))
    assert await opened(views, scribe) is first
    assert len(first.uuids) == 3

    await scribe.write(delete_group)
    await scribe.upsert(triple("Sela|likes|Chess"))
    assert len((await opened(views, scribe)).uuids) == 2


async def test_the_least_recently_used_views_make_room(memory):
    views = Views(memory.store, budget_bytes=250_000)
    scribes = [Scribe(memory, name) for name in "abc"]
    for scribe in scribes:
        await scribe.upsert(triple("Ivo|likes|Tea"))
    a, b, _, _ = [await opened(views, scribes[place]) for place in (0, 1, 0, 2)]

    assert views.size_bytes <= 250_000
    assert await opened(views, scribes[0]) is a
    assert await opened(views, scribes[1]) is not b


async def test_one_catch_up_serves_all_who_waited_for_it(scribe, monkeypatch):
    views, caught_up = scribe.memory.views, []

    async def catch_up(view, store, group, touched):
        caught_up.append(group.version)

    async def read(group):
        async with views.open(Uuids, group):
            pass

    monkeypatch.setattr(Uuids, "catch_up", catch_up)
    states = []
    for number in range(5):
        await scribe.upsert(triple(f"Ivo|counts|{number}"))
        states.append(await scribe.memory.reader().group(scribe.group))
    await read(states[0])
    await asyncio.gather(*map(read, states[1:]))
    assert caught_up == [states[1].version, states[-1].version]
