"""Reads a speaker's standing instructions: "Always answer in French", "Never book aisle seats", "Call me Evie"."""

from memory.common.blanking import BLANK
from memory.engines.local.ingest.grammar.descriptions import ParseContext
from memory.engines.local.ingest.grammar.modifiers import Modifiers
from memory.engines.local.ingest.grammar.sentence import END, NAME, Sentence, covering
from memory.engines.local.ingest.grammar.value_phrases import Found, FoundValues, ValuePhrases
from memory.engines.local.ingest.values import Reading
from memory.english.lexicon import Form, verbs
from memory.english.words import ATTITUDES, INTERJECTIONS, words

_MAX_ITEMS = 30
# What these say is advice to the user, and nothing to keep.
_MACHINES = words("assistant ai bot agent system model tool")
_OPENERS = INTERJECTIONS | words("please and but so from on you can should must to remember , : - — ;")
# After "always" or "never", these are about the speaker: "Always get lost there".
_NOT_AT_WILL = ATTITUDES | words("have get become come know see need want feel mind")
_NEXT_CLAUSE = words("i we he she they never please thanks")


def read_instruction(context: ParseContext, index: int, follows_one: bool = False) -> int:
    """Reads the instruction at `index` if there is one, and returns the index after it, or else 0."""
    sentence, speaker = context.sentence, context.antecedents.speaker
    if speaker is None or speaker.name.lower() in _MACHINES or sentence[index].quoted:
        return 0
    start = _after_openers(sentence, index)
    # In "I walk to work and never take the bus", nobody is being told.
    is_own_clause = (
        follows_one
        or all(key in _OPENERS for key in sentence.keys[:index])
        or "please" in sentence.keys[index:start]
        or sentence.key(index - 1) in ("so", ";", "-", "—")
    )
    if sentence.keys[start : start + 2] == ["call", "me"] and (is_own_clause or sentence.key(index - 1) != "and"):
        return _read_name(context, start)
    start += sentence.key(start) == "please"
    verb = start + (sentence.key(start) == "never")
    verb += sentence.key(verb) == "ever"
    is_standing = verb > start or "always" in sentence.adverbs(index, start)
    if not (is_standing and is_own_clause and _is_an_order(sentence.key(verb))):
        return 0
    if "can" in sentence.keys[index:start] or (stop := _end(sentence, verb)) - verb < 2:
        return 0
    rest = sentence.written(covering(sentence.span(verb, stop), sentence[stop].lifted_span))
    if BLANK in rest:
        return 0
    instruction = context.mentions.value(Reading(f"{'never' if verb > start else 'always'} {rest}"))
    items = start, stop
    context.builder.add(speaker, context.builder.senses("has_instruction"), instruction, Modifiers(words=items), items)
    return read_instruction(context, stop, follows_one=True) or stop


def _is_an_order(word: str) -> bool:
    return Form.BASE in verbs(word).get(word, Form.PAST) and word not in _NOT_AT_WILL


def _after_openers(sentence: Sentence, index: int) -> int:
    while sentence.key(index) in _OPENERS and "always" not in sentence[index].adverbs:
        index += 1
    return index


def _end(sentence: Sentence, verb: int) -> int:
    """Returns the index after the instruction that has this verb, or the verb's own if it is too long."""
    for stop in range(verb + 1, verb + _MAX_ITEMS):
        key, following = sentence.key(stop), sentence[stop + 1]
        is_next = following.key in _NEXT_CLAUSE or "always" in following.adverbs
        if key in (END, ";", "because", "please") or (key in (",", "and", "but", "-", "—") and is_next):
            return stop - (sentence.key(stop - 1) == ",")
    return verb


def _read_name(context: ParseContext, start: int) -> int:
    sentence, stop = context.sentence, start + 3
    is_closed = sentence.key(stop) in (END, ",", ";", "and", "please", "not", "of", "from")
    if sentence.key(start + 2) != NAME or not is_closed or sentence.times(start, stop):
        return 0
    assert context.antecedents.speaker
    # The name is taken as written, with any title.
    written = sentence.written(sentence.span(start + 1, stop)).partition(" ")[2]
    found = FoundValues([Found(Reading(written), (start + 2, stop))], stop)
    (sense,) = context.builder.senses("goes_by")
    ValuePhrases(context).add([context.antecedents.speaker], sense, found, Modifiers(words=(start, stop)))
    return stop
