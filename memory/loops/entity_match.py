"""Decides whether a new name is another spelling of a known entity, by the similarity of their vectors."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from math import isclose
from typing import TypeAlias

from memory.common.names import fold
from memory.core import Memory
from memory.loops.replay import identities, is_new
from memory.loops.writes import EntityReference
from memory.search.similar import entities_like
from memory.write.draft import Draft
from store.records import Entity

_UNITS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand zero"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth jr sr"
_NUMBER_WORDS = "|".join(f"{_UNITS} {_TENS} {_ORDINALS}".split())
_ROMAN = r"(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})"
_NUMBER = re.compile(rf"\d+|\b(?:{_NUMBER_WORDS}|{_ROMAN})\b")

# The uuid of the known entity that a new name merges with, by `EntityReference.key`.
Matches: TypeAlias = dict[tuple[str, str | None], str]


async def find_matches(
    memory: Memory, draft: Draft, episodes: Sequence[Sequence[EntityReference]], named: Collection[str] = ()
) -> Matches:
    """Matches the new names among each episode's references. `named` is entities that are called something else."""
    references = [reference for episode in episodes for reference in episode if reference.name.strip()]
    if memory.embeddings.model is None or not references:
        return {}
    known = await identities(draft, references)
    new = {reference.key: reference.name for reference in references if is_new(known, reference)}
    if not new:
        return {}
    threshold = memory.options.loops.match_similarity
    found = await entities_like(memory, memory.reader(), draft.group_id, list(new.values()), threshold)
    alike = {key: [(hit.record, hit.score) for hit in hits] for key, hits in zip(new, found, strict=True)}
    matches: Matches = {}
    for episode in episodes:
        apart = {*named}
        for reference in episode:
            apart.update((reference.given_id or "", *(entity.uuid for entity in known.named(reference.name))))
        for key, reference in {reference.key: reference for reference in episode}.items():
            if match := best_match(reference, alike.pop(key, ()), apart):
                matches[key] = match.uuid
                apart.add(match.uuid)
    return matches


def best_match(
    reference: EntityReference, alike: Sequence[tuple[Entity, float]], apart: Collection[str]
) -> Entity | None:
    """Picks the known entity that a new name should merge with, if any.

    `alike` are those that passed the similarity threshold, best first. `apart` are those that the same episode calls
    something else.
    """
    candidates = [(entity, score) for entity, score in alike if _numbers(entity.name) == _numbers(reference.name)]
    # A tie is a pair of namesakes, or an embedder that tells nothing apart.
    if len(candidates) > 1 and isclose(candidates[0][1], candidates[1][1], abs_tol=1e-5):
        return None
    return next((entity for entity, _ in candidates if entity.uuid not in apart and _fits(reference, entity)), None)


def _fits(reference: EntityReference, entity: Entity) -> bool:
    if reference.given_id is not None and entity.external_id is not None:
        return False
    labels, known = set(map(fold, reference.labels)), set(map(fold, entity.labels))
    return not labels or not known or not labels.isdisjoint(known)


def _numbers(name: str) -> list[str]:
    key = fold(name)
    numerals = [char for char in key if not char.isdecimal() and unicodedata.numeric(char, None) is not None]
    return [*filter(None, _NUMBER.findall(key)), *numerals]
