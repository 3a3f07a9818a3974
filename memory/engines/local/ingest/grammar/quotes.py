"""Finds the words that say each statement of a sentence.

Forgetting a fact blanks its quote. So a quote is the fact's own clause, and stops short of what only another fact
needs: "I live in Rome and work at Acme" has "I live in Rome" and "work at Acme".
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from memory.engines.local.ingest.grammar.sentence import END, NAME, Sentence, covering
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.statements import Statement
from memory.english.words import ARTICLES, CONNECTIVES, PREPOSITIONS, PRONOUNS
from store.records import TextSpan

# Some items of a sentence: the index of the first, and that after the last.
_Items: TypeAlias = tuple[int, int]
_SUBJECTS = ("i", "we", "he", "she", "it", "they")
_JOINS = (",", "(", ":", "named", "called")


class Saying(NamedTuple):
    """A statement, with its two ends in the roles that the grammar gave them."""

    statement: Statement
    subject: Referent
    other: Referent
    words: _Items
    value_at: _Items | None


class _Extent(NamedTuple):
    whole: _Items
    # The name or value that the quote must have.
    core: _Items


def find_quotes(sentence: Sentence, sayings: Sequence[Saying]) -> Iterator[TextSpan]:
    named: defaultdict[Referent | None, list[int]] = defaultdict(list)
    for index, item in enumerate(sentence.items if sayings else ()):
        if item.key == NAME:
            named[item.referent].append(index)
    subjects: defaultdict[_Items, set[Referent]] = defaultdict(set)
    for saying in sayings:
        subjects[saying.words].add(saying.subject)
    joint = {words: _joint_subject(sentence, words[0], referents, named) for words, referents in subjects.items()}
    extents = [
        _extent(sentence, saying, named[saying.subject], named[saying.other], joint[saying.words].get(saying.subject))
        for saying in sayings
    ]
    distinct = set(extents)
    for saying, extent in zip(sayings, extents, strict=True):
        kept = (*named[saying.subject], *named[saying.other], *joint[saying.words].values())
        own = {extent.core, *((index, index + 1) for index in kept)}
        start, stop = _without(sentence, extent, [other for other in distinct if other.core not in own])
        yield _text_span(sentence, start, stop, extent.whole)


def _joint_subject(
    sentence: Sentence, verb: int, subjects: Collection[Referent], named: Mapping[Referent | None, list[int]]
) -> dict[Referent, int]:
    """Finds where each of "Tom and I" stands, if together they are the subject just before `verb`."""
    if len(subjects) < 2:
        return {}
    before = {referent: [index for index in named.get(referent, ()) if index < verb] for referent in subjects}
    for referent, places in before.items():
        places += (at for at in range(verb) if sentence.key(at) in (("i", "me") if referent.is_speaker else ()))
    found = {referent: max(places) for referent, places in before.items() if places}
    return found if verb - 1 in found.values() else {}


def _extent(
    sentence: Sentence, saying: Saying, subject_at: list[int], other_at: list[int], joint_at: int | None
) -> _Extent:
    start, stop = saying.words

    def distance(index: int) -> int:
        return max(start - index, index + 1 - stop, 0)

    def is_adjacent(index: int) -> bool:
        return all(key in _JOINS for key in sentence.keys[min(index + 1, stop) : max(index, start)])

    subjects = [index for index in subject_at if not distance(index) or is_adjacent(index)]
    subject, other = min(subjects, key=distance, default=None), min(other_at, key=distance, default=None)
    # A far name that a pronoun stands for is another clause's.
    if other is not None and distance(other) and not PRONOUNS.isdisjoint(sentence.keys[start:stop]):
        other = None
    name = subject if other is None else other
    core = saying.value_at or ((start, stop) if name is None else (name, name + 1))
    subject = subject if joint_at is None else joint_at
    if subject is None and sentence.key(start - 1) in _SUBJECTS:
        subject = start - 1
    ends = [start, stop, *core, *(() if subject is None else (subject, subject + 1))]
    return _Extent((min(ends), max(ends)), core)


def _without(sentence: Sentence, extent: _Extent, others: list[_Extent]) -> _Items:
    """Cuts off the parts on either side of the core that have the core of another statement."""
    (start, stop), (first, last) = extent
    for other in others:
        if last <= other.core[0] < stop:
            stop = other.whole[0] if other.whole[0] >= last else other.core[0]
        elif start < other.core[1] <= first:
            start = other.whole[1] if other.whole[1] <= first else other.core[1]
    while start < first and not _is_word(sentence.key(start), CONNECTIVES):
        start += 1
    while stop > last and not _is_word(sentence.key(stop - 1), CONNECTIVES | PREPOSITIONS | ARTICLES):
        # A date before a closing mark is still this clause's.
        if sentence[stop - 1].times and stop == extent.whole[1]:
            break
        stop -= 1
    return start, stop


def _is_word(key: str, apart_from: frozenset[str]) -> bool:
    return key in (NAME, "'s") or (key[:1].isalnum() and key not in apart_from)


def _text_span(sentence: Sentence, start: int, stop: int, whole: _Items) -> TextSpan:
    before = None if sentence[start].times else sentence[start].lifted_span
    if start == whole[0]:
        # "In 2019, Ana ..." has its date on the comma. A date on a later comma is the earlier clause's.
        is_fronted = start == 1 and sentence.key(0) in (",", ":", "-")
        before = covering(sentence[start].lifted_span, sentence[0].times_span if is_fronted else None)
    after = sentence[stop].lifted_span if stop == whole[1] or sentence.key(stop) == END else sentence[stop].times_span
    span = covering(before, sentence.span(start, stop), after)
    assert span
    return span
