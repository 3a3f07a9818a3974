"""Reads predicates whose object stands elsewhere in the sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from memory.engines.local.ingest.grammar.modifiers import Manner
from memory.engines.local.ingest.grammar.predicates import ENDS_CLAUSE, Predicates, Subject
from memory.engines.local.ingest.grammar.verb_groups import Expects, VerbGroup, wordings
from memory.engines.local.ingest.mentions import Actor
from memory.engines.local.ingest.relation_phrases import Aspect, Sense
from memory.engines.local.ingest.statements import Tense
from memory.english.time_phrases import Bound
from memory.english.words import AUXILIARIES

_ENDS_VERB = (ENDS_CLAUSE - AUXILIARIES) | {"in", "at", "on", "as", "each"}
_MAX_VERB_ITEMS = 5


def mutual(predicates: Predicates, subject: Subject, start: int) -> bool:
    """Reads "Ana and Ben got married" as "Ana got married to Ben"."""
    for group, senses, manner in _completed(predicates, subject, start, ("", "to", "with", "from")):
        together = "together" in manner.adverbs
        both = [
            sense._replace(needs="")
            for sense in senses
            if sense.relation and sense.relation.symmetric and (together or not sense.needs)
        ]
        dated = manner.tense is Tense.PAST and any(time.bound is Bound.AT for time in manner.times)
        if both and dated and group.expects is Expects.COMPLEMENT and both[0].aspect is Aspect.HOLDS:
            manner = replace(manner, aspect=Aspect.BEGINS)  # "Were married in 2019" tells of a wedding.
        if predicates.state(subject.actors[:1], both, subject.actors[1:], manner):
            return not together
    return False


def stranded(predicates: Predicates, subject: Subject, start: int, links: Sequence[str], objects: list[Actor]) -> None:
    for _, senses, manner in _completed(predicates, subject, start, links):
        if predicates.state(subject.actors, senses, objects, replace(manner, bare=True)):
            return


def _completed(
    predicates: Predicates, subject: Subject, start: int, links: Sequence[str]
) -> Iterator[tuple[VerbGroup, list[Sense], Manner]]:
    """The wordings that the verb at `start` makes with each of the words that could have been left out."""
    line = predicates.scene.line
    stop = next((at for at in range(start + 1, start + _MAX_VERB_ITEMS) if line.key(at) in _ENDS_VERB), None)
    if stop is None or (links[0] == "at" and line.key(stop) in links):
        return
    for link in links:
        scene = replace(predicates.scene, line=line.ending(stop, link))
        for group, match in wordings(scene, start, VerbGroup(), subject.plural):
            manner = predicates.manner(subject, start, predicates.clause_end(stop), group)
            if manner and match.stop == stop + bool(link):
                yield group, match.senses, manner
