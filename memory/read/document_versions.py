"""Finds the versions of documents, which are the episodes that share an external id, without reading their texts."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from store.instants import Instant
from store.protocol import GraphStore
from store.query import Condition, In, Select
from store.records import Episode


class Version(NamedTuple):
    arrival: int
    uuid: str
    valid_at: Instant


async def stored_versions(
    store: GraphStore, group_id: str, external_ids: Collection[str], *where: Condition
) -> dict[str, list[Version]]:
    """Gives the versions of each id that is in use, oldest first."""
    query = Select(Episode, (group_id,), (In("external_id", external_ids), *where))
    rows = await store.project(query, ("external_id", *Version._fields)) if external_ids else []
    found = defaultdict(list)
    for external_id, *fields in sorted(rows):
        found[external_id].append(Version(*fields))
    return dict(found)
