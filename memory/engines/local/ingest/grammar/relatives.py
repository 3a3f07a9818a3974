"""Reads that the speaker has the relatives and pets whom they mention with no name: "my two brothers"."""

from collections.abc import Sequence

from memory.engines.local.ingest.grammar.chunks import noun_chunk
from memory.engines.local.ingest.grammar.descriptions import ParseContext
from memory.engines.local.ingest.grammar.modifiers import Modifiers
from memory.engines.local.ingest.grammar.open_objects import Objects, OpenObjects, Phrasing
from memory.engines.local.ingest.grammar.sentence import NAME
from memory.engines.local.ingest.lexicon.nouns import FORMER, UNREAL
from memory.english.lexicon import singular
from memory.english.words import words

_TIES = ("sibling_of", "relative_of", "married_to", "partner_of")
# Everybody has parents, so of these relations only the child and the pet are news.
_WARDS = ("parent_of", "owns")
_GONE = words("died dead death passed late lost left divorce divorced broke miss funeral")


def read_relatives(context: ParseContext, objects: OpenObjects, asserted: Sequence[bool]) -> None:
    sentence = context.sentence
    if "my" not in sentence.keys or not _GONE.isdisjoint(sentence.keys):
        return
    for index, key in enumerate(sentence.keys):
        chunk = noun_chunk(sentence, index) if key == "my" and asserted[index] else None
        head = chunk and next((at for at in range(chunk.start, chunk.stop) if _is_kin(context, sentence.key(at))), None)
        if not head or not (owner := context.antecedents.resolve(sentence, index)):
            continue
        # A named one has a fact of a built-in relation.
        is_named = NAME in sentence.keys[index : head + 4]
        if is_named or not (FORMER | UNREAL).isdisjoint(sentence.keys[index:head]):
            continue
        relative = objects.value(index + 1, head + 1)
        if singular(sentence.key(head)) == sentence.key(head):
            relative = relative._replace(article="an " if sentence.key(index + 1)[0] in "aeiou" else "a ")
        modifiers = Modifiers(words=(index, head + 1))
        objects.add([owner], Phrasing("has"), Objects([relative], len(sentence.keys)), modifiers)


def _is_kin(context: ParseContext, noun: str) -> bool:
    ties = ((sense.relation.everyday_name, sense.inverse) for sense in context.phrases.noun(noun) if sense.relation)
    return noun != "partner" and any(name in _TIES or (name in _WARDS and inverse) for name, inverse in ties)
