"""Keeps default sentences in step with the names at a fact's ends."""

from collections.abc import Collection

from msgspec.structs import replace

from memory.common.names import default_sentence, fold
from memory.common.values import stand_in
from memory.write.draft import Draft
from memory.write.shelves import with_all_claims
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


async def reword_default_sentences(draft: Draft, entity_uuids: Collection[str], formerly: Collection[str] = ()) -> None:
    """Rewords default sentences after a rename. Names have no history, so past revisions change too."""
    touching = Touches(entity_uuids)
    await reword(draft, await draft.select(Fact, touching), await draft.select(PastFact, touching), formerly)


async def reword(
    draft: Draft, facts: Collection[Fact], history: Collection[PastFact], formerly: Collection[str] = ()
) -> None:
    """An episode's wording of a value fact follows too, if it opens with an alias or a name in `formerly`."""
    await with_all_claims(draft, [fact for fact in facts if fact.value and fact.shelf])
    versions: list[AnyFact] = [*(draft.loaded(Fact, fact.uuid) for fact in facts), *history]
    following = [version for version in versions if not version.worded or (version.value and version.claims)]
    await load_ends(draft, following)
    for version in following:
        if not version.worded:
            draft.put(replace(version, sentence=default_sentence_of(draft, version)))
        elif (renamed := _with_subject(version, draft.loaded(Entity, version.source), formerly)) != version:
            draft.put(renamed)


def _with_subject(version: AnyFact, subject: Entity, formerly: Collection[str]) -> AnyFact:
    names = sorted((subject.name, *subject.aliases, *formerly), key=len, reverse=True)

    def reworded(sentence: str) -> str:
        for name in names:
            opening, rest = sentence[: len(name)], sentence[len(name) :]
            if fold(opening) == fold(name) and rest.startswith((" ", "'s ")):
                return subject.name + rest
        return sentence

    claims = tuple(replace(c, sentence=reworded(c.sentence)) if c.episode and c.sentence else c for c in version.claims)
    is_callers = any(claim.sentence and not claim.episode for claim in claims)
    return replace(version, claims=claims, sentence=version.sentence if is_callers else reworded(version.sentence))
