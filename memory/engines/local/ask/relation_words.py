"""The words that point to a relation: those of its name, of its ontology phrases, and of its everyday wordings."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from memory.common.names import fold, relation_words
from memory.common.terms import stem
from memory.engines.local.ask import question_words as en
from memory.engines.local.ask.linking import is_unspaced
from memory.engines.local.ingest.lexicon.relations import EVERYDAY, Everyday


class Phase(Enum):
    """Whether a word speaks of a fact's holding, or of one of its ends, as "join" and "leave" do."""

    HOLDS = auto()
    BEGINS = auto()
    ENDS = auto()


class Cue(NamedTuple):
    text: str
    # The fact's subject is the one who does it, or is it: true of "manages" and "manager of", false of "has manager".
    source_is_agent: bool
    prepositions: frozenset[str] = frozenset()
    phase: Phase = Phase.HOLDS
    noun: bool = False

    @property
    def root(self) -> str:
        return en.root(self.text)


def own_cues(wording: str) -> list[Cue]:
    """Of a relation's name, or of a phrase that reads from its subject to its object."""
    words = fold(relation_words(wording)).replace("-", " ").split()
    content = [word for word in words if word not in en.AUXILIARIES | en.PREPOSITIONS | en.DETERMINERS]
    cues: list[Cue] = []
    for word in content:
        after = words[words.index(word) + 1 :]
        preposition = next((other for other in after if other in en.PREPOSITIONS), "")
        is_verb = is_unspaced(word) or en.is_past(word) or (en.is_plural(word) and words[0] not in en.HAVE)
        # In "place of birth" and "depends on project" the nouns say what the object is; in "member of", the subject.
        leads = word == content[0] and (is_verb or (bool(preposition) and after[-1] in en.PREPOSITIONS))
        prepositions = frozenset({preposition} - {"", "of", "by"})
        cues.append(Cue(word, leads and preposition != "by", prepositions, noun=not (leads and is_verb)))
    return cues


def everyday_meaning(name: str) -> tuple[Everyday, bool] | None:
    """The everyday relation that goes by this name, and whether it runs the same way."""
    return _BY_SPELLING.get(_spelling(name))


def everyday_cues(everyday: Everyday, forward: bool) -> Iterator[Cue]:
    phases = {everyday.holds: Phase.HOLDS, everyday.begins: Phase.BEGINS, everyday.moves: Phase.BEGINS}
    for wordings, phase in (*phases.items(), (everyday.ends, Phase.ENDS)):
        for wording, ahead in _listed(wordings):
            yield from _wording_cues(wording.split(), ahead == forward, phase)
    for noun, ahead in _listed(everyday.nouns):
        yield Cue(noun, ahead == forward, noun=True)
    for spelling, ahead in ((everyday.name, True), *_listed(everyday.spellings)):
        for cue in own_cues(spelling)[-1:]:
            yield cue._replace(source_is_agent=cue.source_is_agent == (ahead == forward))


def _wording_cues(slots: Sequence[str], source_is_agent: bool, phase: Phase) -> Iterator[Cue]:
    """Only a wording that one word carries: "resign from" gives a cue, and "take a job at" does not."""
    loose = slots[-1].startswith("!")
    options = [slot.split("|") for slot in slots if slot not in ("*", "be") and slot[0] != "!" and slot[-1] != "?"]
    prepositions = frozenset(word for words in options for word in words if word in en.PREPOSITIONS)
    heads = [words for words in options if en.PREPOSITIONS.isdisjoint(words)]
    has_object = "*" in slots and (len(options) > 2 or len(options[0]) > 1)
    if len(heads) == 1 and not has_object and not (loose and phase is Phase.HOLDS):
        for head in heads[0]:
            if head not in en.GRAMMAR and en.root(head) not in en.LIGHT_ROOTS:
                yield Cue(head, source_is_agent, prepositions - {"by", "of"}, phase)


def _listed(text: str) -> Iterator[tuple[str, bool]]:
    return ((item.removeprefix("~"), not item.startswith("~")) for item in text.split(", ") if item)


def _spelling(name: str) -> tuple[str, ...]:
    return tuple(stem(word) for word in relation_words(name).split() if word not in en.AUXILIARIES)


_BY_SPELLING = {
    _spelling(spelling): (everyday, forward)
    for everyday in EVERYDAY
    for spelling, forward in _listed(everyday.spellings)
} | {_spelling(everyday.name): (everyday, True) for everyday in EVERYDAY}
EVERYDAY_ROOTS = frozenset(cue.root for everyday in EVERYDAY for cue in everyday_cues(everyday, True))
