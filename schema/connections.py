"""Relay connections. A resolver returns `Paged`, and declares `graphql_type=Connection[SomeType]`."""

import asyncio
from typing import Any, Generic, NamedTuple, TypeVar

import strawberry
from strawberry import Parent

from memory.common.limits import check_first
from memory.read.paging import Page, Pages
from schema.fields import described

T = TypeVar("T")


class Paged:
    """One request for a page, which is read at most once however many fields show it."""

    def __init__(self, pages: Pages[Any], first: int, after: str | None) -> None:
        self._pages = pages
        self._first = check_first(first)
        self._after = after
        self._lock = asyncio.Lock()
        self._page: Page[Any] | None = None

    async def page(self) -> Page[Any]:
        async with self._lock:
            if self._page is None:
                self._page = await self._pages.page(self._first, self._after)
            return self._page

    async def count(self) -> int:
        if self._after is not None:
            # Only reading the page shows whether the cursor is good.
            await self.page()
        return await self._pages.count()


class Placed(NamedTuple):
    node: Any
    page: Page[Any]

    @property
    def cursor(self) -> str:
        return self.page.cursor(self.node)


@strawberry.type(description="Where a page lies in its list.")
class PageInfo:
    has_next: bool = described("More follows: pass `endCursor` as `after` to get it.", name="hasNextPage")
    has_previous: bool = described("The page was asked for with `after`.", name="hasPreviousPage")

    @strawberry.field(description="The cursor of the page's first record; null if it is empty.")
    @staticmethod
    def start_cursor(page: Parent[Page[Any]]) -> str | None:
        return page.cursor(page.items[0]) if page.items else None

    @strawberry.field(description="The cursor of the page's last record; null if it is empty.")
    @staticmethod
    def end_cursor(page: Parent[Page[Any]]) -> str | None:
        return page.cursor(page.items[-1]) if page.items else None


@strawberry.type(description="A record with its place in a list.")
class Item(Generic[T]):
    cursor: str = described("Pass it as `after` to go on from this record.")
    node: T = described("The record.")


@strawberry.type(description="A page of a list.")
class Connection(Generic[T]):
    @strawberry.field(description="The page's records, each with its cursor.")
    @staticmethod
    async def edges(paged: Parent[Paged]) -> list[Item[T]]:
        page = await paged.page()
        placed: list[Any] = [Placed(node, page) for node in page.items]
        return placed

    @strawberry.field(description="The page's records.")
    @staticmethod
    async def nodes(paged: Parent[Paged]) -> list[T]:
        return list((await paged.page()).items)

    @strawberry.field(graphql_type=PageInfo, description="Whether more follows, and how to get it.")
    @staticmethod
    async def page_info(paged: Parent[Paged]) -> object:
        return await paged.page()

    @strawberry.field(description="How many the whole list holds. It is counted only when you select it.")
    @staticmethod
    async def total_count(paged: Parent[Paged]) -> int:
        return await paged.count()
