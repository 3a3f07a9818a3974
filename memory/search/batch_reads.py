"""Reads a group's records in batches, so that building a view never holds them all in memory."""

from collections.abc import AsyncIterator, Collection

from store.protocol import GraphStore
from store.query import In, R, Select
from store.records import Episode

_BATCH_RECORDS = 2000
# An episode may be a megabyte long.
_BATCH_EPISODES = 200


async def all_records(store: GraphStore, kind: type[R], group_id: str) -> AsyncIterator[list[R]]:
    after, size = None, _batch_size(kind)
    while True:
        (records,) = await store.select([Select(kind, (group_id,), order=("uuid",), after=after, limit=size)])
        if records:
            yield records
        if len(records) < size:
            return
        after = (records[-1].uuid,)


async def records_by_uuid(
    store: GraphStore, kind: type[R], group_id: str, uuids: Collection[str]
) -> AsyncIterator[list[R]]:
    for batch in uuid_batches(kind, uuids):
        (records,) = await store.select([Select(kind, (group_id,), (In("uuid", batch),))])
        if records:
            yield records


def uuid_batches(kind: type[R], uuids: Collection[str]) -> list[list[str]]:
    listed, size = list(uuids), _batch_size(kind)
    return [listed[start : start + size] for start in range(0, len(listed), size)]


def _batch_size(kind: type[R]) -> int:
    return _BATCH_EPISODES if kind is Episode else _BATCH_RECORDS
