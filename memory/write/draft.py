"""A write in the making: what it has read of one group, and what it will change."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace as with_fields
from itertools import islice
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from memory.common.concurrency import INLINE_RECORDS
from memory.common.indexing import tokens_of
from memory.common.limits import Limits
from memory.common.names import nearby_uuids
from memory.common.values import is_stand_in
from memory.write.conditions import matcher
from memory.write.staged_index import StagedByEnd, StagedIndex, as_lookup, lookup_for
from store.bookkeeping import Group
from store.instants import Instant
from store.kinds import ADDRESSED_KINDS
from store.protocol import GraphStore
from store.query import Condition, In, R, Select
from store.records import Entity, Record


class Draft:
    """The staged changes of one write. Its reads see them.

    To change a stored record, read it through the draft first: any other record that is `put` counts as new.
    """

    def __init__(self, store: GraphStore, limits: Limits, group: Group, now: Instant, actor: str | None) -> None:
        self.store = store
        self.limits = limits
        # Replace it to change the group's own state.
        self.group = group
        self.group_id = group.group_id
        # The recorded time of everything in this write.
        self.now = now
        self.actor = actor
        self.erases_group = False
        # The commit's version must pass this, which an erased group of the same id may have had.
        self.past_versions = 0
        self.found_leftovers = group.leftovers
        self.fresh_uuids = nearby_uuids()
        # Vectors that came with the write, by kind and uuid. None queues the record to be embedded again.
        self.vectors: dict[tuple[type[Record], str], bytes | None] = {}
        # What this write has learned, and need not ask again: the stored entities that have each folded name or alias,
        # all those that have aliases if they are few, and the vectors of new names.
        self.namesakes: dict[str, tuple[str, ...]] = {}
        self.aliased: list[Entity] | None = None
        self.name_vectors: dict[str, bytes] = {}
        self._stored: defaultdict[type[Record], dict[str, Any]] = defaultdict(dict)
        self._staged: defaultdict[type[Record], dict[str, Any]] = defaultdict(dict)
        self._indexes: defaultdict[type[Record], dict[Hashable, StagedIndex]] = defaultdict(dict)
        # A large write often asks only once, so a look-up gets its index the second time.
        self._scanned: set[tuple[type[Record], Hashable]] = set()

    async def get(self, kind: type[R], uuids: Iterable[str]) -> dict[str, R]:
        """Gives the records that exist in this group, by uuid."""
        wanted = list(uuids)
        stored, staged = self._stored[kind], self._staged[kind]
        if unread := {uuid for uuid in wanted if uuid not in stored and uuid not in staged}:
            await self.read(Select(kind, (self.group_id,), (In("uuid", unread),)))
        return {uuid: record for uuid in wanted if (record := self.peek(kind, uuid))}

    async def select(self, kind: type[R], *where: Condition) -> list[R]:
        return await self.query(Select(kind, (self.group_id,), where))

    async def query(self, query: Select[R]) -> list[R]:
        return (await self.query_all([query]))[0]

    async def query_all(self, queries: Sequence[Select[R]]) -> list[list[R]]:
        """Answers each of the queries, as a rule with one call to the store."""
        answers = await self.store.select(queries) if queries else []
        return [await self._with_staged(query, read) for query, read in zip(queries, answers, strict=True)]

    async def _with_staged(self, query: Select[R], read: list[R]) -> list[R]:
        stored, staged, limit = self._stored[query.kind], self._staged[query.kind], query.limit
        read = [stored.setdefault(record.uuid, record) for record in read]
        found = [record for record in read if record.uuid not in staged]
        # Each staged record may have pushed a stored one out of the result.
        while query.limit and len(found) < query.limit and len(read) == limit:
            read = await self.read(with_fields(query, limit=(limit := 4 * len(read))))
            found = [record for record in read if record.uuid not in staged]
        if query.order or len(found) != query.limit:
            found += islice(self.staged_matching(query.kind, *query.where), None if query.order else query.limit)
        if query.order:
            found.sort(key=attrgetter(*query.order), reverse=query.descending)
        return found[: query.limit]

    async def uuids_in_use(self, uuids: Collection[str]) -> set[str]:
        """Gives those of the uuids that a record of any kind has, in any group."""
        if not uuids:
            return set()
        found = await self.store.select([Select(kind, None, (In("uuid", uuids),)) for kind in ADDRESSED_KINDS])
        in_use = {record.uuid for records in found for record in records} | set(filter(is_stand_in, uuids))
        return in_use | {uuid for kind in ADDRESSED_KINDS for uuid in uuids if self._staged[kind].get(uuid)}

    def peek(self, kind: type[R], uuid: str) -> R | None:
        """Gives a record that was read or put before, as it now stands. It does not ask the store."""
        staged = self._staged[kind]
        record: R | None = staged[uuid] if uuid in staged else self._stored[kind].get(uuid)
        return record

    def loaded(self, kind: type[R], uuid: str) -> R:
        """Like `peek`, for a record that is known to be in the draft."""
        record: R | None = self._staged[kind].get(uuid) or self.peek(kind, uuid)
        assert record, f"{kind.__name__} {uuid} was not read"
        return record

    def stored(self, kind: type[R], uuid: str) -> R | None:
        """Gives a record that was read, as it was before this write."""
        return self._stored[kind].get(uuid)

    def put(self, record: R) -> R:
        self._staged[type(record)][record.uuid] = record
        for index in self._indexes[type(record)].values():
            index.unindexed.append(record)
        return record

    def remove(self, record: Record) -> None:
        self._staged[type(record)][record.uuid] = None

    def staged(self, kind: type[R]) -> list[R]:
        return list(filter(None, self._staged[kind].values()))

    def has_staged(self, kind: type[Record]) -> bool:
        return bool(self._staged[kind])

    def staged_matching(self, kind: type[R], *where: Condition) -> Iterator[R]:
        """Yields the staged records that meet the conditions, of which the first should be the most selective."""
        staged, indexes = self._staged[kind], self._indexes[kind]
        if not staged:
            return iter(())
        candidates: Iterable[Any] = staged.values()
        if lookup := lookup_for(where, self.tokens_of):
            if lookup.key_of and len(staged) > INLINE_RECORDS and (kind, lookup.name) not in self._scanned:
                self._scanned.add((kind, lookup.name))
                return filter(matcher(where), lookup.scan(list(filter(None, candidates))))
            if lookup.name not in indexes:
                index = StagedIndex if lookup.ending_from is None else StagedByEnd
                indexes[lookup.name] = index(list(filter(None, candidates)))
            candidates = map(staged.get, indexes[lookup.name].find(lookup))
        return filter(matcher(where), filter(None, candidates))

    def tokens_of(self, record: Record) -> str:
        return tokens_of(record)

    async def index_staged(self, kind: type[Record], condition: Condition) -> None:
        """Spares the next `staged_matching` with such a condition a long stretch on the event loop."""
        if lookup := as_lookup(condition, self.tokens_of):
            if lookup.name not in (indexes := self._indexes[kind]):
                indexes[lookup.name] = StagedIndex(list(filter(None, self._staged[kind].values())))
            await indexes[lookup.name].catch_up(lookup)

    def changes(self) -> Iterator[tuple[Record | None, Record | None]]:
        """Yields each touched record as it was before and is now. None means that it did not or does not exist."""
        for kind, staged in self._staged.items():
            stored = self._stored[kind]
            for uuid, record in staged.items():
                yield stored.get(uuid), record

    def savepoint(self) -> Callable[[], None]:
        """Gives a function that takes back every change that is staged from now on."""
        group, vectors, staged = self.group, dict(self.vectors), {kind: dict(own) for kind, own in self._staged.items()}

        def roll_back() -> None:
            self.group, self.vectors, self._staged = group, vectors, defaultdict(dict, staged)
            self._indexes.clear()

        return roll_back

    def next_arrivals(self, count: int) -> range:
        """Takes the next numbers of the group's arrival order, for this write's episodes or facts."""
        first = self.group.arrivals + 1
        self.group = replace(self.group, arrivals=self.group.arrivals + count)
        return range(first, first + count)

    async def read(self, query: Select[R]) -> list[R]:
        """Gives records as they were before this write."""
        (records,) = await self.store.select([query])
        stored = self._stored[query.kind]
        return [stored.setdefault(record.uuid, record) for record in records]
