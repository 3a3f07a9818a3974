"""Upserts sagas and communities by name."""

from typing import TypeVar

from msgspec.structs import replace

from memory.common.errors import Conflict, quoted
from memory.common.names import fold, new_uuid
from memory.edit.entities import uuid_in_use
from memory.write.draft import Draft
from store.query import Compare
from store.records import Community, Saga

Container = TypeVar("Container", Saga, Community)


async def upsert_container(
    draft: Draft, kind: type[Container], name: str, uuid: str | None = None, summary: str | None = None
) -> Container:
    """Finds or creates the saga or community of that name. Given the uuid of a stored one, it renames that one."""
    name = draft.limits.name("name", name)
    draft.limits.text("summary", summary or "")
    namesakes = await draft.select(kind, Compare("name_key", "=", fold(name)))
    container = min(namesakes, key=lambda namesake: (namesake.created_at, namesake.uuid), default=None)
    if uuid is not None:
        by_uuid = (await draft.get(kind, (draft.limits.identifier("uuid", uuid),))).get(uuid)
        if container and by_uuid not in namesakes:
            raise Conflict(f"{quoted(name)} is the name of {container.uuid}. Give that uuid, or another name.")
        if not by_uuid and await draft.uuids_in_use((uuid,)):
            raise uuid_in_use(uuid)
        container = by_uuid and replace(by_uuid, name=name, name_key=fold(name))
    if container is None:
        container = kind(
            uuid=uuid or new_uuid(), group_id=draft.group_id, created_at=draft.now, name=name, name_key=fold(name)
        )
    return draft.put(container if summary is None else replace(container, summary=summary))
