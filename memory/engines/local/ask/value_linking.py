"""Links the values in a question, such as "peanuts" or "20 EUR", to the stand-ins of the facts that have them."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Sequence

from memory.common.indexing import Facet, having
from memory.common.names import fold
from memory.common.terms import terms
from memory.common.values import stand_in
from memory.engines.local.ask.entity_linking import Mention, proper_name_positions, spans_by_spelling
from memory.engines.local.ask.question_words import STOP_WORDS
from memory.engines.local.ask.timing import read_timing
from memory.engines.local.ask.word_match import names_a_relation
from memory.english.lexicon import singular
from memory.english.tokenizer import Token
from memory.loops.run import Run
from memory.loops.tools.arguments import MOST_GATHERED
from store.query import Compare, Select
from store.records import Entity, Fact


async def with_values(
    run: Run, group_id: str, text: str, tokens: Sequence[Token], names: Sequence[Mention], relations: Collection[str]
) -> list[Mention]:
    """Returns the mentions of names with those of values added, in order of position. A sure name is no value."""
    taken = {position for name in names if name.sure and not name.partial for position in name.positions}
    dated = read_timing([token.key for token in tokens], run.now).positions
    free = {
        position
        for position, token in enumerate(tokens)
        if position not in taken and position not in dated
        if token.key not in STOP_WORDS and not names_a_relation(token.key, relations)
    }
    words = {term for position in free for term in terms(tokens[position].text)}
    is_value = Compare("is_value", "=", True)
    queries = [
        Select(Fact, (group_id,), (having((group_id,), Facet.WORD, (word,)), is_value), limit=MOST_GATHERED)
        for word in words
    ]
    spans = spans_by_spelling(text, tokens)
    # "Cats" and "a cat" are one value.
    for spelling, places in list(spans.items()):
        spans.setdefault(_bare(spelling), places)
    found: defaultdict[range, dict[str, Entity]] = defaultdict(dict)
    for facts in await asyncio.gather(*map(run.versions, queries)):
        for fact in facts:
            for spelling in (
                {fold(fact.value.text), fold(fact.value.written), _bare(fold(fact.value.text))} if fact.value else ()
            ):
                for span in spans.get(spelling, ()):
                    if not (free.isdisjoint(span) or taken.issuperset(span)):
                        found[span][fact.target] = stand_in(fact)
    proper = proper_name_positions(tokens)
    values = {
        span: Mention(span.start, span.stop, tuple(entities.values()), not proper.isdisjoint(span))
        for span, entities in found.items()
    }
    mentions = []
    for name in names:
        # One word may be an entity in some facts and a value in others.
        same = None if name.partial else values.pop(name.positions, None)
        mentions.append(name._replace(entities=(*name.entities, *same.entities)) if same else name)
    mentions += values.values()
    kept = [mention for mention in mentions if not any(_hides(value, mention) for value in values.values())]
    return sorted(kept, key=lambda mention: mention[:2])


def _bare(text: str) -> str:
    *before, last = text.split() or [""]
    return " ".join((*before[before[:1] in (["a"], ["an"], ["the"]) :], singular(last)))


def _hides(value: Mention, other: Mention) -> bool:
    """Whether the other mention is a part of the value, as "20" is of "20 EUR"."""
    return value is not other and value.first <= other.first and other.stop <= value.stop
