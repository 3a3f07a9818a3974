"""FalkorDB's phrases. Every group's graph needs its own indexes, so all side nodes share a label that has them."""

from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from store.cypher.dialect import Step
from store.cypher.layout import SIDE_PREFIX, side_label
from store.records import Record

FULLTEXT_SEARCH = "db.idx.fulltext.queryNodes"


class FalkorDialect:
    carrier: str | None = None

    def seek(self, kind: type[Record], key_property: str, value: str) -> str:
        return f"MATCH (n:{SIDE_PREFIX} {{{key_property}: {value}}})"

    def search(self, kind: type[Record], text: str) -> str:
        return f"CALL {FULLTEXT_SEARCH}('{SIDE_PREFIX}', {text}) YIELD node AS n"

    def any_term(self, terms: Sequence[str]) -> str:
        return "|".join(terms)

    def walk(self, kind: type[Record], column: str, group: str) -> str:
        return f"MATCH (n:{side_label(kind)}) WHERE n.group_id = {group}"

    def side_labels(self, kind: type[Record]) -> str:
        return f"{SIDE_PREFIX}:{side_label(kind)}"

    def find(self, pattern: str, variable: str, label: str, uuid: str) -> str:
        return f"{pattern} WHERE {variable}.uuid = {uuid} AND {self.in_group(variable, 'row.group_id')}"

    def in_group(self, variable: str, group: str) -> str:
        # Written so that Graphiti's index is not used: it cannot find the empty group.
        return f"toString({variable}.group_id) = {group}"

    def relabel(self, match: str, verb: str, rows: Sequence[dict[str, Any]]) -> list[Step]:
        """A label cannot be a parameter here. Only plain identifiers get this far."""
        by_label = defaultdict(list)
        for row in rows:
            for label in row["labels"]:
                by_label[label].append(row)
        return [Step(f"{match} {verb} n:`{label}`", labelled) for label, labelled in by_label.items()]

    def time(self, moment: datetime) -> Any:
        return moment.isoformat()

    def text(self, text: str) -> str:
        return text.replace("\0", "")

    def pack_vector(self, vector: bytes) -> Any:
        return b64encode(vector).decode()

    def unpack_vector(self, packed: Any) -> bytes:
        return b64decode(packed)
