"""The few phrases in which the two databases' Cypher differs."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from store.records import Record


class Step(NamedTuple):
    """Part of a commit: clauses that run once for each `row`."""

    clauses: str
    rows: Sequence[Any]


class Dialect(Protocol):
    # The variable that holds a read's parameters, where one statement answers many reads.
    carrier: str | None

    def seek(self, kind: type[Record], key_property: str, value: str) -> str:
        """Binds `n` to the side nodes with that value of an indexed key."""

    def search(self, kind: type[Record], text: str) -> str:
        """Binds `n` to the side nodes that a full-text search finds."""

    def any_term(self, terms: Sequence[str]) -> str:
        """The text of a search for any of the terms."""

    def walk(self, kind: type[Record], column: str, group: str) -> str:
        """Binds `n` to a group's side nodes, in an open WHERE clause, by the index on the column if there is one."""

    def side_labels(self, kind: type[Record]) -> str: ...

    def find(self, pattern: str, variable: str, label: str, uuid: str) -> str:
        """What follows MATCH to find one of Graphiti's records, in the group `row.group_id`, by its uuid index."""

    def in_group(self, variable: str, group: str) -> str:
        """The condition that one of Graphiti's records is in the group."""

    def relabel(self, match: str, verb: str, rows: Sequence[dict[str, Any]]) -> list[Step]:
        """Steps that SET or REMOVE each row's `labels` on the node `n` that the clause finds."""

    def time(self, moment: datetime) -> Any: ...

    def text(self, text: str) -> str: ...

    def pack_vector(self, vector: bytes) -> Any: ...

    def unpack_vector(self, packed: Any) -> bytes: ...
