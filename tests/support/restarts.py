"""Memories that share a folder of saved views, as the processes of one machine do. Even tiny views are saved."""

from collections import Counter

import pytest

from memory.core import Memory
from memory.paths.adjacency import Adjacency
from memory.search import index
from memory.search.name_index import NameIndex
from memory.views import cache
from memory.views.folder import IndexFolder
from tests.support.api import Api
from tests.support.embedder import embedded, serving
from tests.support.handbook import PAGES, store_document
from tests.support.scribe import Scribe, triple

KINDS = {"FactIndex", "EntityIndex", "EpisodeIndex", "NameIndex", "Adjacency"}
_EVERYTHING = """query($g: String!, $q: String!) {
  search(input: {groupIds: [$g], query: $q, first: 100}) {
    edges { score node { uuid } } entities { score node { uuid } } episodes { score node { uuid } via { uuid } }
    passages { score text }
  }
  searchEntities(groupIds: [$g], query: $q, first: 100) { score node { uuid } }
  among: searchEntities(groupIds: [$g], query: $q, first: 100, filter: {nameContains: "a"}) { score node { uuid } }
  traverse(groupId: $g, start: {name: "Ines Valk"}, path: {maxHops: 2, direction: BOTH}, first: 100) {
    paths { score nodes { uuid } edges { uuid } }
  }
}"""


class Machine:
    def __init__(self, store, options, root):
        self.store, self.options, self.root = store, options, root
        # How often each kind of view was read in full from the store.
        self.builds = Counter()

    def start(self, store=None, options=None, root=None, budget_bytes=2**30):
        """A new process. It does no background work."""
        folder = IndexFolder(root or self.root, "store", budget_bytes)
        return Api(Memory(store or self.store, options or self.options, index_folder=folder))

    async def warmed(self, group="g", **more):
        """A process that has built or restored every view, and saved it."""
        api = self.start(**more)
        await answers(api, group=group)
        await api.memory.saver.save_due()
        self.builds.clear()
        return api

    async def assert_right(self, api, query="Ines Valk harbour leave"):
        """The process answers as one does that has no files. That one's builds are not counted."""
        found, builds = await answers(api, query), self.builds.copy()
        plain = Api(Memory(api.memory.store, api.memory.options))
        assert _rounded(found) == _rounded(await answers(plain, query))
        self.builds.subtract(self.builds - builds)
        self.builds += Counter()

    def files(self):
        return sorted(self.root.glob("*/*"))

    def kinds(self):
        return {file.suffix[1:] for file in self.files()}

    def file(self, kind):
        (file,) = self.root.glob(f"*/*.{kind}")
        return file

    def saved_bytes(self):
        return b"".join(file.read_bytes() for file in self.files())


async def answers(api, query="Ines Valk harbour leave", group="g"):
    await api.memory.embeddings.require_model()
    return await api(_EVERYTHING, g=group, q=query)


def _rounded(reply):
    """Hits with equal scores may come in any order."""
    if isinstance(reply, list):
        return sorted(map(_rounded, reply), key=repr)
    if isinstance(reply, dict):
        return {key: _rounded(value) for key, value in reply.items()}
    return round(reply, 4) if isinstance(reply, float) else reply


async def fill(api, group="g"):
    """Facts, a chat, titled notes with mentions, and a document, all with vectors."""
    scribe = Scribe(api.memory, group)
    await api.memory.embeddings.require_model()
    await scribe.note(
        "It was directed by Ines Valk.", "2024-01-01", triple("Salt Harbour|directed_by|Ines Valk"), name="Salt Harbour"
    )
    await scribe.note("She grew up in Tartu.", "2024-01-02", triple("Ines Valk|grew_up_in|Tartu"), name="Ines Valk")
    for day, said in enumerate(("Did you see the harbour?", "Yes, on my leave.", "Was Ines there?"), 3):
        await scribe.note(said, f"2024-01-0{day}", saga="chat", speaker=("Tam", "Odile")[day % 2])
    await store_document(api.memory, PAGES[0], PAGES[3], group_id=group)
    await all_embedded(api, group)
    return scribe


async def all_embedded(api, group="g"):
    if await api.memory.embedding_backlog.pending_count(group):
        async with Memory(api.memory.store, api.memory.options).working():
            await embedded(api.memory, group)


@pytest.fixture
def endpoint():
    with serving() as served:
        yield served


@pytest.fixture
def machine(store, endpoint, tmp_path, monkeypatch):
    made = Machine(store, endpoint.options(), tmp_path / "indexes")
    monkeypatch.setattr(cache, "FEWEST_RECORDS_SAVED", 1)
    monkeypatch.setattr(index, "_FEWEST_SKETCHED", 2)

    def counted(read_all):
        async def read(view, *arguments):
            made.builds[type(view).__name__] += 1
            await read_all(view, *arguments)

        return read

    for kind in (index.SearchIndex, NameIndex, Adjacency):
        monkeypatch.setattr(kind, "_read_all", counted(kind._read_all))
    return made
