"""What /metrics reports. No label holds a group's id or anything else that a caller wrote."""

import asyncio
import os
from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import asdict
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from memory.core import Memory
from memory.loops.usage import ModelMeter
from store.jobs import Job, JobStatus, Usage
from store.kinds import EMBEDDED_KINDS
from store.protocol import StoreUnavailable
from store.query import Compare, In, Select

# prometheus_client reads it on import, and then keeps every value in a file there, for any worker to add up.
SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60)
_USAGE_SECONDS = 1.0


class Metrics:
    def __init__(self, memory: Memory, meter: ModelMeter) -> None:
        self._memory = memory
        self._meter = meter
        self._counted = Usage()
        self._registry = CollectorRegistry()
        own = None if SHARED_FOLDER in os.environ else self._registry
        if own is None:
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        self._requests = Counter("everwas_requests", "Requests that have ended.", ["route", "status"], registry=own)
        self._seconds = Histogram(
            "everwas_request_seconds", "How long they took.", ["route"], buckets=_BUCKETS, registry=own
        )
        self._errors = Counter("everwas_errors", "Requests with an error of this code.", ["code"], registry=own)
        self._calls = Counter("everwas_model_calls", "Calls of the language model.", registry=own)
        self._tokens = Counter("everwas_model_tokens", "Tokens of the language model.", ["kind"], registry=own)

        def gauge(name: str, description: str) -> Gauge:
            return Gauge(name, description, multiprocess_mode="mostrecent", registry=own)

        self._store_up = gauge("everwas_store_up", "1 if the store answered for this report.")
        self._queue_depth = gauge("everwas_queue_depth", "Ingest jobs that are queued or running.")
        self._failed_jobs = gauge("everwas_failed_jobs", "Ingest jobs that failed and were not retried.")
        self._pending = gauge("everwas_pending_embeddings", "Records that have no vector yet.")

    def count_request(self, route: str, status: str, seconds: float, codes: Iterable[str]) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)
        for code in codes:
            self._errors.labels(code).inc()

    async def report(self) -> bytes:
        self._count_usage()
        answered = False
        with suppress(StoreUnavailable):
            await self._read_store()
            answered = True
        self._store_up.set(answered)
        return await asyncio.to_thread(generate_latest, self._registry)

    async def run(self) -> None:
        """Keeps this process's use of the model current, since another may be the one that reports it."""
        while True:
            self._count_usage()
            await asyncio.sleep(_USAGE_SECONDS)

    def _count_usage(self) -> None:
        before, self._counted = asdict(self._counted), self._meter.usage
        added = {name: total - before[name] for name, total in asdict(self._counted).items()}
        self._calls.inc(added.pop("model_calls"))
        for name, tokens in added.items():
            self._tokens.labels(name.removesuffix("_tokens")).inc(tokens)

    async def _read_store(self) -> None:
        waiting, failed, *pending = await self._memory.store.count(
            [
                Select(Job, None, (In("status", (JobStatus.QUEUED, JobStatus.RUNNING)),)),
                Select(Job, None, (Compare("status", "=", JobStatus.FAILED),)),
                *(Select(kind, None, (Compare("embedded", "=", False),)) for kind in EMBEDDED_KINDS),
            ]
        )
        self._queue_depth.set(waiting)
        self._failed_jobs.set(failed)
        self._pending.set(0 if self._memory.embeddings.is_off else sum(pending))
