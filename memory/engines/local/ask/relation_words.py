"""Finds a relation's cues, the words that point to it, in its name, ontology phrases and everyday wordings."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from memory.common.names import fold, relation_words
from memory.common.terms import stem
from memory.engines.local.ask.entity_linking import is_unspaced
from memory.engines.local.ask.question_words import (
    AUXILIARIES,
    CLASSIFYING_ROOTS,
    DETERMINERS,
    LIGHT_ROOTS,
    NEGATIONS,
    PREPOSITIONS,
    STOP_WORDS,
    is_past,
    is_plural,
    may_be,
    root_of,
)
from memory.engines.local.ingest.lexicon.relations import EVERYDAY, Everyday, Kind
from memory.english.lexicon import Form, Part, has_form, singular
from memory.english.words import HAVE


class Phase(Enum):
    """Whether a word is about a fact's holding, its start ("join") or its end ("leave")."""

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
        return root_of(self.text)


def cues_of(wording: str) -> list[Cue]:
    """Returns the cues in a relation's name, or in a phrase that reads from its subject to its object."""
    words = fold(relation_words(wording)).replace("-", " ").split()
    content = [word for word in words if word not in AUXILIARIES | PREPOSITIONS | DETERMINERS | NEGATIONS]
    cues: list[Cue] = []
    for word in content:
        after = words[words.index(word) + 1 :]
        preposition = next((other for other in after if other in PREPOSITIONS), "")
        inflected = is_past(word) or (is_plural(word) and words[0] not in HAVE and may_be(word, Part.VERB))
        # "Beat" and "hit" do not show their tense.
        inflected |= words == [word] and has_form(word, Form.PAST)
        is_verb = is_unspaced(word) or inflected or not NEGATIONS.isdisjoint(words)
        # In "place of birth" and "depends on project" the nouns say what the object is; in "member of", the subject.
        leads = word == content[0] and (is_verb or (bool(preposition) and after[-1] in PREPOSITIONS))
        prepositions = frozenset({preposition} - {"", "of", "by"})
        cues.append(Cue(word, leads and preposition != "by", prepositions, noun=not (leads and is_verb)))
    return cues


def is_classifying(name: str) -> bool:
    """Whether the relation says what its subject is, as `is`, `has_role` and `gender` do."""
    words = relation_words(name).split()
    # Folding runs `hasRole` together.
    last = words[-1].removeprefix("has")
    return words in (["is"], ["is", "a"], ["works", "as"]) or root_of(last) in CLASSIFYING_ROOTS


def everyday_meaning(name: str) -> tuple[Everyday, bool] | None:
    """Returns the everyday relation that goes by this name, and whether it runs in the same direction."""
    key = _spelling_key(name)
    return _BY_SPELLING.get(key) or _BY_PERSON_NOUN.get(key[-1] if key else "")


def everyday_cues(everyday: Everyday, forward: bool) -> Iterator[Cue]:
    if also := everyday_meaning(_ALSO_ANSWERS.get(everyday.name, "-")):
        yield from everyday_cues(also[0], forward)
    phases = {everyday.holds: Phase.HOLDS, everyday.begins: Phase.BEGINS, everyday.moves: Phase.BEGINS}
    for wordings, phase in (*phases.items(), (everyday.ends, Phase.ENDS)):
        for wording, ahead in _directed_entries(wordings):
            yield from _wording_cues(wording.split(), ahead == forward, phase)
    for noun, ahead in _directed_entries(everyday.nouns):
        yield Cue(noun, ahead == forward, noun=True)
    for spelling, ahead in ((everyday.name, True), *_directed_entries(everyday.spellings)):
        for cue in cues_of(spelling)[-1:]:
            yield cue._replace(source_is_agent=cue.source_is_agent == (ahead == forward))


def _wording_cues(slots: Sequence[str], source_is_agent: bool, phase: Phase) -> Iterator[Cue]:
    """Yields cues only if one word carries the meaning: "resign from" gives one, and "take a job at" does not."""
    loose = slots[-1].startswith("!")
    options = [slot.split("|") for slot in slots if slot not in ("*", "be") and slot[0] != "!" and slot[-1] != "?"]
    prepositions = frozenset(word for words in options for word in words if word in PREPOSITIONS)
    heads = [words for words in options if PREPOSITIONS.isdisjoint(words)]
    has_object = "*" in slots and (len(options) > 2 or len(options[0]) > 1)
    if len(heads) == 1 and not has_object and not (loose and phase is Phase.HOLDS):
        for head in heads[0]:
            if head not in STOP_WORDS and root_of(head) not in LIGHT_ROOTS:
                yield Cue(head, source_is_agent, prepositions - {"by", "of"}, phase)


def _directed_entries(text: str) -> Iterator[tuple[str, bool]]:
    """Yields each entry of a lexicon list, and whether it reads forward, that is, has no `~`."""
    return ((item.removeprefix("~"), not item.startswith("~")) for item in text.split(", ") if item)


def _spelling_key(name: str) -> tuple[str, ...]:
    return tuple(stem(singular(word)) for word in relation_words(name).split() if word not in AUXILIARIES)


_BY_SPELLING = {
    _spelling_key(spelling): (everyday, forward)
    for everyday in EVERYDAY
    for spelling, forward in _directed_entries(everyday.spellings)
} | {_spelling_key(everyday.name): (everyday, True) for everyday in EVERYDAY}
# `father` and `line_manager` go by their last word.
_BY_PERSON_NOUN = {
    stem(noun): (everyday, not forward)
    for everyday in EVERYDAY
    if everyday.subject is everyday.object is Kind.PERSON and everyday.name != "relative_of"
    for noun, forward in _directed_entries(everyday.nouns)
    if not forward or everyday.name != "reports_to"
}
# A person's location is where they live, and their birthplace is where they are from.
_ALSO_ANSWERS = {"located_in": "lives in", "born_in": "comes from"}
EVERYDAY_ROOTS = frozenset(cue.root for everyday in EVERYDAY for cue in everyday_cues(everyday, True))
# The nouns that go with an everyday verb, as "native" does with "come from".
NOUNS_OF_VERB = {
    cue.root: [noun for noun, _ in _directed_entries(everyday.nouns)][:4]
    for everyday in reversed(EVERYDAY)
    for cue in everyday_cues(everyday, True)
    if everyday.nouns and not cue.noun and cue.phase is Phase.HOLDS
}
