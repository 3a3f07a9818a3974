"""Embeds a request's episodes while their jobs run, so that its caller need not wait for one after the other."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from memory.common.errors import EverwasError
from memory.common.indexing import embedded_text
from memory.core import Memory
from memory.write.draft import Draft
from store.protocol import StoreUnavailable
from store.records import Episode


class EarlyVectors:
    """The episodes are stored as pending. So whatever goes wrong here, the backlog gives them their vectors."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._episodes: Sequence[Episode] = ()
        self._embedding: asyncio.Task[list[bytes] | None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def begin(self, draft: Draft, episodes: Sequence[Episode]) -> None:
        """Takes the episodes' embedding out of the write. A write that is drafted again calls it again."""
        self._stop()
        if self._memory.embeddings.can_embed_later(draft.group, episodes):
            self._episodes = episodes
            self._memory.embedding_backlog.taken.update(episode.uuid for episode in episodes)
            draft.vectors.update({(Episode, episode.uuid): None for episode in episodes})
            self._embedding = asyncio.create_task(self._memory.embeddings.vectors_soon(episodes))

    async def store(self) -> None:
        """Call it once the episodes are committed. As a rule it shares the commit of their jobs."""
        episodes = self._episodes
        if not (self._embedding and (vectors := await self._embedding)):
            return

        async def put(draft: Draft) -> None:
            if self._memory.embeddings.fits(draft.group):
                current = await draft.get(Episode, (episode.uuid for episode in episodes))
                for episode, vector in zip(episodes, vectors, strict=True):
                    if (stored := current.get(episode.uuid)) and embedded_text(stored) == embedded_text(episode):
                        draft.vectors[Episode, episode.uuid] = vector

        with suppress(EverwasError, StoreUnavailable):
            await self._memory.writer.write(episodes[0].group_id, None, put)

    def _stop(self) -> None:
        if self._embedding:
            self._embedding.cancel()
        self._memory.embedding_backlog.taken.difference_update(episode.uuid for episode in self._episodes)
        self._episodes, self._embedding = (), None
