"""Loads the embedding model, retries it with backoff when it fails, and embeds small writes before they commit."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from itertools import islice

import numpy as np
from msgspec.structs import replace

from memory.common.concurrency import run_in_thread_if_large
from memory.common.errors import Conflict, ModelUnavailable, Unsupported, quoted
from memory.common.indexing import embedded_text
from memory.common.postponing import fetched
from memory.embedding.loading import failure_reason, open_encoder
from memory.embedding.model import Busy, Encoder, Model, TextRefused
from memory.embedding.passages import is_document
from memory.embedding.texts import texts_to_embed
from memory.embedding.vectors import DOCUMENT_MARK, Floats, checked_vector, packed
from memory.options import EmbeddingOptions
from memory.write.changesets import Plan
from memory.write.draft import Draft
from memory.write.writer import Writer
from store.bookkeeping import Group
from store.records import Entity, Episode, Record

logger = logging.getLogger("everwas.embedding")

# A write with more than this to embed leaves its records to the backlog.
MAX_INLINE_RECORDS = 128
MAX_INLINE_CHARS = 20_000
# This many names or facts are embedded in batches, which is several times as fast.
_BULK_RECORDS = 16
_SPLIT_RECORDS = 4
# How long a request waits for vectors that it can do without, and for a download that it cannot.
WAIT_SECONDS = 10
DOWNLOAD_WAIT_SECONDS = 30
FIRST_RETRY_SECONDS = 1.0
_MAX_RETRY_SECONDS = 60.0
_MAX_RETRY_AFTER_SECONDS = 3600.0


class Embeddings:
    def __init__(self, options: EmbeddingOptions, writer: Writer) -> None:
        self._options = options
        self.name = self._options.model_name
        self.is_off = self._options.is_off
        self.is_remote = bool(options.embedder_url) and not self.is_off
        # Why there are no vectors just now; None when all is well, or they are turned off.
        self.problem: str | None = None
        self._encoder: Encoder | None = None
        self._loaded: Model | None = None
        self._loading: asyncio.Task[None] | None = None
        self._wait_until = 0.0
        self._worker_running = False
        self._retry_seconds = FIRST_RETRY_SECONDS
        self._retry_at = 0.0
        self._busy_until = 0.0
        writer.before_commit.append(self._before_commit)
        writer.embed_last.append(self._embed_last)

    @property
    def model(self) -> str | None:
        """The model's name, or None while vectors are off or the model cannot be loaded."""
        return None if self.is_off or (self.problem and not self._loaded) else self.name

    def fits(self, group: Group) -> bool:
        """Whether vectors are on, and the group has either no vectors or this model's."""
        return not self.is_off and group.embedding_model in (None, self.name)

    def require_fit(self, group: Group | None = None) -> None:
        if self.is_off:
            raise Unsupported("Vectors are turned off on this server. Set EVERWAS_EMBEDDER to a model to use them.")
        if group and not self.fits(group):
            raise Conflict(self.mismatch(group))

    def mismatch(self, group: Group) -> str:
        return (
            f"The group {quoted(group.group_id)} has vectors from {quoted(group.embedding_model)}, and this server "
            f"uses {quoted(self.name)}, so it is searched by keyword alone. "
            "Run generateEmbeddings with replace: true, or go back to that model."
        )

    async def available(self) -> Model | None:
        """Returns the model, or None if it is off, still loading, or backing off after a failure.

        It waits only in the first seconds of the first load: long enough for a model on disk, or a quick download.
        """
        if self.is_off or time.monotonic() < self._retry_at:
            return None
        if not self._loaded:
            await asyncio.wait([self._begin_loading()], timeout=max(self._wait_until - time.monotonic(), 0))
        return self._loaded

    async def require_model(self) -> Model:
        """Returns the model, waiting a while for it to load. Raises if it is off or unavailable."""
        self.require_fit()
        if not self._loaded and time.monotonic() >= self._retry_at:
            await asyncio.wait([self._begin_loading()], timeout=DOWNLOAD_WAIT_SECONDS)
        if not self._loaded:
            raise self.unavailable()
        return self._loaded

    def unavailable(self) -> ModelUnavailable:
        problem = self.problem or f"The embedding model {quoted(self.name)} gave no vector for this text."
        return ModelUnavailable(f"{problem} Try again later, or search by keyword.")

    async def embed(
        self,
        texts: Sequence[str],
        query: bool = False,
        timeout_seconds: float | None = WAIT_SECONDS,
        batched: bool = False,
    ) -> Floats | None:
        """Returns a unit vector for each text, or None if vectors are off, or the model fails or refuses a text."""
        if time.monotonic() < self._retry_at:
            return None
        if not self.is_remote or not texts:
            return await self._embed(texts, query, timeout_seconds, batched)

        async def fetch() -> dict[str, Floats]:
            vectors = await self._embed(texts, query, timeout_seconds, batched)
            return {} if vectors is None else dict(zip(texts, vectors, strict=True))

        found = await fetched(fetch)
        return np.array([found[text] for text in texts]) if found.keys() >= set(texts) else None

    async def _embed(
        self, texts: Sequence[str], query: bool, timeout_seconds: float | None, batched: bool
    ) -> Floats | None:
        if not (model := await self.available()):
            return None
        try:
            async with asyncio.timeout(timeout_seconds):
                vectors = await model.embed(texts, query, batched)
        except TextRefused:
            self._record_success()
            return None
        except Exception as error:
            self._record_failure("failed", error)
            return None
        self._record_success()
        return vectors

    async def vectors_of(
        self, records: Sequence[Record], timeout_seconds: float | None, batched: bool | None = None
    ) -> list[bytes] | None:
        texts = await run_in_thread_if_large(_total_chars(records) // 1000, lambda: list(map(texts_to_embed, records)))
        batched = _is_bulk(records) if batched is None else batched
        vectors = await self.embed([text for parts in texts for text in parts], False, timeout_seconds, batched)
        if vectors is None:
            return None
        rows = iter(vectors)
        marks = (DOCUMENT_MARK if isinstance(record, Episode) and is_document(record) else b"" for record in records)
        return [mark + b"".join(map(packed, islice(rows, len(own)))) for mark, own in zip(marks, texts, strict=True)]

    async def vectors_soon(self, records: Sequence[Record]) -> list[bytes] | None:
        """For callers who wait. A local model takes half of a larger job on a second thread."""
        batched = _is_bulk(records)
        if self.is_remote or len(records) < _SPLIT_RECORDS:
            return await self.vectors_of(records, WAIT_SECONDS)
        even, odd = await asyncio.gather(*(self.vectors_of(records[n::2], WAIT_SECONDS, batched) for n in (0, 1)))
        return [(odd if n % 2 else even)[n // 2] for n in range(len(records))] if even and odd else None

    def can_embed_later(self, group: Group, records: Sequence[Record]) -> bool:
        """Whether a write would embed the records itself, and their vectors would change nothing else in the group."""
        return self._would_embed(group, records) and bool(group.embedding_model) and not self.is_remote

    def _would_embed(self, group: Group, records: Sequence[Record]) -> bool:
        return self._worker_running and bool(records) and self.fits(group) and _is_small(records)

    async def vector_packer(self) -> Callable[[Sequence[float]], bytes]:
        """Returns a function that checks a caller's own vector, and packs it for `Triple.vector`."""
        dimensions = (await self.require_model()).dimensions
        return lambda values: packed(checked_vector("factEmbedding", values, dimensions))

    @asynccontextmanager
    async def kept_loaded(self) -> AsyncIterator[None]:
        """Enters once the model has loaded, however many retries that takes, and closes the model afterwards."""
        self._worker_running = True
        try:
            while not self._loaded:
                await asyncio.sleep(self._retry_at - time.monotonic())
                await self._begin_loading()
            yield
        finally:
            self._worker_running = False
            if self._loading:
                self._loading.cancel()
            encoder, self._encoder, self._loaded = self._encoder, None, None
            if encoder:
                await encoder.close()

    async def _before_commit(self, plan: Plan) -> None:
        draft, records = plan.draft, []
        for record in plan.unembedded:
            if isinstance(record, Entity) and record.name in draft.name_vectors:
                draft.vectors[Entity, record.uuid] = draft.name_vectors[record.name]
            else:
                records.append(record)
        if self.can_embed_later(draft.group, records):
            plan.embedded_last = records
        elif self._would_embed(draft.group, records):
            await self._add_vectors([(draft, record) for record in records])
        if any(draft.vectors.values()):
            self._record_model(draft)

    async def _embed_last(self, plans: Sequence[Plan]) -> None:
        if wanted := [(plan.draft, record) for plan in plans for record in plan.embedded_last]:
            await self._add_vectors(wanted)

    async def _add_vectors(self, wanted: Sequence[tuple[Draft, Record]]) -> None:
        if vectors := await self.vectors_soon([record for _, record in wanted]):
            for (draft, record), vector in zip(wanted, vectors, strict=True):
                draft.vectors[type(record), record.uuid] = vector

    def _record_model(self, draft: Draft) -> None:
        self.require_fit(draft.group)
        draft.group = replace(draft.group, embedding_model=self.name)

    def _begin_loading(self) -> asyncio.Task[None]:
        if self._loading is None or self._loading.done():
            self._wait_until = 0 if self.problem else time.monotonic() + WAIT_SECONDS
            self._loading = asyncio.create_task(self._load())
        return self._loading

    async def _load(self) -> None:
        try:
            self._encoder = self._encoder or await open_encoder(self._options, self._announce_download)
            self._loaded = await Model.calibrate(self._encoder, self._options)
        except Exception as error:
            self._record_failure("cannot be loaded", error)
        else:
            self._record_success()

    def _announce_download(self) -> None:
        if not self.problem:
            self.problem = f"The embedding model {quoted(self.name)} is being downloaded."
            logger.info("%s Until then, search is by keyword.", self.problem)

    def _record_failure(self, how: str, error: Exception) -> None:
        problem = f"The embedding model {quoted(self.name)} {how}: {failure_reason(error)}."
        if problem != self.problem:
            is_unexplained = self.is_remote and not isinstance(error, Busy)
            fix = " Check EVERWAS_EMBEDDER_URL, and whether EVERWAS_EMBEDDER_KEY has expired." if is_unexplained else ""
            logger.warning("%s Search is by keyword, and embeddings stay pending, until a retry works.%s", problem, fix)
        self.problem = problem
        # Requests that fail together double the backoff only once.
        if (now := time.monotonic()) >= self._retry_at:
            self._retry_at = now + self._retry_seconds
            self._retry_seconds = min(self._retry_seconds * 2, _MAX_RETRY_SECONDS)
        if isinstance(error, Busy):
            self._busy_until = max(self._busy_until, now + min(error.seconds, _MAX_RETRY_AFTER_SECONDS))
            self._retry_at = max(self._retry_at, self._busy_until)

    def _record_success(self) -> None:
        if time.monotonic() < self._busy_until:
            # A request that was already under way does not lift the pause that the endpoint asked for.
            return
        if self.problem:
            logger.info("The embedding model %s is ready.", quoted(self.name))
        self.problem, self._retry_at, self._retry_seconds = None, 0.0, FIRST_RETRY_SECONDS


def _total_chars(records: Sequence[Record]) -> int:
    return sum(len(embedded_text(record) or "") for record in records)


def _is_bulk(records: Sequence[Record]) -> bool:
    return len(records) >= _BULK_RECORDS and not any(isinstance(record, Episode) for record in records)


def _is_small(records: Sequence[Record]) -> bool:
    return len(records) <= MAX_INLINE_RECORDS and _total_chars(records) <= MAX_INLINE_CHARS
