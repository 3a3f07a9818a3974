"""What each record is found by: its tokens, and the text that its vector is made from.

A token is a hash of the group, a facet and a value. So one inverted index serves every look-up, no group's terms
meet another's, nothing that a user wrote reaches a search syntax, and an index holds no readable text.
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from memory.common.concurrency import INLINE_RECORDS
from memory.common.names import fold, relation_words, spellings
from memory.common.terms import plain_words, stem, terms
from store.bookkeeping import Merge
from store.jobs import Job
from store.query import HasToken
from store.records import Community, Entity, Episode, EpisodeSource, FactClaim, FactVersion, PastFact, Record, Saga

_MOST_WORDS_KEPT = 65536
_CHARS_A_RECORD = 200
_JOINED_CHARS = 5000


class Facet(StrEnum):
    # A term of `searched_text`.
    WORD = "w"
    # A term of an attribute's value.
    ATTRIBUTE_WORD = "a"
    # An entity's folded name or alias.
    NAME = "n"
    # Empty; marks an entity that has aliases.
    ALIASED = "m"
    # An entity's folded label.
    LABEL = "l"
    EXTERNAL_ID = "x"
    # The uuid of a record that this one took text from.
    SOURCE = "s"
    # The uuid of an episode that supports a fact.
    SUPPORT = "e"
    # Empty; marks a fact with a claim that gave other dates than it has.
    REDATED = "r"
    # The path of a document's current version.
    PATH = "p"


@lru_cache(maxsize=131072)
def token(group_id: str, facet: Facet, value: str) -> str:
    return facet + blake2b(f"{group_id} {value}".encode(errors="surrogatepass"), digest_size=8).hexdigest()


class _WordTokens(dict[str, str]):
    """One look-up takes a word to its token, which is most of the work of indexing an import."""

    def __init__(self, group_id: str) -> None:
        self._group_id = group_id

    def __missing__(self, word: str) -> str:
        if len(self) >= _MOST_WORDS_KEPT:
            self.clear()
        self[word] = found = token(self._group_id, Facet.WORD, stem(word))
        return found


_word_tokens = lru_cache(maxsize=2)(_WordTokens)


def having(group_ids: Iterable[str], facet: Facet, values: Iterable[str]) -> HasToken:
    """Gives the query condition that a record has the token of any of the values, or of a name's spellings."""
    unique = {key for name in values for key in spellings(name)} if facet is Facet.NAME else set(values)
    return HasToken([token(group_id, facet, value) for group_id in group_ids for value in unique])


def own_title(episode: Episode) -> str:
    """Gives the episode's name, or nothing if that was cut from its content and would count its words twice."""
    return "" if episode.content.lstrip().startswith(episode.name.removesuffix("…")) else episode.name


def searched_text(record: Record) -> str:
    match record:
        case FactVersion():
            if not record.worded:
                return record.sentence
            # A caller's sentence may spell the value another way, or leave it out.
            value = "" if not record.value or record.value.text in record.sentence else f"\n{record.value.text}"
            return f"{record.sentence}\n{relation_words(record.name)}{value}"
        case Entity():
            return "\n".join((record.name, *record.aliases, *record.labels, record.summary))
        case Episode():
            speaker = "" if record.content.startswith(record.speaker or "") else record.speaker
            return f"{own_title(record)}\n{speaker}\n{record.content}"
        case Community() | Saga():
            return f"{record.name}\n{record.summary}"
    return ""


def embedded_text(record: Record) -> str | None:
    """Gives the text that the record's vector is made from, or None for a kind that has no vector."""
    match record:
        case FactVersion():
            return record.sentence
        case Entity() | Community():
            return record.name
        case Episode():
            title = own_title(record) if record.source_type is EpisodeSource.TEXT else ""
            return f"{title}\n{record.content}" if title else record.content
    return None


def indexing_cost(record: Record | None) -> int:
    """Gives how many short records take as long to index."""
    if not isinstance(record, FactVersion | Entity | Episode | Community | Saga):
        return 1
    return 1 + len(searched_text(record)) // _CHARS_A_RECORD + attributes_cost(getattr(record, "attributes", None))


def attributes_cost(attributes: object) -> int:
    """Gives the same for a caller's JSON, without walking it: whatever nests may be huge."""
    if not isinstance(attributes, dict):
        return 0
    if len(attributes) > INLINE_RECORDS or any(isinstance(value, dict | list) for value in attributes.values()):
        return INLINE_RECORDS
    return sum(len(value) for value in attributes.values() if isinstance(value, str)) // _CHARS_A_RECORD


def tokens_of(record: Record) -> str:
    group_id, text = record.group_id, searched_text(record)
    if (words := plain_words(text)) is not None:
        found = set(map(_word_tokens(group_id).__getitem__, words))
    else:
        found = {token(group_id, Facet.WORD, term) for term in terms(text)}
    # Facts with no claims are the bulk of most writes, and have nothing but words.
    if not isinstance(record, FactVersion) or record.claims:
        found.update(token(group_id, facet, value) for facet, values in _facets(record) for value in values)
    return " ".join(found)


def attribute_texts(value: Any) -> Iterator[str]:
    """Yields every string and number in an attribute, however deeply nested."""
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from attribute_texts(part)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _attribute_terms(attributes: Any) -> Iterator[str]:
    """Joins a few texts at a time, since no other thread runs while millions are joined."""
    joined: list[str] = []
    chars = 0
    for text in attribute_texts(attributes):
        joined.append(text)
        if (chars := chars + len(text) + 1) > _JOINED_CHARS:
            yield from terms("\n".join(joined))
            joined, chars = [], 0
    yield from terms("\n".join(joined))


def _facets(record: Record) -> Iterator[tuple[Facet, Iterable[str]]]:
    if isinstance(record, Entity | Episode) and record.attributes:
        yield Facet.ATTRIBUTE_WORD, _attribute_terms(record.attributes)
    match record:
        case FactVersion():
            yield Facet.SOURCE, _claimants(record)
            yield Facet.SUPPORT, record.episode_uuids
            yield Facet.REDATED, ("",) if any(_gave_other_dates(claim, record) for claim in record.claims) else ()
            # A caller's or a correction's sentence may repeat any source of the fact, and a shelf hides those.
            if isinstance(record, PastFact) and record.shelf and any(map(_rewords, record.claims)):
                yield Facet.SOURCE, (record.fact_uuid,)
        case Entity():
            yield Facet.SOURCE, _claimants(record)
            yield Facet.NAME, (record.name_key, *map(fold, record.aliases))
            yield Facet.ALIASED, ("",) if record.aliases else ()
            yield Facet.LABEL, map(fold, record.labels)
            yield Facet.EXTERNAL_ID, filter(None, (record.external_id, *record.other_ids))
        case Episode(path=str(path), next_version=None):
            yield Facet.PATH, (path,)
        case Community() | Job():
            yield Facet.SOURCE, record.sources
        case Merge():
            facts = [fact for fold_ in record.folds for fact in fold_]
            held: list[Entity | FactVersion] = [record.kept_before, *record.merged, *facts]
            yield Facet.SOURCE, [item.uuid for item in held]
            yield Facet.SOURCE, [end for fact in facts for end in (fact.source, fact.target)]
            yield Facet.SOURCE, [source for item in held for source in _claimants(item)]


def _gave_other_dates(claim: FactClaim, fact: FactVersion) -> bool:
    return claim.start not in (None, fact.start) or claim.stated_end not in (None, fact.stated_end)


def _rewords(claim: FactClaim) -> bool:
    return bool(claim.sentence) and not (claim.episode and claim.supports)


def _claimants(record: Entity | FactVersion) -> list[str]:
    return [claim.episode for claim in record.claims if claim.episode]
