"""The kinds of record, as every backend must know them."""

from store.bookkeeping import Commit, Group, Merge, Redirect
from store.jobs import Job
from store.records import Community, Entity, Episode, Fact, Link, PastFact, Record, Saga
from store.shelves import Restatement, ShelvedClaim

NODE_KINDS: tuple[type[Record], ...] = (Entity, Episode, Community, Saga)
EDGE_KINDS: tuple[type[Record], ...] = (Fact, Link)

# These share one space of uuids, across groups.
ADDRESSED_KINDS: tuple[type[Record], ...] = (*NODE_KINDS, *EDGE_KINDS, Job, Merge, Redirect)
# Those of format 1. Backends of that format loop over them, so later kinds are listed apart.
KINDS: tuple[type[Record], ...] = (*ADDRESSED_KINDS, PastFact, Commit, Group)
SHELF_KINDS: tuple[type[Record], ...] = (ShelvedClaim, Restatement)
ALL_KINDS: tuple[type[Record], ...] = (*SHELF_KINDS, *KINDS)

# These have tokens, which `HasToken` finds.
INDEXED_KINDS: tuple[type[Record], ...] = (*NODE_KINDS, Fact, PastFact, Job, Merge)
# These have the column `embedded`, and `vector` to project.
EMBEDDED_KINDS: tuple[type[Record], ...] = (Entity, Episode, Community, Fact)
