"""Reads from the change feed what a view has missed, and tells when the feed no longer leads on from the view."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from memory.write.changesets import LINK_TYPES, NODE_TYPES
from store.bookkeeping import ChangeKind, Commit, Group
from store.protocol import GraphStore
from store.query import Compare, Select
from store.records import LinkType

# A view further behind than this is built anew, unless it is large. A longer leap of the version, over which the feed
# lists nothing, has every view built anew.
MOST_COMMITS_BEHIND = 2000
_MOST_ENTRIES = 50_000
# Catching up with one commit, or one entry, costs about as much as building this many records.
_RECORDS_A_COMMIT, _RECORDS_AN_ENTRY = 20, 8
# Deleting one of these is an erasure. The other links come and go as turns are put in order and members change.
ERASABLE_TYPES = frozenset((*NODE_TYPES.values(), LINK_TYPES[LinkType.MENTIONS]))


@dataclass(frozen=True, slots=True)
class Touched:
    """What changed since a view's version, as uuids by type. The view reads each again, and drops deleted ones."""

    changed: Mapping[str, set[str]]
    # Only their vectors changed.
    embedded: Mapping[str, set[str]]


class Position(NamedTuple):
    """A state of a group: its version, and the last commit that the feed lists up to there.

    A commit's uuid is random. So a store that has the commit has the same history, which no version number can tell.
    """

    version: int
    commit_version: int = 0
    commit_uuid: str | None = None


class Missed(NamedTuple):
    touched: Touched
    erases: bool
    commits: int
    entries: int
    # Where a view stands once it has caught up.
    position: Position


def is_being_erased(group: Group) -> bool:
    """Whether an erasure has commits still to make. Those may change texts without deleting any record."""
    return group.leftovers is not None or group.erasing is not None


async def position_of(store: GraphStore, group: Group) -> Position:
    known = (Compare("version", "<=", group.version),)
    last = Select(Commit, (group.group_id,), known, ("version",), descending=True, limit=1)
    found = await store.project(last, ("version", "uuid"))
    return Position(group.version, *found[0]) if found else Position(group.version)


async def is_in_history(store: GraphStore, group: Group, position: Position) -> bool:
    same = Select(Commit, (group.group_id,), (Compare("version", "=", position.commit_version),))
    return position.version <= group.version and (position.commit_uuid,) in await store.project(same, ("uuid",))


async def missed_since(store: GraphStore, group: Group, since: Position, records: int = 0) -> Missed | None:
    """Gives None if a view of that many records must be built anew, or if that is quicker."""
    first = since.commit_version if since.commit_uuid else since.version + 1
    span = (Compare("version", ">=", first), Compare("version", "<=", group.version))
    behind = Select(Commit, (group.group_id,), span, ("version",))
    if group.version - since.version > 1:
        most_commits = max(MOST_COMMITS_BEHIND, records // _RECORDS_A_COMMIT)
        listed = await store.project(replace(behind, limit=most_commits + 2), ("version", "size"))
        sizes = [size for version, size in listed if version > since.version]
        if len(listed) > most_commits + 1 or sum(sizes) > max(_MOST_ENTRIES, records // _RECORDS_AN_ENTRY):
            return None
    (commits,) = await store.select([behind])
    if since.commit_uuid and (not commits or commits.pop(0).uuid != since.commit_uuid):
        return None
    versions = [since.version, *(commit.version for commit in commits), group.version]
    if (commits and commits[0].version <= since.version) or any(
        later - earlier > MOST_COMMITS_BEHIND for earlier, later in pairwise(versions)
    ):
        return None
    touched, deleted = Touched(defaultdict(set), defaultdict(set)), set()
    for commit in commits:
        for entry in commit.entries:
            touched.changed[entry.node_type].add(entry.uuid)
            if entry.kind is ChangeKind.DELETED:
                deleted.add(entry.node_type)
        for entry in commit.embedded:
            touched.embedded[entry.node_type].add(entry.uuid)
    if NODE_TYPES[Group] in deleted:
        return None
    last = (commits[-1].version, commits[-1].uuid) if commits else since[1:]
    erases, entries = not deleted.isdisjoint(ERASABLE_TYPES), sum(commit.size for commit in commits)
    return Missed(touched, erases, len(commits), entries, Position(group.version, *last))
