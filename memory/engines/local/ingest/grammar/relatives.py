"""Reads that the speaker has the relatives and pets whom they mention with no name, or has lost them."""

from collections.abc import Sequence
from dataclasses import replace

from memory.engines.local.ingest.grammar.chunks import noun_chunk
from memory.engines.local.ingest.grammar.descriptions import ParseContext
from memory.engines.local.ingest.grammar.modifiers import Modifiers
from memory.engines.local.ingest.grammar.open_objects import Objects, OpenObjects, Phrasing
from memory.engines.local.ingest.grammar.sentence import NAME
from memory.engines.local.ingest.lexicon.nouns import FORMER, UNREAL
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relation_phrases import Aspect
from memory.engines.local.ingest.statements import Tense
from memory.english.lexicon import singular
from memory.english.words import FUNCTION_WORDS, words

_TIES = ("sibling_of", "relative_of", "married_to", "partner_of")
# Everybody has parents, so of these relations only the child and the pet are news.
_WARDS = ("parent_of", "owns")
_GONE = words("died dead death passed late lost left divorce divorced broke miss funeral")
_DEATHS = (["died"], ["passed", "away"], ["is", "dead"], ["are", "dead"], ["has", "died"], ["have", "died"])


def read_relatives(context: ParseContext, objects: OpenObjects, asserted: Sequence[bool]) -> None:
    sentence = context.sentence
    for index, key in enumerate(sentence.keys):
        if key != "my" or not asserted[index] or not (owner := context.antecedents.resolve(sentence, index)):
            continue
        start = index + 1
        while (head := _head_at(context, start)) and _read_relative(context, objects, owner, index, start, head):
            # "My wife and children"
            if sentence.key(head + 1) != "and" or sentence.key(head + 2) in FUNCTION_WORDS:
                break
            start = head + 2


def _head_at(context: ParseContext, start: int) -> int | None:
    sentence, chunk = context.sentence, noun_chunk(context.sentence, start)
    head = chunk and next((at for at in range(chunk.start, chunk.stop) if _ties(context, sentence.key(at))), None)
    # A named one has a fact of a built-in relation.
    if not head or NAME in sentence.keys[start : head + 4]:
        return None
    is_former = "first" in sentence.adverbs(start, head) or not (FORMER | UNREAL).isdisjoint(sentence.keys[start:head])
    return None if is_former else head


def _read_relative(
    context: ParseContext, objects: OpenObjects, owner: Referent, first: int, start: int, head: int
) -> bool:
    sentence, relative = context.sentence, objects.value(start, head + 1)
    death = next((said for said in _DEATHS if sentence.keys[head + 1 : head + 1 + len(said)] == said), None)

    def add(phrasing: Phrasing, article: str, modifiers: Modifiers) -> None:
        objects.add([owner], phrasing, Objects([relative._replace(article=article)], len(sentence.keys)), modifiers)

    if death:
        stop = head + 1 + len(death)
        died = Modifiers(Tense.PAST, tuple(sentence.times(head + 1, stop)), words=(first, stop))
        add(Phrasing("lost", Aspect.BEGINS), "their ", died)
        add(Phrasing("has"), "", replace(died, tense=Tense.PRESENT, aspect=Aspect.ENDS, denied=True))
    elif _GONE.isdisjoint(sentence.keys) and any(map(_is_news, _ties(context, sentence.key(head)))):
        is_one = singular(sentence.key(head)) == sentence.key(head)
        article = "an " if sentence.key(start)[0] in "aeiou" else "a "
        add(Phrasing("has"), article * is_one, Modifiers(words=(first, head + 1)))
    return not death


def _ties(context: ParseContext, noun: str) -> list[tuple[str, bool]]:
    """Returns each relation of kinship that the noun names, and whether it is read in reverse."""
    ties = ((sense.relation.everyday_name, sense.inverse) for sense in context.phrases.noun(noun) if sense.relation)
    return [tie for tie in ties if noun != "partner" and (_is_news(tie) or tie[0] == "parent_of")]


def _is_news(tie: tuple[str, bool]) -> bool:
    """Whether it is worth storing that somebody has such a relative."""
    name, inverse = tie
    return name in _TIES or (name in _WARDS and inverse)
