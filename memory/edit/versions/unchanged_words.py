"""Tells whether the words that said a fact in one version of a document still stand in a later one."""

import re
from bisect import bisect_right
from collections import defaultdict
from functools import cached_property

from memory.common.mentions import names_in, occurs
from memory.common.names import fold
from store.records import Entity, Episode, TextSpan

# A sentence, or as much of one as a line holds.
_SENTENCE = re.compile(r"\S(?>[^\n.!?。]++|[.!?](?=\S))*+[.!?。]?")
# A pronoun, or a table's row, may lean on this many sentences before it.
_REACH = 20


class Text:
    """An episode's content as a run of sentences, which is worked out when it is first needed."""

    def __init__(self, episode: Episode) -> None:
        self.episode = episode

    @cached_property
    def starts(self) -> list[int]:
        return [found.start() for found in _SENTENCE.finditer(self.episode.content)]

    @cached_property
    def sentences(self) -> list[str]:
        return [sentence.rstrip() for sentence in _SENTENCE.findall(self.episode.content)]

    @cached_property
    def places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, sentence in enumerate(self.sentences):
            places[sentence].append(place)
        return places

    def place_of(self, offset: int) -> int:
        return max(bisect_right(self.starts, offset) - 1, 0)


def same_words(old: Text, quote: TextSpan, subject: Entity, new: Text) -> TextSpan | None:
    """Gives the quote's place in the new text, if all is unchanged from where its subject is named to its end."""
    if old.episode.speaker != new.episode.speaker:
        return None
    first, last = old.place_of(quote[0]), old.place_of(max(quote[0], quote[1] - 1))
    opening = first if names_in(fold(old.episode.speaker or ""), subject) else _last_naming(old, first, subject)
    run = old.sentences[opening : last + 1]
    rarest = min(range(len(run)), key=lambda place: len(new.places.get(run[place], ())))
    for place in new.places.get(run[rarest], ()):
        if (found := place - rarest) >= 0 and new.sentences[found : found + len(run)] == run:
            return (
                max(quote[0] + new.starts[found + first - opening] - old.starts[first], 0),
                quote[1] + new.starts[found + last - opening] - old.starts[last],
            )
    return None


def _last_naming(text: Text, place: int, subject: Entity) -> int:
    furthest, first_name = max(place - _REACH, 0), subject.name_key.partition(" ")[0]
    folded = ((at, fold(text.sentences[at])) for at in range(place, furthest, -1))
    return next((at for at, words in folded if names_in(words, subject) or occurs(first_name, words)), furthest)
