"""Turns a finished draft into what a store commits, with its tokens and its row of the change feed."""

from collections.abc import Sequence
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
    # As how many short records it counts. A large write's is not counted to the end.
    weight: int
    deletes: list[Record] = field(default_factory=list)
    inserts: list[Put] = field(default_factory=list)
    updates: list[Put] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    # Records whose text is new, and that came with no vector.
    unembedded: list[Record] = field(default_factory=list)
    # Those of them that are embedded just before the commit, together with those of the writes that share it.
    embedded_last: list[Record] = field(default_factory=list)

    @property
    def changes_records(self) -> bool:
        return bool(self.deletes or self.inserts or self.updates or self.entries)

    @property
    def is_empty(self) -> bool:
        same_group = replace(self.draft.group, arrivals=self.base.arrivals) == self.base
        return same_group and not self.changes_records and not self.draft.vectors

    def group_after(self, version: int) -> Group:
        """Gives the group's state once this is committed on top of that version."""
        draft = self.draft
        # Vectors are no news about the world, so they leave the clock alone.
        clock = draft.now if self.changes_records or not draft.vectors else self.base.clock
        version = max(version, draft.past_versions) + 1
        return replace(draft.group, version=version, clock=clock, erased=draft.erases_group, reserved_until=0)

    def feed_row(self, group: Group) -> Commit:
        draft = self.draft
        changed = {entry.uuid for entry in self.entries} if draft.vectors else set()
        return Commit(
            uuid=new_uuid(),
            group_id=draft.group_id,
            created_at=group.clock,
            version=group.version,
            actor=draft.actor,
            entries=tuple(self.entries),
            embedded=tuple(
                Entry(ChangeKind.UPDATED, NODE_TYPES[kind], uuid) for kind, uuid in draft.vectors if uuid not in changed
            ),
        )


def change_set(plans: Sequence[Plan], version: int) -> tuple[ChangeSet, list[Group]]:
    """Gives the net change of plans that follow each other, and the group's state after each.

    Each keeps a version and a row of the feed of its own. A plan that deletes must be the only one.
    """
    groups, feed, vectors = [], [], {}
    for one in plans:
        groups.append(group := one.group_after(version))
        version = group.version
        if (row := one.feed_row(group)).entries or row.embedded:
            feed.append(Put(row))
        vectors.update(one.draft.vectors)
    first = plans[0]
    inserts, updates = _net_puts(plans) if len(plans) > 1 else (first.inserts, first.updates)
    vector_puts = [VectorPut(kind, uuid, vector) for (kind, uuid), vector in vectors.items()]
    return ChangeSet(group, first.draft.erases_group, first.deletes, inserts + feed, updates, vector_puts), groups


def _net_puts(plans: Sequence[Plan]) -> tuple[list[Put], list[Put]]:
    inserts = {(type(put.record), put.record.uuid): put for one in plans for put in one.inserts}
    updates: dict[tuple[type[Record], str], Put] = {}
    for put in (put for one in plans for put in one.updates):
        key = type(put.record), put.record.uuid
        (inserts if key in inserts else updates)[key] = put
    return list(inserts.values()), list(updates.values())


def plan(draft: Draft, base: Group, weight: int) -> Plan:
    made = Plan(draft, base, weight)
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
