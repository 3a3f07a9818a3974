"""Reads what takes the place of something else: "Bo replaced Ana as CEO", and "I meant Bergen, not Oslo"."""

from dataclasses import replace

from memory.engines.local.ingest.grammar.descriptions import ParseContext, apply_description, read_description
from memory.engines.local.ingest.grammar.noun_phrases import NounPhrases
from memory.engines.local.ingest.grammar.predicates import Predicate, PredicateParser, Subject
from memory.engines.local.ingest.grammar.sentence import END, NAME
from memory.engines.local.ingest.grammar.verb_groups import Expects, VerbGroup, verb_groups
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relation_phrases import Aspect
from memory.engines.local.ingest.statements import Tense
from memory.english.words import ARTICLES, FUNCTION_WORDS, INTERJECTIONS, PREPOSITIONS, words

_SUCCEEDS = words("replaced replaces succeeded succeeds")
_LEAD_INS = INTERJECTIONS | words("no wait correction typo my bad mistake , : - —")
_OPENINGS = [
    opening.split()
    for opening in (
        *("i meant to say", "i meant", "i mean", "meant", "make that", "that should be", "it should be", "should be"),
        *("it is", "it 's", "that is", "that 's", "it was", ""),
    )
]
_MOST_WORDS = 3


def read_succession(
    predicates: PredicateParser, names: NounPhrases, subject: Subject, start: int, group: VerbGroup
) -> Predicate | None:
    """Reads "replaced Ana as CEO", "took over from Ana as CEO" and "was succeeded as CEO by Bo"."""
    context, sentence = predicates.context, predicates.context.sentence
    verb, group = verb_groups(context, start, group)[-1]
    takes_over = sentence.key(verb) in ("took", "taken", "takes") and sentence.key(verb + 1) == "over"
    if not (takes_over or sentence.key(verb) in _SUCCEEDS) or group.negated or len(subject.referents) != 1:
        return None
    is_passive, at = group.expects is Expects.COMPLEMENT, verb + 1 + takes_over
    other = post = None
    for _ in range(2):
        if sentence.key(at) == "as" and (post := read_description(context, at + 1)):
            at = post.stop
        elif not other and (other := names.single_at(at + (is_passive or takes_over), as_object=True)):
            at = other.stop
    modifiers = predicates.read_modifiers(subject, start, at, replace(group, tense=Tense.PAST))
    if not (other and post and modifiers):
        return None
    heir, former = (*subject.referents, other.referents[0])[:: -1 if is_passive else 1]
    made = apply_description(context, heir, post, replace(modifiers, aspect=Aspect.BEGINS))
    for statement in made:
        context.builder.add_predecessor(statement, heir, former, modifiers)
    return Predicate(at, group, modifiers, made) if made else None


def read_correction(context: ParseContext) -> bool:
    """Reads a sentence that is only a correction, such as "Sorry, it's Bergen, not Oslo". Returns whether it is one."""
    sentence, start = context.sentence, 0
    while sentence.key(start) in _LEAD_INS:
        start += 1
    opening = next(words for words in _OPENINGS if sentence.keys[start : start + len(words)] == words)
    at = start + len(opening)
    is_reversed = sentence.key(at) == "not"
    first = _short_phrase(context, at + is_reversed)
    if first is None or sentence[at].quoted:
        return False
    at = first[1] + (sentence.key(first[1]) in (",", "-", "—"))
    at += sentence.key(at) == ("but" if is_reversed else "and")
    second = _short_phrase(context, at + (not is_reversed)) if is_reversed or sentence.key(at) == "not" else None
    stop = (second or first)[1]
    if not all(key in _LEAD_INS or key in (END, ".", "!") for key in sentence.keys[stop:]):
        return False
    if second is None and (is_reversed or "meant" not in opening or sentence.key(stop - 1) != NAME):
        return False
    right, wrong = (second, first) if second and is_reversed else (first, second)
    context.builder.add_correction(wrong[0] if wrong else Referent(""), right[0], (start, stop))
    return True


def read_displaced(context: ParseContext) -> None:
    """Reads the "instead of Ana", "rather than Ana" or ", not Ana" that follows a statement."""
    sentence = context.sentence
    for index, key in enumerate(sentence.keys):
        is_instead = key == "of" and "instead" in sentence[index].adverbs
        if is_instead or key == "not" or (key, sentence.key(index - 1)) == ("than", "rather"):
            at = (
                index
                + 1
                + (sentence.key(index + 1) in PREPOSITIONS and sentence.key(index + 1) in sentence.keys[:index])
            )
            named, stop = context.name_at(at), index - (sentence.key(index - 1) in (",", "and", "rather", "-"))
            if named and context.ends_phrase(named[1]):
                is_mistake = key == "not" and not {"sorry", "oops", "correction"}.isdisjoint(sentence.keys[:index])
                context.builder.add_displaced_name(named[0], (stop, named[1]), is_mistake)


def _short_phrase(context: ParseContext, index: int) -> tuple[Referent, int] | None:
    """Reads a name, or a few words that may be a value or a name in lower case, and returns the index after them."""
    sentence = context.sentence
    start = stop = index + (sentence.key(index) in ARTICLES)
    if referent := sentence.key(start) == NAME and sentence[start].referent:
        return referent, start + 1
    while stop - start < _MOST_WORDS and sentence.key(stop) not in FUNCTION_WORDS | _LEAD_INS | {END, NAME}:
        stop += 1
    written = sentence.written(sentence.span(start, stop))
    return (context.mentions.resolve(written, sure=False), stop) if any(map(str.isalnum, written)) else None
