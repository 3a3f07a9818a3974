"""Turns a model's details, which are all strings, into attributes."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from memory.engines.llm.ingest.reading import Detail
from memory.loops.tools.rendering import as_json
from store.ontology import EntityType, PropertyKind, RelationType
from store.records import Attributes


def attributes_of(details: Sequence[Detail], declared: EntityType | RelationType | None) -> Attributes:
    kinds = {one.name: one.kind for one in declared.properties} if declared else {}
    return {detail.key: _typed(detail.value, kinds.get(detail.key)) for detail in details}


def _typed(text: str, kind: PropertyKind | None) -> Any:
    if kind not in (PropertyKind.STRING, PropertyKind.DATETIME):
        with suppress(msgspec.DecodeError, RecursionError):
            value = msgspec.json.decode(text)
            # Version 1.10 is no number.
            if value is not None and (kind or as_json(value) == text):
                return value
    return text
