"""Marks the words of an episode whose fact has ended or was withdrawn, so that they do not read as current.

    I live in Oslo [ended 2021].
    I live in Oslo and work at Acme [ended 2021-03: Ana lives in Oslo].
    I have a cat [withdrawn].
    I joined Acme in 2019 [corrected: Ana works at Acme, from 2018].

A mark names its fact unless the words before it can only mean that fact.
"""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from memory.common.date_text import date_text, is_event, validity_text
from memory.common.indexing import Facet, having
from memory.common.mentions import occurs
from memory.common.names import default_sentence, fold
from memory.common.terms import terms
from memory.english.tokenizer import sentences
from memory.read.history import versions
from memory.read.reader import Reader
from memory.read.shelves import with_shelved_support
from store.instants import BEGINNING, FIRST_INSTANT, FOREVER, Instant
from store.query import Compare, Condition, RowIn, Select
from store.records import AnyFact, DatePrecision, Entity, Episode, Fact, FactClaim, FactVersion, TextSpan

_WITHDRAWN = "withdrawn"
_CORRECTED = "corrected"
_CLOSING = " \t\r\n.,;!。，！"
# A mark that comes within this many words of its fact's object needs no explanation.
_NEARBY_WORDS = 2
# A shorter episode has so few facts that one read of them all costs less than a search among them.
_LONG_CHARS = 4000


class _Lapsed(NamedTuple):
    """A fact that one episode supports, and that no longer holds, or not for the dates that it gave."""

    uuid: str
    # BEGINNING if it was withdrawn, and FOREVER if only its dates were corrected.
    end: Instant
    # "ended 2021" or "withdrawn". It is empty if the episode's own words say that the fact is over.
    verdict: str
    statement: str
    # Folded.
    object_names: tuple[str, ...]
    # Empty if only the names of its object show where the episode said it.
    quotes: tuple[TextSpan, ...]


@dataclass(frozen=True, slots=True)
class Marks:
    """What is no longer true in one episode. Offsets are those of its content."""

    episode: Episode
    lapsed: Sequence[_Lapsed] = ()
    # Its facts have met different fates, so each mark must name its own.
    is_mixed: bool = False

    def text(self, start: int = 0, end: int | None = None) -> str:
        """Gives `content[start:end]` with its marks. A quote that runs past `end` is marked there."""
        content = self.episode.content
        notes: defaultdict[int, dict[str, None]] = defaultdict(dict)
        for fact, (first, last) in self._located(start, end):
            if fact.verdict:
                words = content[first:last].rstrip(_CLOSING)
                is_plain = fact.quotes and not self.is_mixed and not fact.verdict.endswith(_CORRECTED)
                is_clear = is_plain and _ends_with_object(words, fact)
                notes[first + len(words)][fact.verdict if is_clear else f"{fact.verdict}: {fact.statement}"] = None
        parts = []
        for place in sorted(notes):
            parts.append(f"{content[start:place]} [{'; '.join(notes[place])}]")
            start = place
        return "".join(parts) + content[start:end]

    def stale(self, start: int = 0, end: int | None = None, ended_by: Instant = FOREVER) -> list[TextSpan]:
        """Gives the parts of `content[start:end]` that are no answer about now: ended, withdrawn or forgotten.

        For a question about the past, `ended_by` leaves out the words that still held after that time.
        """
        spans = [span for fact, span in self._located(start, end) if fact.end <= min(ended_by, FOREVER - 1)]
        return sorted({*spans, *self._within(self.episode.blanked, start, end)})

    def _located(self, start: int, end: int | None) -> list[tuple[_Lapsed, TextSpan]]:
        found = [(fact, span) for fact in self.lapsed for span in self._within(fact.quotes, start, end)]
        if unquoted := [fact for fact in self.lapsed if not fact.quotes]:
            content = self.episode.content
            spans = [(start + tokens[0].start, start + tokens[-1].end) for tokens in sentences(content[start:end])]
            folded = [(span, fold(content[span[0] : span[1]])) for span in spans]
            found += ((fact, span) for fact in unquoted for span, text in folded if _names(text, fact.object_names))
        return found

    def _within(self, spans: Iterable[TextSpan], start: int, end: int | None) -> list[TextSpan]:
        content = self.episode.content
        cut = ((max(first, start), last if end is None else min(last, end)) for first, last in spans)
        return [(first, last) for first, last in cut if content[first:last].strip(_CLOSING)]


async def marks_of(
    reader: Reader, episodes: Collection[Episode], at: Instant, known_at: Instant | None = None
) -> dict[str, Marks]:
    """Gives each episode's marks at the valid time `at`, by its uuid. With `known_at`, they are as known then."""
    if not episodes:
        return {}
    groups = {episode.group_id for episode in episodes}
    listed = _facts_to_weigh(reader, episodes, at, known_at)
    facts = await with_shelved_support(reader, groups, {episode.uuid for episode in episodes}, known_at, listed)
    facts.sort(key=lambda fact: fact.arrival)
    over = [fact for fact in facts if not fact.holds or fact.end <= at]
    redated = [fact for fact in facts if any(_is_redated(fact, claim) for claim in fact.claims)]
    if not over and not redated:
        return {episode.uuid: Marks(episode) for episode in episodes}
    holding = (Compare("holds", "=", True), Compare("start", "<=", at), Compare("end", ">", at))
    same_triple = RowIn(("source", "name_key", "target"), {fact.triple_key for fact in over})
    restated, entities = await asyncio.gather(
        versions(reader, Select(Fact, groups, (same_triple, *holding)), known_at),
        reader.get(Entity, {end for fact in (*over, *redated) for end in fact.entity_ends}),
    )
    still_true = {fact.triple_key for fact in restated}
    lapsed = {fact.uuid for fact in over if fact.retracted or fact.triple_key not in still_true}
    by_episode: defaultdict[str, list[AnyFact]] = defaultdict(list)
    for fact in facts:
        for uuid in fact.episode_uuids:
            by_episode[uuid].append(fact)
    return {episode.uuid: _marks(episode, by_episode[episode.uuid], lapsed, entities) for episode in episodes}


async def _facts_to_weigh(
    reader: Reader, episodes: Collection[Episode], at: Instant, known_at: Instant | None
) -> Collection[AnyFact]:
    """Gives the episodes' facts, but of a long one's only those that may need a mark, and one that needs none."""
    groups = {episode.group_id for episode in episodes}
    long = {episode.uuid for episode in episodes if len(episode.content) > _LONG_CHARS}

    async def facts(uuids: Collection[str], *where: Condition, limit: int | None = None) -> Sequence[AnyFact]:
        query = Select(Fact, groups, (having(groups, Facet.SUPPORT, uuids), *where), limit=limit)
        return await versions(reader, query, known_at) if uuids else ()

    of_short, redated, *over = await asyncio.gather(
        facts({episode.uuid for episode in episodes} - long),
        facts(long, having(groups, Facet.REDATED, ("",))),
        facts(long, Compare("end", "<=", at)),
        facts(long, Compare("holds", "=", False)),
    )
    standing = Compare("holds", "=", True), Compare("end", ">", at)
    unmarked = await asyncio.gather(*(facts((uuid,), *standing, limit=len(redated) + 1) for uuid in long))
    return {fact.fact_uuid: fact for fact in chain(of_short, redated, *over, *unmarked)}.values()


def _marks(episode: Episode, facts: list[AnyFact], lapsed: set[str], entities: Mapping[str, Entity]) -> Marks:
    found = []
    folded_content = ""
    for fact in facts:
        # An entity is missing if it was deleted between the reads, and then its facts are gone too.
        if not all(end in entities for end in fact.entity_ends):
            continue
        claims = [claim for claim in fact.claims if claim.episode == episode.uuid and claim.supports]
        is_redated = any(_is_redated(fact, claim) for claim in claims)
        if fact.uuid not in lapsed and not is_redated:
            continue
        if fact.value:
            shown, names = fact.value.text, [fact.value.written]
        else:
            shown, names = entities[fact.target].name, [entities[fact.target].name, *entities[fact.target].aliases]
        object_names = tuple(map(fold, names))
        quotes = _quotes(episode.content, fact, claims)
        if not quotes and not _names(folded_content := folded_content or fold(episode.content), object_names):
            quotes = ((0, len(episode.content)),)
        statement = default_sentence(entities[fact.source].name, fact.name, shown)
        end = FOREVER if fact.uuid not in lapsed else fact.end if fact.holds else BEGINNING
        verdict = _verdict(episode, fact, claims) if fact.uuid in lapsed else ""
        if is_redated:
            verdict = f"{verdict}, {_CORRECTED}" if verdict else _CORRECTED
            statement += f", {validity_text(fact) or 'undated'}"
        found.append(_Lapsed(fact.fact_uuid, end, verdict, statement, object_names, quotes))
    return Marks(episode, found, len(found) < len(facts) or len({fact.verdict for fact in found}) > 1)


def _is_redated(fact: FactVersion, claim: FactClaim) -> bool:
    """Tells whether an episode's claim gave a date that the fact no longer has, not even roughly."""
    dates = (
        (claim.start, claim.start_precision, fact.start),
        (claim.stated_end, claim.stated_end_precision, fact.stated_end),
    )
    return bool(claim.episode and claim.supports and fact.holds) and any(
        said != now and (now in (BEGINNING, FOREVER) or date_text(said, exact) != date_text(now, exact))
        for said, exact, now in dates
        if said is not None and exact not in (None, DatePrecision.SAID)
    )


def _verdict(episode: Episode, fact: FactVersion, claims: Sequence[FactClaim]) -> str:
    if fact.retracted:
        return _WITHDRAWN
    if fact.invalid_at == FIRST_INSTANT:
        return "ended"
    # An event stays true of its day, and words that gave their own end need no mark.
    gave_its_end = fact.end <= episode.valid_at and any(fact.end in (c.stated_end, c.cut) for c in claims)
    if gave_its_end or is_event(fact):
        return ""
    return f"ended {date_text(fact.end, fact.end_precision)}"


def _quotes(content: str, fact: FactVersion, claims: Sequence[FactClaim]) -> tuple[TextSpan, ...]:
    """Gives the fact's quotes. Format 1 kept none, but its sentences were often the episode's own."""
    if quotes := tuple(claim.quote for claim in claims if claim.quote):
        return quotes
    for sentence in filter(None, (*(claim.sentence for claim in claims), fact.sentence)):
        if (place := content.find(sentence)) >= 0:
            return ((place, place + len(sentence)),)
    return ()


def _ends_with_object(words: str, fact: _Lapsed) -> bool:
    folded = fold(words)
    return any(
        occurs(name, folded) and len(terms(folded.rpartition(name)[2])) <= _NEARBY_WORDS for name in fact.object_names
    )


def _names(folded_text: str, names: Iterable[str]) -> bool:
    return any(occurs(name, folded_text) for name in names)
