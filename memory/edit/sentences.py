"""Keeps default sentences in step with the names at a fact's ends."""

from collections.abc import Collection

from msgspec.structs import replace

from memory.common.names import default_sentence
from memory.common.values import stand_in
from memory.write.draft import Draft
from store.query import Touches
from store.records import AnyFact, Entity, Fact, FactVersion, PastFact


async def load_ends(draft: Draft, facts: Collection[FactVersion]) -> None:
    await draft.get(Entity, {end for fact in facts for end in fact.entity_ends})


def ends_of(draft: Draft, fact: FactVersion) -> tuple[Entity, Entity]:
    """Gives the fact's subject, and its object or that value's stand-in. Call `load_ends` first."""
    return draft.loaded(Entity, fact.source), stand_in(fact) if fact.value else draft.loaded(Entity, fact.target)


def default_sentence_of(draft: Draft, fact: FactVersion) -> str:
    """Gives the sentence made of the fact's three names. Call `load_ends` first."""
    subject, object_ = ends_of(draft, fact)
    return default_sentence(subject.name, fact.name, object_.name)


async def reword_default_sentences(draft: Draft, entity_uuids: Collection[str]) -> None:
    """Rewords default sentences after a rename. Names have no history, so past revisions change too."""
    touching = Touches(entity_uuids)
    versions: list[AnyFact] = [*await draft.select(Fact, touching), *await draft.select(PastFact, touching)]
    unworded = [version for version in versions if not version.worded]
    await load_ends(draft, unworded)
    for version in unworded:
        draft.put(replace(version, sentence=default_sentence_of(draft, version)))
