"""The names of the relations that a group's facts have."""

from typing import Self

from memory.changesets import NODE_TYPES
from memory.views import Touched
from store.bookkeeping import Group
from store.protocol import GraphStore
from store.query import In, Select
from store.records import Fact


class UsedRelations:
    """A view, so that an episode does not cost a scan of the group's facts."""

    def __init__(self, names: list[str]) -> None:
        # The commonest first, as of when it was loaded.
        self.names = names

    @classmethod
    async def load(cls, store: GraphStore, group: Group) -> Self:
        counts = await store.tally(Select(Fact, (group.group_id,)), "name")
        return cls(sorted(counts, key=lambda name: (-counts[name], name)))

    async def catch_up(self, store: GraphStore, group: Group, touched: Touched) -> None:
        if uuids := touched.changed.get(NODE_TYPES[Fact]):
            counts = await store.tally(Select(Fact, (group.group_id,), (In("uuid", uuids),)), "name")
            if sum(counts.values()) < len(uuids):
                # An erased fact may have been the last of its relation.
                self.names = (await self.load(store, group)).names
            else:
                self.names = [*self.names, *sorted(counts.keys() - set(self.names))]

    @property
    def size_bytes(self) -> int:
        return sum(len(name) + 64 for name in self.names)
