"""Reads predicates whose object stands elsewhere in the sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from memory.engines.local.ingest.grammar.modifiers import Modifiers
from memory.engines.local.ingest.grammar.predicates import ENDS_CLAUSE, PredicateParser, Subject
from memory.engines.local.ingest.grammar.verb_groups import Expects, VerbGroup, match_wordings
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relation_phrases import Aspect, Sense
from memory.engines.local.ingest.statements import Tense
from memory.english.time_phrases import Bound
from memory.english.words import AUXILIARIES

_ENDS_VERB = (ENDS_CLAUSE - AUXILIARIES) | {"in", "at", "on", "as", "each"}
_MAX_VERB_ITEMS = 5
_EARLIER_PARTNER = re.compile(r"\bmy (?:first|ex|former|previous)\b", re.IGNORECASE)


def read_reciprocal(predicates: PredicateParser, subject: Subject, start: int) -> bool:
    """Reads "Ana and Ben got married" as "Ana got married to Ben". Returns whether the clause needs no more reading."""
    for group, senses, modifiers in _completed_wordings(predicates, subject, start, ("", "to", "with", "from")):
        together = "together" in modifiers.adverbs
        both = [
            sense._replace(condition="")
            for sense in senses
            if sense.relation and sense.relation.symmetric and (together or not sense.condition)
        ]
        dated = modifiers.tense is Tense.PAST and any(time.bound is Bound.AT for time in modifiers.times)
        if both and dated and group.expects is Expects.COMPLEMENT and both[0].aspect is Aspect.HOLDS:
            modifiers = replace(modifiers, aspect=Aspect.BEGINS)  # "Were married in 2019" tells of a wedding.
        if predicates.add_statements(subject.referents[:1], both, subject.referents[1:], modifiers):
            return not together
    return False


def read_parting(predicates: PredicateParser, subject: Subject, start: int) -> None:
    """Reads "we broke up" and "they divorced", where the words do not say who the two are."""
    is_earlier = bool(_EARLIER_PARTNER.search(predicates.context.sentence.before(start)))
    for _, senses, modifiers in _completed_wordings(predicates, subject, start, ("",)):
        mutual = [sense for sense in senses if sense.relation and sense.relation.symmetric]
        modifiers = replace(modifiers, is_local=is_earlier)
        if modifiers.tense is not Tense.PRESENT and predicates.add_statements(
            subject.referents, mutual, [Referent("")], modifiers
        ):
            return


def read_fronted_object(
    predicates: PredicateParser, subject: Subject, start: int, links: Sequence[str], objects: list[Referent]
) -> None:
    """Reads a verb whose object came before it, as in "Acme, where Ana works". `links` are the prepositions to try."""
    for _, senses, modifiers in _completed_wordings(predicates, subject, start, links):
        if predicates.add_statements(subject.referents, senses, objects, replace(modifiers, bare=True)):
            return


def _completed_wordings(
    predicates: PredicateParser, subject: Subject, start: int, links: Sequence[str]
) -> Iterator[tuple[VerbGroup, list[Sense], Modifiers]]:
    """Yields the wordings that the verb at `start` makes with each of the words that could have been left out."""
    sentence = predicates.context.sentence
    stop = next((at for at in range(start + 1, start + _MAX_VERB_ITEMS) if sentence.key(at) in _ENDS_VERB), None)
    if stop is None or (links[0] == "at" and sentence.key(stop) in links):
        return
    for link in links:
        context = replace(predicates.context, sentence=sentence.truncated(stop, link))
        for group, match in match_wordings(context, start, VerbGroup(), subject.plural):
            modifiers = predicates.read_modifiers(subject, start, predicates.clause_end(stop), group)
            modifiers = modifiers or predicates.read_denial(start, stop, group)
            if modifiers and match.stop == stop + bool(link):
                yield group, match.senses, modifiers
