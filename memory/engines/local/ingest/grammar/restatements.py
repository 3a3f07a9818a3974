"""Restates as plain clauses what a speaker says with words left out or out of order.

    Do you like jazz? I love it.        I love jazz
    Do you have kids? I don't.          I do not have kids
    Golf is a sport I hate.             I hate golf
    Being retired, I read.              I am retired
    I had tea, my favourite drink.      my favourite drink is tea

The items keep their places in the text, so a fact's quote has all the words that it rests on.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from memory.engines.local.ingest.grammar.chunks import Chunk, long_noun_chunk, noun_chunk
from memory.engines.local.ingest.grammar.hedges import asserted_flags
from memory.engines.local.ingest.grammar.predicates import ENDS_CLAUSE
from memory.engines.local.ingest.grammar.sentence import END, NAME, Item, Sentence, covering
from memory.engines.local.ingest.lexicon.values import CHOSEN
from memory.english.lexicon import Form, has_form, singular, verbs
from memory.english.words import (
    ATTITUDES,
    AUXILIARIES,
    FUNCTION_WORDS,
    INTERJECTIONS,
    PREPOSITIONS,
    PRONOUNS,
    RELATIVES,
    words,
)

_MAX_REACH = 9
_BREAKS = (ENDS_CLAUSE - AUXILIARIES - RELATIVES - {"or"}) | INTERJECTIONS
_BEFORE_A_VERB = words("do not can cannot never")
_FEELINGS = ATTITUDES | {"stand"}
_PLACED = {"work": "at", "live": "in"}
_IS = ("is", "are")
_Items = list[Item] | None


def restatements(before: Sentence | None, sentence: Sentence) -> Iterator[Sentence]:
    """`before` is the speaker's previous sentence, which may be a question."""
    if _RULES.keys().isdisjoint(sentence.keys):
        return
    earlier = before.items if before else []
    both = Sentence([*earlier, *sentence.items], sentence.passage, "")
    for index, is_asserted in enumerate(asserted_flags(sentence), len(earlier)):
        rule = _RULES.get(both.key(index)) if is_asserted and not both[index].quoted else None
        if items := rule and rule(both, index):
            yield Sentence([*items, Item(END)], sentence.passage, "")


def _with_object(text: Sentence, index: int) -> _Items:
    """Gives "I love it", "I don't" and "which I love" the object that they stand for."""
    verb = index + 1
    while text.key(verb) in _BEFORE_A_VERB:
        verb += 1
    asked = _asked_verb(text, _clause_before(text, index))
    if text.key(index + 1) == "do" and text.key(verb) in _BREAKS:
        is_echo = asked and text.key(asked[0] - 2) == "do" and not text.times(verb, verb)
        return [*text.items[index:verb], *text.items[slice(*asked)]] if asked and is_echo else None
    gap = verb + 1 + (text.key(verb + 1) in PREPOSITIONS)
    clause, is_feeling = text.items[index:gap], text.key(verb) in _FEELINGS and gap == verb + 1
    if text.key(gap) in ("it", "them") and text.key(gap + 1) in _BREAKS:
        is_lasting = is_feeling or (asked and text.key(verb) in _PLACED and gap > verb + 1)
        thing = _antecedent(text, index, text.key(gap) == "them" and is_feeling) if is_lasting else None
        clause[-1] = replace(clause[-1], span=covering(clause[-1].span, text[gap].span))
        return thing and [*clause, *thing]
    link = text.key(index - 1)
    stop = index - (link in ("which", "that", "where"))
    stop -= text.key(stop - 1) == "," and stop < index
    if text.key(verb) in _PLACED and (link == "where") == (gap == verb + 1):
        is_whole = text.key(gap) in ENDS_CLAUSE or has_form(text.key(gap), Form.THIRD)
        place = _chunk_before(text, stop, lambda first: text.key(first) in ("the", NAME)) if is_whole else None
        return place and [*clause, *[Item(_PLACED[text.key(verb)])] * (link == "where"), *_items(text, place)]
    thing = _fronted(text, stop, gap) if is_feeling else None
    return thing and [*clause, *thing]


def _fronted(text: Sentence, stop: int, gap: int) -> _Items:
    """Finds the golf of "a sport I hate is golf", "golf is a sport I hate" and "about golf, which I hate"."""
    if text.key(gap) in _IS and text.key(stop - 1) not in _BREAKS | FUNCTION_WORDS:
        chunk = long_noun_chunk(text, gap + 1)
        return _items(text, chunk) if chunk and text.key(chunk.stop) in _BREAKS else None
    if text.key(gap) not in _BREAKS:
        return None
    if text.keys[stop : stop + 2] == [",", "which"]:
        chunk = _chunk_before(text, stop, lambda first: text.key(first - 1) in PREPOSITIONS)
    else:
        verb = next((at for at in (stop - 2, stop - 3) if text.key(at) in _IS), None)
        is_kind = verb and text.key(verb + 1) in ("something", "one", "a", "an")
        chunk = _chunk_before(text, verb, lambda first: text.key(first - 1) in _BREAKS) if verb and is_kind else None
    return chunk and _items(text, chunk)


def _with_subject(text: Sentence, index: int) -> _Items:
    """Gives "it is my favourite" the subject that it stands for."""
    mine = index + 2
    if text.key(index + 1) not in _IS or text.key(mine) != "my" or text.key(mine + 1) not in CHOSEN:
        return None
    thing = _antecedent(text, index, text.key(index) == "they") if text.key(mine + 2) in _BREAKS else None
    return thing and [*thing, *text.items[index + 1 : mine + 2]]


def _favourite(text: Sentence, index: int) -> _Items:
    """Reads "my favourite drink, tea", "tea, my favourite drink" and "my favourite place to go is Tarn"."""
    stop = index + 3
    if text.key(index + 1) not in CHOSEN or text.key(index + 2) in FUNCTION_WORDS | _BREAKS:
        return None
    chunk = None
    if text.key(stop) == "to" and (verb := text.find("is", stop + 2, stop + 4)):
        chunk = long_noun_chunk(text, verb + 1)
    elif text.key(stop) in _BREAKS and text.key(index - 1) == ",":
        chunk = _direct_object(text, index - 1)
    elif text.key(stop) == "," and text.key(index - 1) not in _IS:
        chunk = noun_chunk(text, stop + 1)
    if chunk is None or text.key(chunk.stop) not in _BREAKS:
        return None
    return [*text.items[index:stop], Item("is"), *_items(text, chunk)]


def _being(text: Sentence, index: int) -> _Items:
    """Reads "being retired, I ..." and "as a teacher I ..."."""
    subject = text.find("i", index + 2, index + 6)
    is_class = text.key(index) == "being" or text.key(index + 1) in ("a", "an")
    if subject is None or not is_class or text.key(index - 1) not in _BREAKS:
        return None
    # "As a child I lived in Oslo" is over.
    if not has_form(text.key(subject + 1), Form.BASE) or has_form(text.key(subject + 1), Form.PAST):
        return None
    return [Item("i", span=text[index].span), Item("am"), *text.items[index + 1 : subject]]


def _antecedent(text: Sentence, index: int, is_plural: bool) -> _Items:
    """Finds what the clause before `index` asked about, or else its object, if that is a name or a kind of thing."""
    stop = _clause_before(text, index)
    if asked := _asked_verb(text, stop):
        return text.items[asked[0] + 1 + (text.key(asked[0] + 1) in PREPOSITIONS) : stop]
    chunk = _direct_object(text, stop)
    if chunk is None or chunk.start > chunk.first:
        return None
    head = text.key(chunk.head)
    return _items(text, chunk) if (singular(head) != head) == is_plural else None


def _clause_before(text: Sentence, index: int) -> int:
    """Returns the index after the last word of the clause that ends at `index`."""
    stop = index
    while stop > max(index - 3, 0) and text.key(stop - 1) in _BREAKS:
        stop -= 1
    return stop


def _asked_verb(text: Sentence, stop: int) -> tuple[int, int] | None:
    """Finds the "like jazz" of a "do you like jazz" that ends at `stop`."""
    for verb in range(stop - 2, max(stop - _MAX_REACH, 1), -1):
        if text.key(verb) in _BREAKS:
            return None
        if text.key(verb - 1) in ("you", "u") and text.key(verb - 2) in ("do", "have") and verbs(text.key(verb)):
            return verb, stop
    return None


def _direct_object(text: Sentence, stop: int) -> Chunk | None:
    def follows_verb(first: int) -> bool:
        verb, before = text.key(first - 1), text.key(first - 2)
        has_subject = before in PRONOUNS | AUXILIARIES | {"not"} or has_form(verb, Form.PAST)
        return bool(verbs(verb)) and has_subject and verb not in ("is", "are", "am", "was", "were")

    return _chunk_before(text, stop, follows_verb)


def _chunk_before(text: Sentence, stop: int, may_start: Callable[[int], bool]) -> Chunk | None:
    chunks = (noun_chunk(text, first) for first in range(max(stop - _MAX_REACH, 0), stop) if may_start(first))
    return next((chunk for chunk in chunks if chunk and chunk.stop == stop), None)


def _items(text: Sentence, chunk: Chunk) -> list[Item]:
    return text.items[chunk.first : chunk.stop]


_RULES: dict[str, Callable[[Sentence, int], _Items]] = {
    "i": _with_object,
    "it": _with_subject,
    "they": _with_subject,
    "my": _favourite,
    "being": _being,
    "as": _being,
}
