"""`Memory`: one store, with the parts that read, write, index and embed it."""

from collections.abc import Collection
from contextlib import AbstractAsyncContextManager

from memory.common.concurrency import in_background, share_threads
from memory.common.times import Clock
from memory.edit.erase.sweeping import sweep
from memory.embedding.backlog import Backlog
from memory.embedding.service import Embeddings
from memory.options import Options
from memory.read.reader import Reader
from memory.views import Views
from memory.views.erasing import ErasingStore
from memory.views.folder import IndexFolder
from memory.views.restoring import Restorer
from memory.views.saving import Saver
from memory.write.finishing import Finisher
from memory.write.notifier import ChangeNotifier
from memory.write.writer import Writer
from store.protocol import GraphStore


class Memory:
    """Search, paths, the loops and files are built on it, and it knows none of them."""

    def __init__(
        self,
        store: GraphStore,
        options: Options | None = None,
        clock: Clock | None = None,
        index_folder: IndexFolder | None = None,
    ) -> None:
        self.store = store
        self.options = options or Options()
        self.limits = self.options.limits
        self.clock = clock or Clock()
        self.notifier = ChangeNotifier(store)
        folder = index_folder or IndexFolder()
        restorer = Restorer(store, folder)
        self.views = Views(store, self.options.cache_mb * 2**20, restorer)
        self.saver = Saver(store, folder, self.views, restorer)
        self.writer = Writer(ErasingStore(store, self.saver), self.limits, self.clock, self.notifier, sweep)
        self._finisher = Finisher(self.writer)
        self.embeddings = Embeddings(self.options.embedding, self.writer)
        self.embedding_backlog = Backlog(self.embeddings, store, self.writer)

    def reader(self, granted: Collection[str] | None = None) -> Reader:
        return Reader(self.store, granted)

    def working(self) -> AbstractAsyncContextManager[None]:
        """Inside the block, others' commits are noticed, vectors filled in, views saved and erasures finished."""
        share_threads()
        return in_background(self.notifier.run(), self.embedding_backlog.run(), self.saver.run(), self._finisher.run())
