"""One store, with the parts that work on it. The functions of each topic take it as their first argument."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from memory.common.times import Clock
from memory.embedding.service import Embeddings
from memory.options import Options
from memory.read.reader import Reader
from memory.views import Views
from memory.write.notifier import Feed
from memory.write.writer import Writer
from store.protocol import GraphStore


class Memory:
    def __init__(self, store: GraphStore, options: Options | None = None, clock: Clock | None = None) -> None:
        # The loops call every other topic, and each of those imports this class.
        from memory.loops.service import Loops

        self.store = store
        self.options = options or Options()
        self.limits = self.options.limits
        self.clock = clock or Clock()
        self.feed = Feed(store)
        self.views = Views(store, self.options.cache_mb * 2**20)
        self.writer = Writer(store, self.limits, self.clock, self.feed)
        self.embeddings = Embeddings(self)
        self.loops = Loops(self)

    def reader(self, granted: Collection[str] | None = None) -> Reader:
        return Reader(self.store, granted)

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        """Runs the background work, for as long as a server is up."""
        workers = [self.feed.run(), self.embeddings.run(), self.loops.run()]
        tasks = [asyncio.create_task(worker) for worker in workers]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
