"""Finds single records by uuid or by name."""

import asyncio
from collections.abc import Sequence

from memory.common.names import fold
from memory.read import history
from memory.read.reader import Reader
from store.bookkeeping import Group, Redirect
from store.instants import Instant
from store.jobs import Job
from store.kinds import EDGE_KINDS, NODE_KINDS
from store.query import Compare, Select
from store.records import AnyFact, Entity, Episode, Link, LinkType, Record, Saga


async def nodes(reader: Reader, uuids: Sequence[str]) -> list[Record | None]:
    """Gives a node or None for each uuid. The uuid of a merged entity leads to the one that was kept."""
    found = await _of_kinds(reader, (*NODE_KINDS, Redirect), uuids)
    targets = [record.target for record in found if isinstance(record, Redirect)]
    kept = await reader.get(Entity, targets) if targets else {}
    return [kept.get(record.target) if isinstance(record, Redirect) else record for record in found]


async def edges(reader: Reader, uuids: Sequence[str]) -> list[Record | None]:
    return await _of_kinds(reader, EDGE_KINDS, uuids)


async def fact(reader: Reader, uuid: str, known_at: Instant | None) -> AnyFact | None:
    return (await history.facts_by_uuid(reader, (uuid,), known_at)).get(uuid)


async def revision(reader: Reader, uuid: str, recorded_at: Instant) -> AnyFact | None:
    found = await fact(reader, uuid, recorded_at)
    return found if found and found.recorded_at == recorded_at else None


async def link(reader: Reader, link_type: LinkType, uuid: str) -> Link | None:
    found = await reader.one(Link, uuid)
    return found if found and found.type is link_type else None


async def saga(reader: Reader, group_id: str, name: str) -> Saga | None:
    found = await reader.select(Select(Saga, (group_id,), (Compare("name_key", "=", fold(name)),)))
    return min(found, key=lambda namesake: (namesake.created_at, namesake.uuid), default=None)


async def job_of(reader: Reader, episode: Episode) -> Job | None:
    found = await reader.select(Select(Job, (episode.group_id,), (Compare("episode_uuid", "=", episode.uuid),)))
    return found[0] if found else None


async def in_group(reader: Reader, kind: type[Record], group_id: str, uuid: str) -> Record | None:
    """Reads a record only if it is in that group. After a delete, another group may have taken its uuid."""
    found = await (reader.group(uuid) if kind is Group else reader.one(kind, uuid))
    return found if found and found.group_id == group_id else None


async def _of_kinds(reader: Reader, kinds: Sequence[type[Record]], uuids: Sequence[str]) -> list[Record | None]:
    batches = await asyncio.gather(*(reader.many(kind, uuids) for kind in kinds))
    found = {record.uuid: record for batch in batches for record in batch}
    return [found.get(uuid) for uuid in uuids]
