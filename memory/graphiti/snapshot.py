"""Reads a group as Graphiti has it, and keeps only the records that are consistent with each other."""

from collections import defaultdict
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Self

from msgspec.structs import replace

from memory.common.errors import quoted
from memory.graphiti.reading import Unreadable, read_native
from store.graphiti import EDGE_ENDS, NODE_LABELS, GraphitiStore, Native, is_findable, native_label
from store.records import Episode, Fact, Link, LinkType, Record


@dataclass(slots=True)
class Snapshot:
    # Nodes come before edges.
    records: dict[str, Record] = field(default_factory=dict)
    # The label and uuid of every record, the skipped ones included.
    present: set[tuple[str | None, str]] = field(default_factory=set)
    # The episodes that mention each entity, oldest first.
    mentions: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    skipped: list[str] = field(default_factory=list)

    @classmethod
    async def load(cls, store: GraphitiStore, group_id: str) -> Self:
        snapshot = cls()
        for label in (*NODE_LABELS.values(), *EDGE_ENDS):
            for native in await store.natives(group_id, label):
                snapshot._add(label, native)
        return snapshot

    def drop_invalid_and_link(self, taken: set[str]) -> None:
        """Drops records with a `taken` uuid and edges with a bad end, then fills in mentions and episodes' sagas."""
        for record in list(self.records.values()):
            if record.uuid in taken:
                self._drop(record, "has the uuid of another record, or of an entity that was merged")
            elif isinstance(record, Fact | Link) and not self._has_ends(record):
                self._drop(record, "has an end that is not a fitting node of this group")
            elif isinstance(record, Fact):
                self.records[record.uuid] = replace(record, episode_uuids=self.existing_episodes(record.episode_uuids))
        links = (record for record in self.records.values() if isinstance(record, Link))
        for link in sorted(links, key=attrgetter("created_at", "uuid")):
            target = self.records[link.target]
            if link.type is LinkType.MENTIONS:
                self.mentions[link.target].append(link.source)
            elif link.type is LinkType.HAS_EPISODE and isinstance(target, Episode):
                if target.saga_uuid in (None, link.source):
                    self.records[link.target] = replace(target, saga_uuid=link.source)
                else:
                    self._drop(link, "puts an episode in a second saga")

    def existing_episodes(self, uuids: tuple[str, ...]) -> tuple[str, ...]:
        """Keeps the uuids whose episodes exist, since Graphiti may go on listing one that is gone."""
        return tuple(uuid for uuid in uuids if isinstance(self.records.get(uuid), Episode))

    def _add(self, label: str, native: Native) -> None:
        uuid = str(native.properties.get("uuid"))
        self.present.add((label, uuid))
        try:
            record = read_native(label, native)
            if not is_findable(uuid):
                raise Unreadable("has a uuid that is empty, or has white space around it")
            if uuid in self.records:
                raise Unreadable("has the uuid of another record")
        except Unreadable as reason:
            self.skipped.append(f"{label} {quoted(uuid)} {reason}")
        else:
            self.records[uuid] = record

    def _has_ends(self, edge: Fact | Link) -> bool:
        source, target = self.records.get(edge.source), self.records.get(edge.target)
        if not source or not target:
            return False
        source_label, target_labels = EDGE_ENDS[str(native_label(edge))]
        return native_label(source) == source_label and native_label(target) in target_labels

    def _drop(self, record: Record, reason: str) -> None:
        del self.records[record.uuid]
        label = native_label(record) or type(record).__name__
        self.skipped.append(f"{label} {quoted(record.uuid)} {reason}")
