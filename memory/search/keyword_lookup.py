"""Lists the nodes that have a keyword, with no ranking and no vectors."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from memory.common.indexing import Facet, attribute_texts, token
from memory.common.limits import check_first
from memory.common.names import fold
from memory.common.terms import phrase_terms, terms
from memory.core import Memory
from memory.read.reader import Reader
from store.kinds import NODE_KINDS
from store.query import Compare, HasToken, Select
from store.records import Community, Entity, Episode, Saga

Node: TypeAlias = Entity | Episode | Community | Saga
# The store narrows by a few of the words; the whole phrase is then checked here.
_PREFILTER_TERMS = 4
_PAGE_SIZE = 100


async def retrieve(
    memory: Memory, reader: Reader, group_ids: Sequence[str], keyword: str, first: int = 20
) -> list[Node]:
    """Returns exact name matches, then partial ones, then matches in other text. Entities come first in each."""
    check_first(first)
    groups = reader.groups(group_ids)
    key, wanted = fold(memory.limits.query("keyword", keyword)), terms(keyword)
    found: dict[str, Node] = {}
    if key and first:
        for condition in (Compare("name_key", "=", key), Compare("name_key", "contains", key)):
            for kind in NODE_KINDS:
                if len(found) < first:
                    query: Select[Any] = Select(kind, groups, (condition,), ("name_key", "uuid"), limit=first)
                    found |= {node.uuid: node for node in await reader.select(query)}
    for kind in NODE_KINDS if wanted else ():
        query = Select(kind, groups, _prefilter(groups, wanted), ("uuid",), limit=_PAGE_SIZE)
        while len(found) < first:
            nodes = await reader.select(query)
            found |= await asyncio.to_thread(_containing_phrase, keyword, nodes)
            if len(nodes) < _PAGE_SIZE:
                break
            query = replace(query, after=(nodes[-1].uuid,))
    return list(found.values())[:first]


def _prefilter(groups: Sequence[str], wanted: Sequence[str]) -> tuple[HasToken, ...]:
    facets = (Facet.WORD, Facet.ATTRIBUTE_WORD)
    longest = sorted(set(wanted), key=len, reverse=True)[:_PREFILTER_TERMS]
    return tuple(HasToken([token(group, facet, term) for group in groups for facet in facets]) for term in longest)


def _containing_phrase(keyword: str, nodes: Sequence[Node]) -> dict[str, Node]:
    phrase = _padded_terms(keyword)
    return {node.uuid: node for node in nodes if any(phrase in _padded_terms(text) for text in _texts(node))}


def _padded_terms(text: str) -> str:
    return f" {' '.join(phrase_terms(text))} "


def _texts(node: Node) -> Iterator[str]:
    yield node.name
    yield node.content if isinstance(node, Episode) else node.summary
    if isinstance(node, Entity):
        yield from node.aliases
    if isinstance(node, Entity | Episode):
        yield from attribute_texts(node.attributes)
