"""Finds the entities that a question names."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from memory.common.indexing import Facet, having
from memory.common.names import fold
from memory.common.terms import terms
from memory.engines.local.ask.question_words import AUXILIARIES, FRAMING, GRAMMAR, NEGATIONS
from memory.english.tokenizer import Token, keys_of
from memory.read.reader import Reader
from store.query import Select
from store.records import Entity

_LONGEST_NAME = 24
# With more entities than this to a word, it is no one's own name.
_MOST_NAMESAKES = 200


class Mention(NamedTuple):
    """The tokens from `first` up to `stop`."""

    first: int
    stop: int
    entities: tuple[Entity, ...]
    # Written as a name, so not an ordinary word that some entity happens to be called.
    sure: bool
    # Only the first or last words of the entities' names.
    partial: bool = False

    @property
    def places(self) -> range:
        return range(self.first, self.stop)

    @property
    def name(self) -> str:
        return self.entities[0].name

    def written(self, text: str, tokens: Sequence[Token]) -> str:
        return text[tokens[self.first].start : tokens[self.stop - 1].end]

    def overlaps(self, other: "Mention") -> bool:
        return self.first < other.stop and other.first < self.stop


def proper_places(tokens: Sequence[Token]) -> set[int]:
    """The tokens whose capital marks a name: none in a question that is all capitals, and none that opens it."""
    if not any(token.text.islower() or not token.text.isascii() for token in tokens if token.text[0].isalpha()):
        return set()
    return {
        place
        for place, token in enumerate(tokens)
        if token.capitalised
        and token.key != "i"
        and (token.key not in GRAMMAR | NEGATIONS | FRAMING or (place and tokens[place - 1].key not in ".?!:"))
    }


async def find_mentions(
    reader: Reader, group_id: str, text: str, tokens: Sequence[Token], is_ordinary: Callable[[str], bool]
) -> list[Mention]:
    """In order. They may overlap, but none lies inside another. `is_ordinary` knows the words that name no one."""
    proper = proper_places(tokens)
    whole = await _whole_names(reader, group_id, text, tokens, proper)
    found = [mention for mention in whole if not any(_hides(other, mention) for other in whole)]
    taken = {place for mention in found if mention.sure for place in mention.places}
    free = proper - taken
    if not (proper or taken or any(len(mention.places) > 1 for mention in found)):
        taken = {place for mention in found for place in mention.places}
        free = {
            place
            for place, token in enumerate(tokens)
            if place not in taken and token.key.isalpha() and token.key not in GRAMMAR and not is_ordinary(token.key)
        }
    runs = _runs(sorted(free)) if proper else [range(place, place + 1) for place in sorted(free)]
    parts = await asyncio.gather(*(_partial_name(reader, group_id, tokens, run, bool(proper)) for run in runs))
    return sorted((*found, *filter(None, parts)), key=lambda mention: mention[:2])


async def _whole_names(
    reader: Reader, group_id: str, text: str, tokens: Sequence[Token], proper: set[int]
) -> list[Mention]:
    spans: defaultdict[str, list[range]] = defaultdict(list)
    for first, opening in enumerate(tokens):
        for stop in range(first + 1, min(first + _LONGEST_NAME, len(tokens)) + 1):
            written = fold(text[opening.start : tokens[stop - 1].end])
            for spelling in {written, written.replace("’", "'")}:
                spans[spelling].append(range(first, stop))
    named: defaultdict[range, list[Entity]] = defaultdict(list)
    for entity in await reader.select(Select(Entity, (group_id,), (having((group_id,), Facet.NAME, spans),))):
        for span in {span for name in (entity.name, *entity.aliases) for span in spans.get(fold(name), ())}:
            named[span].append(entity)
    found = []
    for span, entities in named.items():
        keys = [tokens[place].key for place in span]
        sure = not proper.isdisjoint(span) or (len(keys) > 1 and all(map(is_unspaced, keys)))
        # "Will" opens a question more often than it names someone, unless a verb follows.
        if sure or any(key[0].isalnum() and key not in GRAMMAR for key in keys) or _is_subject(tokens, span):
            entities.sort(key=lambda entity: (entity.created_at, entity.uuid))
            found.append(Mention(span.start, span.stop, tuple(entities), sure))
    return found


def is_unspaced(key: str) -> bool:
    return key[0].isalpha() and "\u0e00" <= key[0] <= "\ud7ff" and not "\u1e00" <= key[0] <= "\u1fff"


def _is_subject(tokens: Sequence[Token], span: range) -> bool:
    following = tokens[span.stop].key if span.stop < len(tokens) else ""
    return span.start == 0 and tokens[0].key in AUXILIARIES and following in AUXILIARIES | {"'s"}


def _hides(outer: Mention, inner: Mention) -> bool:
    return outer is not inner and outer.first <= inner.first and inner.stop <= outer.stop


def _runs(places: Sequence[int]) -> Iterator[range]:
    for _, pairs in groupby(enumerate(places), lambda pair: pair[1] - pair[0]):
        run = [place for _, place in pairs]
        yield range(run[0], run[-1] + 1)


async def _partial_name(
    reader: Reader, group_id: str, tokens: Sequence[Token], run: range, sure: bool
) -> Mention | None:
    """The whole run must fit, so that "Dana Okoro" is never taken for Dana Whitlock."""
    keys = tuple(tokens[place].key for place in run)
    words = terms(" ".join(keys))
    if not words or all(key in GRAMMAR for key in keys):
        return None
    holding = tuple(having((group_id,), Facet.WORD, (word,)) for word in set(words))
    candidates = await reader.select(Select(Entity, (group_id,), holding, limit=_MOST_NAMESAKES))
    fitting = [
        entity
        for entity in sorted(candidates, key=lambda entity: (entity.name, entity.uuid))
        if any(keys in (name[: len(keys)], name[-len(keys) :]) for name in map(keys_of, (entity.name, *entity.aliases)))
    ]
    if not fitting or len(candidates) == _MOST_NAMESAKES or (len(fitting) > 1 and not sure):
        return None
    return Mention(run.start, run.stop, tuple(fitting), sure, partial=True)
