"""Pages through the records at the other end of a node's links, reading little more than each page."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Generic, Literal

from memory.read.paging import DEFAULT_ORDER, Listing, Order, OrderField, Page
from memory.read.reader import Reader
from store.query import Compare, Condition, In, R_co, RowIn, Scalar, Select
from store.records import Link, LinkType, Record

# The orders in which a store can walk a group's episodes by an index.
_BY_TIME = (OrderField.VALID_AT, OrderField.CREATED_AT)


@dataclass(frozen=True, slots=True)
class Linked(Generic[R_co]):
    """The records of one kind that have a link of this type with `node`, which is that `end` of it."""

    reader: Reader
    node: Record
    end: Literal["source", "target"]
    link_type: LinkType
    kind: type[R_co]
    order: Order = DEFAULT_ORDER
    # What the records must meet besides.
    where: tuple[Condition, ...] = ()

    def __post_init__(self) -> None:
        # An order that the kind lacks is refused even if the list is only counted.
        self.order.columns(self.kind)

    async def page(self, first: int, after: str | None) -> Page[R_co]:
        start = None if after is None else await self._among(()).start(after)
        size = first + 1
        while True:
            uuids, is_all = await self._candidates(start, size)
            page = await self._among(uuids).page(first, after)
            if is_all or page.has_next:
                return page
            size *= 4

    async def count(self) -> int:
        return await self._among(await self._all()).count()

    async def _candidates(self, start: tuple[Scalar, ...] | None, size: int) -> tuple[Sequence[str], bool]:
        """Gives uuids that include the next few of the list, and tells whether they include all the rest."""
        if self.order.field is OrderField.UUID:
            in_order = replace(self._links, order=(self._other_end,), descending=self.order.descending, after=start)
            uuids = await self._others(replace(in_order, limit=size))
            return uuids, len(uuids) < size
        if self.order.field not in _BY_TIME:
            return await self._all(), True
        # Links do not know the time. Few of them are quickly read whole, and many are quickly met among the episodes.
        if len(uuids := await self._others(replace(self._links, limit=4 * size))) < 4 * size:
            return uuids, True
        columns = self.order.columns(self.kind)
        walk = Select(self.kind, (self.node.group_id,), (), columns, self.order.descending, start, 4 * size)
        met = await self.reader.store.project(walk, ("uuid",))
        rows = [(self.node.uuid, self.link_type, uuid) for (uuid,) in met]
        linked = replace(self._links, where=(RowIn((self.end, "type", self._other_end), rows),))
        return await self._others(linked), len(met) < 4 * size

    @property
    def _other_end(self) -> str:
        return "target" if self.end == "source" else "source"

    @property
    def _links(self) -> Select[Link]:
        where = Compare(self.end, "=", self.node.uuid), Compare("type", "=", self.link_type)
        return Select(Link, (self.node.group_id,), where)

    async def _others(self, links: Select[Link]) -> list[str]:
        return [getattr(link, self._other_end) for link in await self.reader.select(links)]

    async def _all(self) -> list[str]:
        return await self._others(self._links)

    def _among(self, uuids: Sequence[str]) -> Listing[R_co]:
        query = Select(self.kind, (self.node.group_id,), (In("uuid", uuids), *self.where))
        return Listing(self.reader, query, self.order)
