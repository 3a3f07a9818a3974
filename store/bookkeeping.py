"""The records that stand beside the graph: groups, the change feed, and what undoes a merge."""

from enum import StrEnum
from typing import NamedTuple

from store.instants import Instant
from store.ontology import Ontology
from store.records import Entity, Fact, Link, PastFact, Record, Value

# No group can have this id. `compact` leaves one erased group of this name in place of all the others, with a version
# and a clock past theirs, and a group that has no record starts from there.
ERASED_GROUPS = "/erased"


class Leftovers(Value, frozen=True, kw_only=True):
    """What a large erasure has yet to do. Further writes do it, a part each."""

    # Erased records that some jobs' steps were written from.
    read_by_jobs: tuple[str, ...] = ()
    # The shelves of erased records.
    shelves: tuple[str, ...] = ()
    # Forgotten words that episodes may still repeat, and the uuid of the last episode that was searched for them.
    echoed: tuple[str, ...] = ()
    echoed_after: str = ""


class Erasing(Value, frozen=True, kw_only=True):
    """A request to erase the records with these uuids."""

    forgotten: tuple[str, ...] = ()
    edges: tuple[str, ...] = ()
    with_episodes: bool = False
    nodes: tuple[str, ...] = ()
    began_at: Instant = 0
    # Until then it is left to the caller who asked for it, who is told what it erased.
    held_until: Instant = 0


class Group(Record, frozen=True, kw_only=True):
    """One for each group, written by every commit. Its uuid is the group's id."""

    COLUMNS = (*Record.COLUMNS, "version", "erased")

    version: int = 0
    # The latest recorded time.
    clock: Instant = 0
    # The latest `arrival` given to an episode or fact.
    arrivals: int = 0
    # A deleted group leaves this record behind, so that its version and clock never run backward.
    erased: bool = False
    # Other processes hold their writes back until then, for a long one that has lost a race.
    reserved_until: Instant = 0
    # Its running job's lease lasts at least until then. It is kept here so that a renewal need not rewrite the job.
    leased_until: Instant = 0
    ontology: Ontology | None = None
    embedding_model: str | None = None
    # The digests of the profile files that were imported, by file name; and how far a restore has got.
    imported_files: dict[str, str] = {}
    # False for a group of format 1 whose history is not yet shrunk.
    has_shelves: bool = False
    leftovers: Leftovers | None = None
    # The request that is being carried out in several writes.
    erasing: Erasing | None = None


class ChangeKind(StrEnum):
    CREATED = "CREATED"
    UPDATED = "UPDATED"
    INVALIDATED = "INVALIDATED"
    DELETED = "DELETED"


class Entry(NamedTuple):
    kind: ChangeKind
    # The record's type as the API names it, such as "EntityEdge".
    node_type: str
    uuid: str


class Commit(Record, frozen=True, kw_only=True):
    """One commit's row in the change feed. It holds ids and never content, so erasing leaves it alone."""

    COLUMNS = (*Record.COLUMNS, "version", "size")

    version: int
    actor: str | None = None
    entries: tuple[Entry, ...] = ()
    # Records whose vectors alone changed: news for caches, not for subscribers.
    embedded: tuple[Entry, ...] = ()

    @property
    def size(self) -> int:
        return len(self.entries)


class Redirect(Record, frozen=True, kw_only=True):
    """Leads from the uuid of a merged entity, which is its own uuid, to the entity that was kept."""

    COLUMNS = (*Record.COLUMNS, "target")

    target: str


class Merge(Record, frozen=True, kw_only=True):
    """What a merge changed, as it was before."""

    COLUMNS = (*Record.COLUMNS, "kept")

    kept: str
    kept_before: Entity
    merged: tuple[Entity, ...]
    # Facts and links whose ends moved, as (uuid, source, target).
    moved: tuple[tuple[str, str, str], ...] = ()
    # Facts that coincided, each list led by the one that took in the others, and the history of those others.
    folds: tuple[tuple[Fact, ...], ...] = ()
    folded_history: tuple[PastFact, ...] = ()
    dropped_links: tuple[Link, ...] = ()
    # Redirects that led to a merged entity, as (uuid, target).
    redirected: tuple[tuple[str, str], ...] = ()

    @property
    def names(self) -> list[str]:
        return [entity.name for entity in self.merged]
