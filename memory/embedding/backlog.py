"""Embeds pending records in the background. The store's `embedded` column is the only queue, so no work is lost."""

import asyncio
import logging
import random
import time
from collections import deque
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from memory.common.errors import EverwasError
from memory.common.indexing import embedded_text
from memory.embedding.service import Embeddings
from memory.read.reader import Reader
from memory.write.draft import Draft
from memory.write.writer import Writer
from store.bookkeeping import Group
from store.kinds import EMBEDDED_KINDS
from store.protocol import GraphStore, StoreUnavailable
from store.query import Compare, In, Select
from store.records import Record

logger = logging.getLogger("everwas.embedding")

POLL_SECONDS = 0.5
_PENDING = (Compare("embedded", "=", False),)
_BATCH_RECORDS = 64
_BATCH_CHARS = 20_000
# A batch is drawn at random from this many, so that processes which share a store seldom do the same work.
_SAMPLE_POOL = 2048
# A scan for pending records takes longer the more there are, so scans are spaced to take about this share of the time.
_SCAN_TIME_SHARE = 0.02
# A refusal may have been a passing fault, so the text is sent again after a pause that doubles.
FIRST_PAUSE_SECONDS = 2.0
_LONGEST_PAUSE_SECONDS = 3600.0


class _Pause(NamedTuple):
    seconds: float
    until: float


class Backlog:
    """Groups take turns, a batch at a time, so that a large import holds up no other group."""

    def __init__(self, embeddings: Embeddings, store: GraphStore, writer: Writer) -> None:
        self._embeddings = embeddings
        self._store = store
        self._reader = Reader(store)
        self._writer = writer
        self._turns: deque[tuple[str, type[Record]]] = deque()
        self._next_scan_at = 0.0
        self._batch_records = _BATCH_RECORDS
        self._warned_groups: set[str] = set()
        # The records whose text the model refused. They stay pending.
        self._refused: dict[str, _Pause] = {}
        # Pending records that a request of this process is embedding.
        self.taken: set[str] = set()

    async def pending_count(self, group_id: str) -> int:
        if self._embeddings.is_off:
            return 0
        return sum(await self._store.count([Select(kind, (group_id,), _PENDING) for kind in EMBEDDED_KINDS]))

    async def run(self) -> None:
        """Loads the model, and embeds pending records until it is cancelled."""
        if not self._embeddings.is_off:
            async with self._embeddings.kept_loaded():
                await self._work_forever()

    async def _work_forever(self) -> None:
        while True:
            try:
                if not await self._embed_next_batch():
                    await asyncio.sleep(POLL_SECONDS)
            except Exception as error:
                if not isinstance(error, StoreUnavailable | EverwasError):
                    logger.exception("Embedding pending records failed, and will be tried again.")
                await asyncio.sleep(POLL_SECONDS)

    async def _embed_next_batch(self) -> bool:
        """Embeds a batch for the group and kind whose turn it is. Returns False if there was nothing to do."""
        if not await self._embeddings.available():
            return False
        if (started := time.monotonic()) >= self._next_scan_at:
            await self._scan_for_pending()
            self._next_scan_at = started + max(POLL_SECONDS, min((time.monotonic() - started) / _SCAN_TIME_SHARE, 5))
        if not self._turns:
            return False
        turn = self._turns.popleft()
        if batch := await self._sample_batch(*turn):
            self._turns.append(turn)
            await self._embed_and_store(batch)
        return True

    async def _scan_for_pending(self) -> None:
        store, waiting = self._store, set(self._turns)
        # A record that is this long overdue has been deleted, or embedded by another process.
        overdue = time.monotonic() - _LONGEST_PAUSE_SECONDS
        self._refused = {uuid: pause for uuid, pause in self._refused.items() if pause.until > overdue}
        found = [(id_, k) for k in EMBEDDED_KINDS for id_ in await store.tally(Select(k, None, _PENDING), "group_id")]
        new = [turn for turn in found if turn not in waiting]
        groups = await self._reader.many(Group, list({group_id for group_id, _ in new}))
        fitting = {group.group_id for group in groups if self._check_model(group)}
        self._turns.extend(turn for turn in new if turn[0] in fitting)

    def _check_model(self, group: Group) -> bool:
        """Whether the group can take this model's vectors. Warns once for each group that cannot."""
        embeddings = self._embeddings
        if not embeddings.fits(group) and group.group_id not in self._warned_groups:
            self._warned_groups.add(group.group_id)
            logger.warning("%s", embeddings.mismatch(group))
        return embeddings.fits(group)

    async def _sample_batch(self, group_id: str, kind: type[Record]) -> list[Record]:
        reader = self._reader
        group = await reader.group(group_id)
        if not group or not self._embeddings.fits(group):
            return []
        pool = Select(kind, (group_id,), _PENDING, limit=_SAMPLE_POOL + len(self._refused))
        pending, now = [uuid for (uuid,) in await reader.store.project(pool, ("uuid",))], time.monotonic()
        pending = [uuid for uuid in pending if uuid not in self.taken]
        # A text that was refused goes last, and alone.
        uuids = [uuid for uuid in pending if uuid not in self._refused]
        uuids = uuids or [uuid for uuid in pending if self._refused[uuid].until <= now][:1]
        records = await reader.many(kind, random.sample(uuids, min(len(uuids), self._batch_records)))
        chars_before = accumulate((len(embedded_text(record) or "") for record in records), initial=0)
        return [record for record, chars in zip(records, chars_before, strict=False) if chars < _BATCH_CHARS]

    async def _embed_and_store(self, records: Sequence[Record]) -> None:
        embeddings, kind = self._embeddings, type(records[0])
        vectors = await embeddings.vectors_of(records, timeout_seconds=None)
        # After a failure, batches restart at one record, so that a text which the model refuses holds up no others.
        self._batch_records = min(self._batch_records * 2, _BATCH_RECORDS) if vectors else 1
        if not vectors:
            if len(records) == 1 and not embeddings.problem:
                self._put_off(records[0].uuid)
            return
        self._refused.pop(records[0].uuid, None)

        async def store_vectors(draft: Draft) -> None:
            if embeddings.fits(draft.group):
                # Meanwhile a text may have changed, or a vector come from a caller or from another process.
                waiting = await draft.select(kind, In("uuid", [record.uuid for record in records]), *_PENDING)
                texts = {record.uuid: embedded_text(record) for record in waiting}
                for record, vector in zip(records, vectors, strict=True):
                    if texts.get(record.uuid) == embedded_text(record):
                        draft.vectors[kind, record.uuid] = vector

        await self._writer.write(records[0].group_id, None, store_vectors)

    def _put_off(self, uuid: str) -> None:
        if last := self._refused.get(uuid):
            seconds = min(2 * last.seconds, _LONGEST_PAUSE_SECONDS)
        else:
            seconds = FIRST_PAUSE_SECONDS
            logger.warning("The embedding model refuses the text of %s, which stays pending for a later try.", uuid)
        self._refused[uuid] = _Pause(seconds, time.monotonic() + seconds)
