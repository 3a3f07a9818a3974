"""Stored vectors, read for a whole page at once."""

from collections.abc import Sequence

from strawberry.dataloader import DataLoader

from memory.embedding.vectors import stored_vectors
from store.protocol import GraphStore
from store.records import Record

VectorKey = tuple[type[Record], str]
VectorLoader = DataLoader[VectorKey, list[float] | None]


def vector_loader(store: GraphStore) -> VectorLoader:
    async def load(keys: Sequence[VectorKey]) -> list[list[float] | None]:
        found = {
            kind: await stored_vectors(store, kind, {uuid for other, uuid in keys if other is kind})
            for kind in {kind for kind, _ in keys}
        }
        return [found[kind][uuid].tolist() if uuid in found[kind] else None for kind, uuid in keys]

    # A cache would go stale between serial mutations, and between a subscription's events.
    return DataLoader(load, cache=False)
