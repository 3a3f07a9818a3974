"""Keeps what each source said of a record apart, so that erasing a source removes exactly its part.

A claim is what one episode, or one direct write, said of a fact or an entity. The record's fields are its claims added
up. Take three notes about one fact, Ana WORKS_AT Acme:

    note                                its claim                  the fact after it
    A  "Ana joined Acme in 2019."       start: 2019                from 2019
    B  "Ana is at Acme." (May 2023)     implied_start: May 2023    from 2019, with two sources
    C  "Ana left Acme in 2024."         cut: 2024, no support      2019 to 2024

Without A's claim, the fact starts in May 2023. Without C's, it has no end. Without both A's and B's, nothing supports
it, and it is deleted.
"""

from collections.abc import Container, Iterable, Sequence
from operator import itemgetter
from typing import TypeVar

from msgspec.structs import replace

from memory.common.attributes import merged
from memory.common.names import distinct, fold
from memory.common.shelves import unplaced
from memory.write.revisions import same_state
from store.instants import BEGINNING, FOREVER, Instant
from store.records import Attributes, DatePrecision, Entity, EntityClaim, Episode, FactClaim, FactVersion

T = TypeVar("T")
Version = TypeVar("Version", bound=FactVersion)


def claim_by(episode: Episode | None) -> FactClaim:
    """Gives a claim that says nothing yet, by the episode or by a caller."""
    return (
        FactClaim(episode=episode.uuid, said_at=episode.valid_at, arrival=episode.arrival) if episode else FactClaim()
    )


def fact_claims(fact: FactVersion) -> tuple[FactClaim, ...]:
    """Gives the fact's claims. One that no episode has touched stores none, so its fields make one claim."""
    return fact.claims or (
        FactClaim(
            sentence=fact.sentence if fact.worded else None,
            confidence=fact.confidence,
            attributes=fact.attributes,
            start=fact.start,
            stated_end=fact.stated_end,
            cut=fact.cut,
            start_precision=fact.start_precision,
            stated_end_precision=fact.stated_end_precision,
            cut_precision=fact.cut_precision,
            replaces=fact.replaces or None,
            pinned=fact.pinned or None,
        ),
    )


def with_claims(fact: Version, added: Sequence[FactClaim], default_sentence: str) -> Version:
    """Adds claims, and gives the same object if they change nothing. The caller must then recompute `end`."""
    claims = fact_claims(fact)
    changed = from_claims(fact, (*claims, *added), default_sentence)
    support = {(claim.episode, quote) for claim in claims if claim.supports for quote in (None, claim.quote)}
    is_news = any(claim.supports and (claim.episode, claim.quote) not in support for claim in added)
    return changed if is_news or changed.worded != fact.worded or not same_state(changed, fact) else fact


def only_repeats(claim: FactClaim, last: FactClaim) -> bool:
    """Tells whether an episode's claim can change no field of a fact that has `last` as its last claim."""
    return replace(claim, quote=last.quote, sentence=last.sentence, place=last.place) == last


def from_claims(fact: Version, claims: Sequence[FactClaim], default_sentence: str) -> Version:
    """Sets the fact's fields from its claims, of which a later one overrides an earlier one.

    A restatement does not reword a fact: wording and confidence come from its first source, corrections and callers.
    """
    supporting = [claim for claim in claims if claim.supports]
    wording_claims = [*supporting[:1], *(claim for claim in claims if claim.episode is None or not claim.supports)]
    sentence = _last((claim.sentence for claim in wording_claims), "")
    starts = [(claim.start, claim.start_precision) for claim in claims if claim.start is not None]
    implied = ((claim.implied_start, claim.start_precision) for claim in claims if claim.implied_start is not None)
    start = starts[-1] if starts else min(implied, key=itemgetter(0), default=(BEGINNING, None))
    stated_ends = ((claim.stated_end, claim.stated_end_precision) for claim in claims if claim.stated_end is not None)
    stated_end = _last(stated_ends, (FOREVER, None))
    cuts = ((claim.cut, claim.cut_precision) for claim in claims if claim.cut is not None and not claim.outdates)
    cut = _last(cuts, (FOREVER, None))
    if (outdated_at := _outdated_at(claims)) < cut[0]:
        cut = start if outdated_at <= start[0] else (outdated_at, DatePrecision.SAID)
    return replace(
        fact,
        sentence=sentence or default_sentence,
        worded=bool(sentence),
        confidence=_last((claim.confidence for claim in wording_claims), 1.0),
        attributes=_attributes(claims),
        start=start[0],
        start_precision=start[1],
        stated_end=stated_end[0],
        stated_end_precision=stated_end[1],
        cut=cut[0],
        cut_precision=cut[1],
        replaces=_last((claim.replaces for claim in claims), False),
        pinned=_last((claim.pinned for claim in claims), False),
        retracted=_is_retracted(fact, claims),
        episode_uuids=tuple(dict.fromkeys(claim.episode for claim in supporting if claim.episode)),
        claims=tuple(claims) if any(claim.episode for claim in claims) else (),
    )


def _outdated_at(claims: Sequence[FactClaim]) -> Instant:
    """Gives when the last of the fact's sources gave way to a version that does not say it, if all of them have."""
    outdated: dict[str | None, Instant] = {}
    for claim in claims:
        if claim.outdates and claim.cut is not None:
            outdated |= dict.fromkeys(claim.outdates, claim.cut)
        elif claim.cut == FOREVER and not claim.supports:
            # A correction has set its end since.
            outdated.clear()
    if not outdated:
        return FOREVER
    return max((outdated.get(claim.episode, FOREVER) for claim in claims if claim.supports), default=FOREVER)


def is_outdated_before_start(fact: FactVersion) -> bool:
    return fact.cut <= fact.start and _outdated_at(fact.claims) <= fact.start


def has_retracting_claim(fact: FactVersion) -> bool:
    return any(claim.retracts is not None for claim in fact.claims)


def _is_retracted(fact: FactVersion, claims: Iterable[FactClaim]) -> bool:
    """The last word on it holds. An episode's retraction also gives way to a later episode that states the fact."""
    retracted, since = fact.retracted and not has_retracting_claim(fact), None
    for claim in claims:
        if claim.retracts is not None:
            retracted, since = claim.retracts, claim.said_at
        elif claim.supports and since is not None and claim.said_at is not None and claim.said_at >= since:
            retracted = False
    return retracted


def fact_without(fact: Version, episodes: Container[str | None], default_sentence: str) -> Version:
    claims = fact_claims(fact)
    kept = [claim for claim in claims if claim.episode not in episodes]
    if any(claim.episode in episodes and claim.sentence for claim in claims):
        # An episode's correction rewords the sentence that it found, so it may hold the erased words.
        kept = [claim if claim.supports or not claim.episode else replace(claim, sentence=None) for claim in kept]
    return from_claims(fact, kept, default_sentence)


def is_supported_without(fact: FactVersion, episodes: Container[str | None]) -> bool:
    return any(claim.supports and claim.episode not in episodes for claim in fact_claims(fact))


def entity_claims(entity: Entity) -> tuple[EntityClaim, ...]:
    own = EntityClaim(aliases=entity.aliases, summary=entity.summary or None, attributes=entity.attributes)
    return entity.claims or (own,)


def with_entity_claim(entity: Entity, claim: EntityClaim) -> Entity:
    claims = entity_claims(entity)
    if claim.episode and claim.summary == entity.summary:
        claim = replace(claim, summary=None)
    if not _says_something(claim) or claim == unplaced(claims[-1]):
        return entity
    summarized_at = [old.said_at for old in claims if old.summary and old.said_at is not None]
    if claim.said_at is not None and claim.said_at < max(summarized_at, default=BEGINNING):
        # An older episode never overwrites what a newer one wrote.
        claim = replace(claim, summary=None)
    if claim.summary is not None:
        # A caller's summary stands alone; a model's was written from the ones before it.
        replaced = "" if claim.episode else None
        claims = tuple(replace(old, summary=replaced) if _wrote_summary(old) else old for old in claims)
    return entity_from_claims(entity, (*claims, claim))


def entity_from_claims(entity: Entity, claims: Sequence[EntityClaim]) -> Entity:
    claims_left = tuple(filter(_says_something, claims))
    name = _name(claims_left) or entity.name
    names = (alias for claim in claims_left for alias in (*claim.aliases, claim.name) if alias)
    return replace(
        entity,
        name=name,
        name_key=entity.name_key if name == entity.name else fold(name),
        aliases=distinct(names, without=(name,)),
        summary=_last((claim.summary for claim in claims_left), ""),
        attributes=_attributes(claims_left),
        claims=claims_left if any(claim.episode or claim.via for claim in claims_left) else (),
    )


def with_name(entity: Entity, claim: EntityClaim) -> Entity:
    """Renames the entity as the claim says. Its former name becomes an alias, and its name again if the claim goes."""
    claims = entity_claims(entity)
    former = () if _name(claims) else (EntityClaim(name=entity.name),)
    return entity_from_claims(entity, (*claims, *former, claim))


def without_aliases(entity: Entity, aliases: Sequence[str]) -> Entity:
    removed = set(map(fold, aliases)) - {entity.name_key}
    claims = [replace(claim, aliases=distinct(claim.aliases, without=aliases)) for claim in entity_claims(entity)]
    return entity_from_claims(entity, [replace(c, name=None) if fold(c.name or "") in removed else c for c in claims])


def entity_without(entity: Entity, sources: Container[str | None]) -> Entity:
    """Drops the claims that came from these episodes or merged entities."""
    claims = entity_claims(without_summary_by(entity, sources))
    return entity_from_claims(entity, [c for c in claims if c.episode not in sources and c.via not in sources])


def without_summary_by(entity: Entity, episodes: Container[str | None]) -> Entity:
    """Drops every summary that a model wrote, if one of them drew on these episodes. A caller's own stays."""
    if not any(_wrote_summary(claim) and claim.episode in episodes for claim in entity.claims):
        return entity
    return entity_from_claims(entity, [replace(c, summary=None) if c.episode else c for c in entity.claims])


def _name(claims: Iterable[EntityClaim]) -> str | None:
    """The last name that it was given holds, except that an older episode never overrules a newer one."""
    name, since = None, BEGINNING
    for claim in claims:
        if claim.name and not claim.via and (claim.said_at is None or claim.said_at >= since):
            name, since = claim.name, since if claim.said_at is None else claim.said_at
    return name


def _says_something(claim: EntityClaim) -> bool:
    return bool(claim.name or claim.aliases or claim.attributes) or claim.summary is not None


def _wrote_summary(claim: EntityClaim) -> bool:
    return claim.episode is not None and claim.summary is not None


def _last(values: Iterable[T | None], default: T) -> T:
    for value in values:
        if value is not None:
            default = value
    return default


def _attributes(claims: Iterable[FactClaim | EntityClaim]) -> Attributes:
    """Merges the claims' attributes in order, except that an older episode never overwrites what a newer one wrote."""
    total: Attributes = {}
    said_at: dict[str, Instant] = {}
    for claim in claims:
        if sent := claim.attributes:
            if claim.said_at is not None:
                sent = {key: value for key, value in sent.items() if said_at.get(key, BEGINNING) <= claim.said_at}
                said_at.update(dict.fromkeys(sent, claim.said_at))
            total = merged(total, sent)
    return total
