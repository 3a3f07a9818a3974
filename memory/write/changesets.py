"""Turns a finished draft into what a store commits, with its tokens and its row of the change feed."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from memory.common.attributes import same_json
from memory.common.indexing import embedded_text, tokens_of
from memory.common.names import new_uuid
from memory.write.draft import Draft
from store.bookkeeping import ChangeKind, Commit, Entry, Group
from store.protocol import ChangeSet, Put, VectorPut
from store.records import (
    Community,
    Entity,
    Episode,
    Fact,
    Link,
    LinkType,
    Record,
    RevisionCause,
    Saga,
)

NODE_TYPES: dict[type[Record], str] = {
    Entity: "EntityNode",
    Episode: "EpisodicNode",
    Community: "CommunityNode",
    Saga: "SagaNode",
    Fact: "EntityEdge",
    Group: "Group",
}
LINK_TYPES = {
    LinkType.MENTIONS: "EpisodicEdge",
    LinkType.HAS_MEMBER: "CommunityEdge",
    LinkType.HAS_EPISODE: "HasEpisodeEdge",
    LinkType.NEXT_EPISODE: "NextEpisodeEdge",
}
_ENDINGS = (RevisionCause.SUPERSEDED, RevisionCause.INVALIDATED, RevisionCause.RETRACTED)


def node_type(record: Record) -> str | None:
    """Gives the record's type in the change feed, or None for bookkeeping, which the feed leaves out."""
    return LINK_TYPES[record.type] if isinstance(record, Link) else NODE_TYPES.get(type(record))


@dataclass(slots=True)
class Plan:
    draft: Draft
    # The group's state that the draft was made from.
    base: Group
    deletes: list[Record] = field(default_factory=list)
    inserts: list[Put] = field(default_factory=list)
    updates: list[Put] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    # Records whose text is new, and that came with no vector.
    unembedded: list[Record] = field(default_factory=list)

    @property
    def changes_records(self) -> bool:
        return bool(self.deletes or self.inserts or self.updates or self.entries)

    @property
    def is_empty(self) -> bool:
        same_group = replace(self.draft.group, arrivals=self.base.arrivals) == self.base
        return same_group and not self.changes_records and not self.draft.vectors

    def change_set(self, version: int) -> ChangeSet:
        draft = self.draft
        # Vectors are no news about the world, so they leave the clock alone.
        clock = draft.now if self.changes_records or not draft.vectors else self.base.clock
        group = replace(draft.group, version=version, clock=clock, erased=draft.erases_group, reserved_until=0)
        changed = {entry.uuid for entry in self.entries} if draft.vectors else set()
        commit = Commit(
            uuid=new_uuid(),
            group_id=draft.group_id,
            created_at=clock,
            version=version,
            actor=draft.actor,
            entries=tuple(self.entries),
            embedded=tuple(
                Entry(ChangeKind.UPDATED, NODE_TYPES[kind], uuid) for kind, uuid in draft.vectors if uuid not in changed
            ),
        )
        inserts = [*self.inserts, Put(commit)] if commit.entries or commit.embedded else self.inserts
        vectors = [VectorPut(kind, uuid, vector) for (kind, uuid), vector in draft.vectors.items()]
        return ChangeSet(group, draft.erases_group, self.deletes, inserts, self.updates, vectors)


def plan(draft: Draft, base: Group) -> Plan:
    made = Plan(draft, base)
    if draft.erases_group or draft.group.ontology != base.ontology:
        kind = ChangeKind.DELETED if draft.erases_group else ChangeKind.UPDATED
        made.entries.append(Entry(kind, NODE_TYPES[Group], draft.group_id))
    for before, after in draft.changes():
        if after and not (before and _same(before, after)):
            (made.updates if before else made.inserts).append(Put(after, tokens_of(after)))
            _add_feed_entry(made, _kind_of_update(draft, after) if before else ChangeKind.CREATED, after)
            _renew_vector(made, before, after)
        elif before and not after:
            made.deletes.append(before)
            _add_feed_entry(made, ChangeKind.DELETED, before)
    return made


def _same(before: Record, after: Record) -> bool:
    return before == after and same_json(getattr(before, "attributes", None), getattr(after, "attributes", None))


def _kind_of_update(draft: Draft, record: Record) -> ChangeKind:
    ends = isinstance(record, Fact) and record.recorded_at == draft.now and record.cause in _ENDINGS
    return ChangeKind.INVALIDATED if ends else ChangeKind.UPDATED


def _add_feed_entry(made: Plan, kind: ChangeKind, record: Record) -> None:
    if type_name := node_type(record):
        made.entries.append(Entry(kind, type_name, record.uuid))


def _renew_vector(made: Plan, before: Record | None, after: Record) -> None:
    key = (type(after), after.uuid)
    if key[0] in NODE_TYPES and key not in made.draft.vectors:
        text = embedded_text(after)
        if text is not None and (before is None or text != embedded_text(before)):
            made.unembedded.append(after)
            if before:
                made.draft.vectors[key] = None
