"""Forgets facts: erases them, and blanks the words of their episodes that said them.

Say that Eve's allergy is forgotten, and that its quote is "I'm allergic to peanuts":

    before   "I live in Rome, and I'm allergic to peanuts."
    after    "I live in Rome, and ███████████████████████."

The fact goes as `delete_edges` would have it. Eve LIVES_IN Rome stays. Had its own quote been the whole sentence, its
wording might repeat the allergy, so it would get the default sentence. Had peanuts been an entity that nothing else
named, that would go too. The index, the vectors and other facts' quotes all follow the content.
"""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

from msgspec.structs import replace

from memory.common.indexing import Facet, attribute_texts, having
from memory.common.mentions import mentions
from memory.common.shelves import with_claim
from memory.edit.claims import Version, entity_from_claims, from_claims
from memory.edit.erase.echoes import blank_echoes
from memory.edit.erase.erase import Erased, Erasure, load_records
from memory.edit.erase.said_words import SaidWords
from memory.edit.erase.scrub_history import with_dates_of
from memory.edit.erase.scrub_text import scrub_derived_text
from memory.edit.erase.withdrawing import revisions_with_text_of
from memory.edit.sentences import default_sentence_of, ends_of, load_ends
from memory.read.shelves import by_owner
from memory.write.draft import Draft
from memory.write.shelves import claimants_of, claimed_by, with_all_claims, with_claims_of, with_stand_ins
from store.bookkeeping import Merge
from store.query import Compare, In
from store.records import AnyFact, Attributes, Entity, EntityClaim, Episode, Fact, FactClaim, Link, LinkType
from store.shelves import ShelvedClaim

# What each episode loses, by its uuid.
_Words: TypeAlias = Mapping[str | None, SaidWords]


async def forget_edges(draft: Draft, uuids: Sequence[str]) -> Erased:
    facts = [fact for fact in await load_records(draft, uuids, (Fact,), "fact") if isinstance(fact, Fact)]
    # An episode that only ended a fact has usually repeated it.
    return await forget_words(Erasure(draft), facts, await claimants_of(draft, facts), is_last=True)


async def forget_words(
    erasure: Erasure, stored: Collection[Fact], uuids: Collection[str], is_last: bool = False
) -> Erased:
    """Blanks the words of these episodes that said the facts. With the last of their episodes, the facts go too."""
    draft = erasure.draft
    # A version that ended a fact by leaving it out has no words to lose.
    facts = {
        fact.uuid: replace(fact, claims=tuple(claim for claim in fact.claims if not claim.outdates))
        for fact in await with_claims_of(draft, stored, uuids)
    }
    episodes = await draft.get(
        Episode, {c.episode for f in facts.values() for c in f.claims if c.episode and c.episode in uuids}
    )
    from_them = having((draft.group_id,), Facet.SOURCE, episodes)
    spoken_of = [fact for fact in await claimed_by(draft, Fact, episodes) if fact.uuid not in facts]
    others = [await _with_claims_affected(draft, fact, episodes) for fact in spoken_of]
    entities = [await with_stand_ins(draft, entity, episodes) for entity in await claimed_by(draft, Entity, episodes)]
    shelved = [row for row in await draft.select(ShelvedClaim, In("episode_uuid", episodes)) if row.of_fact]
    owners = await draft.get(Fact, {*(fact.uuid for fact in others), *(row.owner_uuid for row in shelved)})
    history = await revisions_with_text_of(draft, episodes, owners.values())
    versions: list[AnyFact] = [*others, *(past for past in history if past.fact_uuid not in facts)]
    await load_ends(draft, [*facts.values(), *owners.values(), *versions])
    words = await asyncio.to_thread(_said_words, draft, episodes, facts.values(), others)

    erasure.sources.update(uuid for fact in facts.values() for uuid in fact.episode_uuids)
    for said in words.values():
        erasure.withdrawn.add(draft.put(said.after).uuid)
    rows, sentences = by_owner(shelved), {uuid: default_sentence_of(draft, fact) for uuid, fact in owners.items()}
    for version in versions:
        unlisted = {row.episode_uuid for row in rows.get(version.fact_uuid, ())} if version.shelf else set()
        if draft.put(_fact_without(version, words, default_sentence_of(draft, version), unlisted)) != version:
            erasure.withdrawn.add(version.fact_uuid)
    for row in shelved:
        # No fact holds the claims that have left its shelf, nor those of a fact that a merge folded.
        if row.of_fact:
            draft.put(with_claim(row, _claim_without(row.of_fact, words, (), sentences.get(row.owner_uuid, ""))))
    for entity in entities:
        if draft.put(_entity_without(entity, words)) != entity:
            erasure.withdrawn.add(entity.uuid)
    for row in await draft.select(ShelvedClaim, In("episode_uuid", episodes)):
        if row.of_entity:
            draft.put(with_claim(row, _entity_claim_without(row.of_entity, words)))
    for merge in await draft.select(Merge, from_them):
        draft.put(_merge_without(merge, words))
    lost_mentions = await _lost_mentions(draft, words, facts.values(), others)
    erasure.named.update(link.target for link in lost_mentions)
    erasure.named.update(end for fact in facts.values() for end in fact.entity_ends)
    phrases = {passage for said in words.values() for passage in said.passages}
    phrases.update(text for fact in facts.values() for text in (fact.sentence, default_sentence_of(draft, fact)))
    erased = await erasure.run([*(facts.values() if is_last else ()), *lost_mentions])

    phrases.update(record.name for record in erased.deleted if type(record) is Entity)
    await scrub_derived_text(draft, set(), await blank_echoes(draft, phrases))
    return erased


async def _with_claims_affected(draft: Draft, fact: Fact, episodes: Collection[str]) -> Fact:
    # Any caller may have copied the episodes' words.
    if any(claim.sentence and not claim.episode for claim in fact.claims):
        return (await with_all_claims(draft, (fact,)))[0]
    return await with_stand_ins(draft, fact, episodes)


def _said_words(draft: Draft, episodes: Mapping[str, Episode], facts: Collection[Fact], others: list[Fact]) -> _Words:
    forgotten, staying = defaultdict(list), defaultdict(list)
    for fact in facts:
        for uuid in {claim.episode for claim in fact.claims}:
            forgotten[uuid].append((fact, ends_of(draft, fact)[1]))
    for uuid, span in (quote for fact in others for quote in fact.quotes):
        staying[uuid].append(span)
    return {uuid: SaidWords(episode, forgotten[uuid], staying[uuid]) for uuid, episode in episodes.items()}


async def _lost_mentions(draft: Draft, words: _Words, facts: Collection[Fact], others: list[Fact]) -> list[Link]:
    """Gives the MENTIONS links that only the forgotten words or facts accounted for."""
    episodes = [said.after.uuid for said in words.values()]
    links = await draft.select(Link, In("source", episodes), Compare("type", "=", LinkType.MENTIONS))
    entities = await draft.get(Entity, [link.target for link in links])
    lost, staying = (
        {(c.episode, end) for f in some for c in f.claims for end in f.entity_ends} for some in (facts, others)
    )

    def is_lost(link: Link) -> bool:
        said, pair = words[link.source], (link.source, link.target)
        before = draft.stored(Entity, link.target) or entities[link.target]
        had_grounds = pair in lost or (said.may_have_named(before) and mentions(said.before, before))
        return had_grounds and pair not in staying and not mentions(said.after, entities[link.target])

    return await asyncio.to_thread(lambda: list(filter(is_lost, links)))


def _fact_without(
    version: Version, words: _Words, default_sentence: str, unlisted: Collection[str | None] = ()
) -> Version:
    sources = [words[uuid] for uuid in {*unlisted, *(claim.episode for claim in version.claims)} & words.keys()]
    claims = tuple(_claim_without(claim, words, sources, default_sentence) for claim in version.claims)
    if claims != version.claims:
        version = with_dates_of(version, from_claims(version, claims, default_sentence))
    return replace(version, reason=None) if version.cause_episode in words else version


def _claim_without(claim: FactClaim, words: _Words, sources: Sequence[SaidWords], default_sentence: str) -> FactClaim:
    own = words.get(claim.episode)
    # A caller who names an episode as the source may have copied its words.
    suspects = [own] if own else sources if claim.episode is None else []
    if any(said.is_worded_from_them(claim, default_sentence) for said in suspects):
        # An empty one, from a caller, also overrides what an earlier claim said.
        claim = replace(claim, sentence=None if own else "")
    return replace(claim, attributes=_attributes_without(claim.attributes, own)) if own else claim


def _entity_without(entity: Entity, words: _Words) -> Entity:
    claims = [_entity_claim_without(claim, words) for claim in entity.claims]
    return entity_from_claims(entity, claims) if claims else entity


def _entity_claim_without(claim: EntityClaim, words: _Words) -> EntityClaim:
    if not (said := words.get(claim.episode)):
        return claim
    aliases = tuple(alias for alias in claim.aliases if not said.has_lost_word(alias))
    name = None if claim.name and said.has_lost_word(claim.name) else claim.name
    return replace(claim, name=name, aliases=aliases, attributes=_attributes_without(claim.attributes, said))


def _attributes_without(attributes: Attributes, said: SaidWords) -> Attributes:
    return {
        key: value for key, value in attributes.items() if not any(map(said.repeats_object, attribute_texts(value)))
    }


def _merge_without(merge: Merge, words: _Words) -> Merge:
    merged = {entity.uuid: entity for entity in merge.merged}

    def still_mentions(link: Link) -> bool:
        said, entity = words.get(link.source), merged.get(link.target)
        return not (said and entity) or mentions(said.after, entity) or not mentions(said.before, entity)

    # An undo gives the copies of facts their default sentences again.
    return replace(
        merge,
        kept_before=_entity_without(merge.kept_before, words),
        merged=tuple(_entity_without(entity, words) for entity in merge.merged),
        folds=tuple(tuple(_fact_without(fact, words, "") for fact in fold) for fold in merge.folds),
        folded_history=tuple(_fact_without(past, words, "") for past in merge.folded_history),
        dropped_links=tuple(filter(still_mentions, merge.dropped_links)),
    )
