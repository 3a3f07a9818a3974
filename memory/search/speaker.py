"""Finds who "I" is, and puts their name in a query."""

import asyncio
import re
from collections.abc import Sequence

from memory.common.names import distinct, fold
from memory.common.terms import STOP_TERMS, stem
from memory.read.reader import Reader
from memory.read.selectors import find_entity
from memory.search.lines import short_name
from store.records import Entity

_FIRST_PERSON = re.compile(
    r"(?<![\w.'’@/-])(?:(i)(?:['’](m|ve|d|ll))?|(me|myself)|(my|mine))(?![\w'’@/-]|\.\w)", re.IGNORECASE
)
_VERBS = {"m": " is", "ve": " has", "d": " would", "ll": " will"}
_REACH = 40
# "Tell me about Acme" is not about the speaker, and nor are "a gold mine" and "World War I".
_REQUEST = re.compile(r"(?:^\W*|\b(?:please|you) )(?:tell|show|give|remind|help) $", re.IGNORECASE)
_BEFORE_MINE = re.compile(r"(?:^|\b(?:of|is|are|was|were|than|and|or|to|like|with|as|about|not) )$", re.IGNORECASE)
_INNER_CAPITALIZED = re.compile(r"\w ([A-Z][a-z]+) $")


async def find_speakers(reader: Reader, group_ids: Sequence[str], speaker: str) -> list[Entity]:
    """Gives the speaker's entity in each group that has one. A name that fits several in one group is ambiguous."""
    found = await asyncio.gather(*(_find(reader, group_id, speaker) for group_id in group_ids))
    return [entity for entity in found if entity]


def about_speaker(query: str, speaker: str, entities: Sequence[Entity]) -> tuple[str, frozenset[str]]:
    """Gives the query with the speaker named, and the folded names that their own turns may be under.

    There are no such names unless the query is about them. Groups may know them by different names, and all are put in.
    """
    if with_name(query, "") == query:
        return query, frozenset()
    names = {speaker, *(name for one in entities for name in (one.name, *one.aliases, one.external_id or one.name))}
    shown = short_name(" ".join(distinct(entity.name for entity in entities)))
    return with_name(query, shown) if entities else query, frozenset(map(fold, names))


def with_name(query: str, name: str) -> str:
    """Turns "Where is my office?" into "Where is Eve's office?"."""

    def named(found: re.Match[str]) -> str:
        subject, verb, object_, possessive = found.groups()
        before = query[max(found.start() - _REACH, 0) : found.start()]
        if possessive:
            return f"{name}'s" if possessive.lower() == "my" or _BEFORE_MINE.search(before) else found[0]
        if object_:
            return found[0] if _REQUEST.search(before) else name
        if verb:
            return name + _VERBS.get(verb.lower(), "")
        title = _INNER_CAPITALIZED.search(before)
        return subject if title and stem(title[1].lower()) not in STOP_TERMS else name

    return _FIRST_PERSON.sub(named, query)


async def _find(reader: Reader, group_id: str, speaker: str) -> Entity | None:
    """An id goes before a name, since it is what tells namesakes apart."""
    by_id, by_name = await asyncio.gather(
        find_entity(reader, group_id, external_id=speaker),
        find_entity(reader, group_id, speaker),
        return_exceptions=True,
    )
    for found in (by_id, by_name):
        if isinstance(found, BaseException):
            raise found
        if found:
            return found
    entity = await reader.entity(speaker)
    return entity if entity and entity.group_id == group_id and not entity.is_value else None
