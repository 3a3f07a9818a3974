"""For tests that go straight to a store."""

from contextlib import asynccontextmanager

from store.bookkeeping import Group
from store.protocol import ChangeSet, Put
from store.query import Select
from store.records import Entity
from store.registry import open_store


@asynccontextmanager
async def opened(address):
    store = await open_store(address)
    try:
        yield store
    finally:
        await store.close()


def adding(uuid, version, group_id="g"):
    entity = Entity(uuid=uuid, group_id=group_id, created_at=1, name=uuid, name_key=uuid)
    return ChangeSet(Group(uuid=group_id, group_id=group_id, created_at=1, version=version), inserts=[Put(entity)])


async def entity_uuids(store):
    return [uuid for (uuid,) in await store.project(Select(Entity, None, order=("uuid",)), ("uuid",))]
