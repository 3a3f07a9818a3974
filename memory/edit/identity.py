"""Decides which entity a name or an id means, within one write."""

from collections import defaultdict
from collections.abc import Collection
from itertools import islice

from msgspec.structs import replace

from memory.common.concurrency import paced
from memory.common.indexing import Facet, having
from memory.common.names import fold, spellings
from memory.common.values import is_stand_in, not_an_entity
from memory.read.selectors import ambiguous
from memory.write.draft import Draft
from store.bookkeeping import Redirect
from store.query import In, Select
from store.records import Entity

_MANY_NAMES = 20
# Every item of a batch may be refused for one name, so each error lists only so many of the entities that have it.
_MOST_CANDIDATES = 20


class Identities:
    """An index of the entities that some names and ids lead to. Change them through `put`, which updates it."""

    def __init__(self, draft: Draft, extracted: bool) -> None:
        self._draft = draft
        self._extracted = extracted
        self._by_name: defaultdict[str, set[str]] = defaultdict(set)
        self._by_external_id: dict[str, str] = {}
        self._redirects: dict[str, str] = {}

    @classmethod
    async def load(
        cls, draft: Draft, names: Collection[str], ids: Collection[str], extracted: bool = False
    ) -> "Identities":
        """Reads the entities with these names, uuids or external ids. New ones are marked with `extracted`."""
        known = cls(draft, extracted)
        entities = await entities_named(draft, set(map(fold, names)))
        # An engine names by uuid the entities that it has just read.
        unread = [given for given in ids if not (extracted and draft.peek(Entity, given))]
        if unread:
            entities += await draft.select(Entity, having((draft.group_id,), Facet.EXTERNAL_ID, unread))
        known._redirects = {uuid: redirect.target for uuid, redirect in (await draft.get(Redirect, unread)).items()}
        entities += (await draft.get(Entity, [*ids, *known._redirects.values()])).values()
        async for entity in paced(entities):
            known._index(entity)
        return known

    def entities(self) -> list[Entity]:
        return [self._draft.loaded(Entity, uuid) for uuid in set[str]().union(*self._by_name.values())]

    def by_uuid(self, uuid: str) -> Entity | None:
        return self._draft.peek(Entity, self._redirects.get(uuid, uuid))

    def by_external_id(self, external_id: str) -> Entity | None:
        uuid = self._by_external_id.get(external_id)
        return self._draft.loaded(Entity, uuid) if uuid else None

    def named(self, name: str, most: int | None = None) -> list[Entity]:
        return [self._draft.loaded(Entity, uuid) for uuid in islice(self._uuids_named(name), most)]

    def resolve(self, name: str, given_id: str | None = None) -> Entity:
        """Gives the entity that has the id, or else the name, and creates it if there is none."""
        if given_id is not None and (entity := self.by_uuid(given_id) or self.by_external_id(given_id)):
            return entity
        if given_id is not None and is_stand_in(given_id):
            raise not_an_entity(given_id)
        return self.resolve_name(name, given_id)

    def resolve_name(self, name: str, new_id: str | None) -> Entity:
        namesakes = self.named(name, _MOST_CANDIDATES if new_id is None else 2)
        if new_id is None and len(namesakes) > 1:
            raise ambiguous(name, namesakes, len(self._uuids_named(name)))
        if new_id is None and namesakes:
            return namesakes[0]
        if len(namesakes) == 1 and namesakes[0].external_id is None:
            return self.put(replace(namesakes[0], external_id=new_id))
        return self.create(name, next(self._draft.fresh_uuids), new_id)

    def create(self, name: str, uuid: str, external_id: str | None) -> Entity:
        draft = self._draft
        entity = Entity(
            uuid=uuid,
            group_id=draft.group_id,
            created_at=draft.now,
            name=name,
            name_key=fold(name),
            external_id=external_id,
            extracted=self._extracted,
        )
        self._index(entity)
        return draft.put(entity)

    def put(self, entity: Entity) -> Entity:
        before = self._draft.loaded(Entity, entity.uuid)
        if before.external_id is not None:
            self._by_external_id.pop(before.external_id, None)
        if before.name == entity.name and before.aliases is entity.aliases:
            self._index_ids(entity)
        else:
            for name in (before.name, *before.aliases):
                self._by_name[fold(name)].discard(entity.uuid)
            self._index(entity)
        return self._draft.put(entity)

    def expect_aliases(self, entity: Entity, added: Collection[str], removed: Collection[str]) -> None:
        """Lets aliases lead to an entity, or no longer, that will be `put` with that change later."""
        for alias in added:
            self._by_name[fold(alias)].add(entity.uuid)
        for key in set(map(fold, removed)) - {entity.name_key}:
            self._by_name[key].discard(entity.uuid)

    def _uuids_named(self, name: str) -> Collection[str]:
        key = fold(name)
        return self._by_name.get(key) or next(filter(None, map(self._by_name.get, spellings(key)[1:])), ())

    def _index(self, entity: Entity) -> None:
        self._by_name[entity.name_key].add(entity.uuid)
        for alias in entity.aliases:
            self._by_name[fold(alias)].add(entity.uuid)
        self._index_ids(entity)

    def _index_ids(self, entity: Entity) -> None:
        for external_id in (entity.external_id, *entity.other_ids):
            if external_id is not None:
                self._by_external_id[external_id] = entity.uuid


async def entities_named(draft: Draft, keys: set[str]) -> list[Entity]:
    """Gives every entity that has one of the folded names or aliases, and perhaps some others."""
    keys = {spelling for key in keys for spelling in spellings(key)}
    await draft.index_staged(Entity, having((draft.group_id,), Facet.ALIASED, ("",)))
    if unread := keys.difference(draft.namesakes):
        stored = await _read_named(draft, unread)
        draft.namesakes.update(dict.fromkeys(unread, ()))
        for entity in stored:
            for key in {entity.name_key, *map(fold, entity.aliases)} & unread:
                draft.namesakes[key] += (entity.uuid,)
    found = [draft.peek(Entity, uuid) for uuid in dict.fromkeys(uuid for key in keys for uuid in draft.namesakes[key])]
    if draft.has_staged(Entity):
        found += draft.staged_matching(Entity, In("name_key", keys))
        if any(draft.staged_matching(Entity, having((draft.group_id,), Facet.ALIASED, ("",)))):
            found += draft.staged_matching(Entity, having((draft.group_id,), Facet.NAME, keys))
    return list(filter(None, found))


async def _read_named(draft: Draft, keys: set[str]) -> list[Entity]:
    group = (draft.group_id,)
    if draft.aliased is None and len(keys) >= _MANY_NAMES:
        # A name costs a quarter as much by column as by token, but the column has no aliases. Usually few have any.
        has_aliases = having(group, Facet.ALIASED, ("",))
        aliased = await draft.read(Select(Entity, group, (has_aliases,), limit=len(keys) // 2))
        draft.aliased = aliased if len(aliased) < len(keys) // 2 else None
    if draft.aliased is not None:
        return draft.aliased + await draft.read(Select(Entity, group, (In("name_key", keys),)))
    return await draft.read(Select(Entity, group, (having(group, Facet.NAME, keys),)))
