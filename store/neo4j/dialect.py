"""Neo4j's phrases. Each names its index, since a plan made while a label was empty would scan it once it is full."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from store.bookkeeping import Commit
from store.cypher.dialect import Step
from store.cypher.layout import side_label
from store.records import Record


def has_key_indexes(kind: type[Record]) -> bool:
    """The change feed is read by version. Its key must stay unindexed, which is what shuts out format 1."""
    return kind is not Commit


def token_index(kind: type[Record]) -> str:
    return f"{side_label(kind)}_tokens"


class Neo4jDialect:
    carrier: str | None = "p"

    def seek(self, kind: type[Record], key_property: str, value: str) -> str:
        label = side_label(kind)
        hint = f" USING INDEX SEEK n:{label}({key_property})" if has_key_indexes(kind) else ""
        return f"MATCH (n:{label} {{{key_property}: {value}}}){hint}"

    def search(self, kind: type[Record], text: str) -> str:
        return f"CALL db.index.fulltext.queryNodes('{token_index(kind)}', {text}) YIELD node AS n"

    def any_term(self, terms: Sequence[str]) -> str:
        return " ".join(terms)

    def walk(self, kind: type[Record], column: str, group: str) -> str:
        label = side_label(kind)
        hint = f"USING INDEX SEEK n:{label}(group_id, {column})"
        return f"MATCH (n:{label}) {hint} WHERE n.group_id = {group} AND n.{column} IS NOT NULL"

    def side_labels(self, kind: type[Record]) -> str:
        return side_label(kind)

    def find(self, pattern: str, variable: str, label: str, uuid: str) -> str:
        hint = f"USING INDEX SEEK {variable}:{label}(uuid)"
        return f"{pattern} {hint} WHERE {variable}.uuid = {uuid} AND {self.in_group(variable, 'row.group_id')}"

    def in_group(self, variable: str, group: str) -> str:
        return f"{variable}.group_id = {group}"

    def relabel(self, match: str, verb: str, rows: Sequence[dict[str, Any]]) -> list[Step]:
        return [Step(f"{match} {verb} n:$(row.labels)", rows)]

    def time(self, moment: datetime) -> Any:
        return moment

    def text(self, text: str) -> str:
        return text

    def pack_vector(self, vector: bytes) -> Any:
        return vector

    def unpack_vector(self, packed: Any) -> bytes:
        return bytes(packed)
