"""Times DataMind's NetworkX store in its own environment. Each line in is a call, and each line out its result."""

import asyncio
import json
import sys
import time
from pathlib import Path
from typing import Any

from datamind.capabilities.graph.providers.networkx_store import NetworkXGraphStore
from datamind.core.protocols import GraphTriple


class Calls:
    async def load(self, triples: str, target: str) -> int:
        self.store = NetworkXGraphStore(persist_path=target, autoload=False)
        lines = (await asyncio.to_thread(Path(triples).read_text)).splitlines()
        await self.upsert([json.loads(line) for line in lines])
        return self.store.stats()["edges"]

    async def upsert(self, rows: list[dict[str, Any]]) -> None:
        await self.store.upsert_triples([GraphTriple(**row) for row in rows])
        await self.store.persist()

    async def search(self, query: str) -> list[str]:
        return [entity.label for entity in await self.store.search_entities(query)]

    async def best_paths(self, start: str) -> list[float]:
        return [path.score for path in (await self.store.traverse(start, max_hops=3, max_results=sys.maxsize))[:20]]


if __name__ == "__main__":
    calls = Calls()
    with asyncio.Runner() as runner:
        for line in sys.stdin:
            name, *arguments = json.loads(line)
            started = time.perf_counter()
            result = runner.run(getattr(calls, name)(*arguments))
            print(json.dumps([(time.perf_counter() - started) * 1000, result]), flush=True)
