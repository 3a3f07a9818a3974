"""Links the names in a question to the group's entities, by whole name, by alias or by part of a name."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from memory.common.indexing import Facet, having
from memory.common.names import fold
from memory.common.terms import terms
from memory.engines.local.ask.question_words import AUXILIARIES, FRAMING, NEGATIONS, STOP_WORDS
from memory.english.tokenizer import Token, keys_of, tokenize
from memory.read.reader import Reader
from store.query import Select
from store.records import Entity

_LONGEST_NAME = 24
# A word in the names of this many entities is too common to identify one.
_MOST_NAMESAKES = 200


class Mention(NamedTuple):
    """A span of tokens, from `first` up to `stop`, and the entities that it may name."""

    first: int
    stop: int
    entities: tuple[Entity, ...]
    # Written as a name, so not an ordinary word that some entity happens to be called.
    sure: bool
    # It matches only the first or last words of the entities' names.
    partial: bool = False

    @property
    def positions(self) -> range:
        return range(self.first, self.stop)

    @property
    def name(self) -> str:
        return self.entities[0].name

    @property
    def is_value(self) -> bool:
        return any(entity.is_value for entity in self.entities)

    def text_in(self, text: str, tokens: Sequence[Token]) -> str:
        return text[tokens[self.first].start : tokens[self.stop - 1].end]

    def overlaps(self, other: "Mention") -> bool:
        return self.first < other.stop and other.first < self.stop


def question_tokens(text: str) -> list[Token]:
    """Tokenizes a question, in which "'s" may stand apart from its word."""
    tokens: list[Token] = []
    for token in tokenize(text):
        if token.key == "s" and tokens and tokens[-1].key == "'" and tokens[-1].end == token.start:
            token = Token("'s", "'s", tokens.pop().start, token.end)
        tokens.append(token)
    return tokens


def proper_name_positions(tokens: Sequence[Token]) -> set[int]:
    """Returns the positions of the tokens whose capital marks a name.

    A question in all capitals has none, and the capital of a stop word that opens a sentence does not count.
    """
    if not any(token.text.islower() or not token.text.isascii() for token in tokens if token.text[0].isalpha()):
        return set()
    return {
        position
        for position, token in enumerate(tokens)
        if token.capitalised
        and token.key != "i"
        and (token.key not in STOP_WORDS | NEGATIONS | FRAMING or (position and tokens[position - 1].key not in ".?!:"))
    }


async def find_mentions(
    reader: Reader, group_id: str, text: str, tokens: Sequence[Token], is_ordinary: Callable[[str], bool]
) -> list[Mention]:
    """Returns the mentions in order of position. They may overlap, but no whole name lies inside another.

    `is_ordinary` tells the words that are not worth trying as part of a name.
    """
    proper = proper_name_positions(tokens)
    whole = await _whole_names(reader, group_id, text, tokens, proper)
    found = [mention for mention in whole if not any(_contains(other, mention) for other in whole)]
    taken = {position for mention in found if mention.sure for position in mention.positions}
    free = proper - taken
    if not (proper or taken or any(len(mention.positions) > 1 for mention in found)):
        taken = {position for mention in found for position in mention.positions}
        free = {
            position
            for position, token in enumerate(tokens)
            if position not in taken
            and token.key.isalpha()
            and token.key not in STOP_WORDS
            and not is_ordinary(token.key)
        }
    runs = _consecutive_ranges(sorted(free)) if proper else [range(position, position + 1) for position in sorted(free)]
    parts = await asyncio.gather(*(_partial_name(reader, group_id, tokens, run, bool(proper)) for run in runs))
    return sorted((*found, *filter(None, parts)), key=lambda mention: mention[:2])


def spans_by_spelling(text: str, tokens: Sequence[Token]) -> dict[str, list[range]]:
    """Returns where each run of tokens stands, by its folded text."""
    spans: defaultdict[str, list[range]] = defaultdict(list)
    for first, opening in enumerate(tokens):
        for stop in range(first + 1, min(first + _LONGEST_NAME, len(tokens)) + 1):
            written = fold(text[opening.start : tokens[stop - 1].end])
            for spelling in {written, written.replace("’", "'")}:
                spans[spelling].append(range(first, stop))
    return spans


async def _whole_names(
    reader: Reader, group_id: str, text: str, tokens: Sequence[Token], proper: set[int]
) -> list[Mention]:
    spans = spans_by_spelling(text, tokens)
    named: defaultdict[range, list[Entity]] = defaultdict(list)
    for entity in await reader.select(Select(Entity, (group_id,), (having((group_id,), Facet.NAME, spans),))):
        for span in {span for name in (entity.name, *entity.aliases) for span in spans.get(fold(name), ())}:
            named[span].append(entity)
    found = []
    for span, entities in named.items():
        keys = [tokens[position].key for position in span]
        sure = not proper.isdisjoint(span) or (len(keys) > 1 and all(map(is_unspaced, keys)))
        # "Will" opens a question more often than it names someone, unless a verb follows.
        if sure or any(key[0].isalnum() and key not in STOP_WORDS for key in keys) or _is_subject(tokens, span):
            entities.sort(key=lambda entity: (entity.created_at, entity.uuid))
            found.append(Mention(span.start, span.stop, tuple(entities), sure))
    return found


def is_unspaced(key: str) -> bool:
    """Whether the token is in a script such as Chinese or Thai, which is matched without relying on spaces."""
    return key[0].isalpha() and "\u0e00" <= key[0] <= "\ud7ff" and not "\u1e00" <= key[0] <= "\u1fff"


def _is_subject(tokens: Sequence[Token], span: range) -> bool:
    following = tokens[span.stop].key if span.stop < len(tokens) else ""
    return span.start == 0 and tokens[0].key in AUXILIARIES and following in AUXILIARIES | {"'s"}


def _contains(outer: Mention, inner: Mention) -> bool:
    return outer is not inner and outer.first <= inner.first and inner.stop <= outer.stop


def _consecutive_ranges(positions: Sequence[int]) -> Iterator[range]:
    for _, pairs in groupby(enumerate(positions), lambda pair: pair[1] - pair[0]):
        run = [position for _, position in pairs]
        yield range(run[0], run[-1] + 1)


async def _partial_name(
    reader: Reader, group_id: str, tokens: Sequence[Token], run: range, sure: bool
) -> Mention | None:
    """Links the start or end of a name. All of `run` must match, so "Dana Okoro" is never taken for Dana Whitlock."""
    keys = tuple(tokens[position].key for position in run)
    words = terms(" ".join(keys))
    if not words or all(key in STOP_WORDS for key in keys):
        return None
    conditions = tuple(having((group_id,), Facet.WORD, (word,)) for word in set(words))
    candidates = await reader.select(Select(Entity, (group_id,), conditions, limit=_MOST_NAMESAKES))
    fitting = [
        entity
        for entity in sorted(candidates, key=lambda entity: (entity.name, entity.uuid))
        if any(keys in (name[: len(keys)], name[-len(keys) :]) for name in map(keys_of, (entity.name, *entity.aliases)))
    ]
    if not fitting or len(candidates) == _MOST_NAMESAKES or (len(fitting) > 1 and not sure):
        return None
    return Mention(run.start, run.stop, tuple(fitting), sure, partial=True)
